"""A strategy decides what a trainer sees, and how the saved file reads raw text."""

from toksweep.train.strategies.atomic import Atomic
from toksweep.train.strategies.base import Strategy
from toksweep.train.strategies.bytelevel import ByteLevel
from toksweep.train.strategies.delimiter import Delimiter
from toksweep.train.strategies.presplit import Presplit
from toksweep.train.strategies.whitespace import Whitespace

STRATEGIES: dict[str, type[Strategy]] = {
    "whitespace": Whitespace,
    "delimiter": Delimiter,
    "atomic": Atomic,
    "presplit": Presplit,
    "bytelevel": ByteLevel,
}
