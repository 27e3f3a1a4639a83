"""A strategy decides what a trainer sees, and how the saved file reads raw text."""

from toksweep.strategies.atomic import Atomic
from toksweep.strategies.base import Strategy
from toksweep.strategies.bytelevel import ByteLevel
from toksweep.strategies.delimiter import Delimiter
from toksweep.strategies.presplit import Presplit
from toksweep.strategies.whitespace import Whitespace

STRATEGIES: dict[str, type[Strategy]] = {
    "whitespace": Whitespace,
    "delimiter": Delimiter,
    "atomic": Atomic,
    "presplit": Presplit,
    "bytelevel": ByteLevel,
}
