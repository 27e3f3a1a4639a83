"""Train many tokenizers on one corpus, measure which cut your units, and pick the best.

These names are the whole public API; every submodule is private.
"""

from toksweep.api import adapt, compare, extend, load_leaderboard, measure, prune, run, train
from toksweep.errors import InputError, SweepError
from toksweep.version import __version__

__all__ = [
    "InputError",
    "SweepError",
    "__version__",
    "adapt",
    "compare",
    "extend",
    "load_leaderboard",
    "measure",
    "prune",
    "run",
    "train",
]
