"""Train many tokenizers on one corpus, measure which cut your units, and pick the best.

These names are the whole public API; every submodule is private.
"""

from toksweep.api import compare, extend, load_leaderboard, measure, run, train
from toksweep.errors import InputError, SweepError
from toksweep.version import __version__

__all__ = [
    "InputError",
    "SweepError",
    "__version__",
    "compare",
    "extend",
    "load_leaderboard",
    "measure",
    "run",
    "train",
]
