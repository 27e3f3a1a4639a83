"""A strategy decides how text is rewritten and split, in training and in the saved tokenizer."""

from toksweep.training.strategies.atomic import Atomic
from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.bytelevel import ByteLevel
from toksweep.training.strategies.delimiter import Delimiter
from toksweep.training.strategies.presplit import Presplit
from toksweep.training.strategies.superword import Superword
from toksweep.training.strategies.whitespace import Whitespace

STRATEGIES: dict[str, type[Strategy]] = {
    "whitespace": Whitespace,
    "delimiter": Delimiter,
    "atomic": Atomic,
    "presplit": Presplit,
    "bytelevel": ByteLevel,
    "superword": Superword,
}
