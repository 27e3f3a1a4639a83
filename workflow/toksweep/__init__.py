"""Train many tokenizers on one corpus, measure which cut your units, and pick the best.

These names are the whole public API; every submodule is private.
"""

# Three functions share their names with subpackages. Python binds a subpackage's name when it is
# first imported, so that must happen before the functions are bound.
from importlib import import_module

for _subpackage in ("measure", "run", "train"):
    import_module(f"{__name__}.{_subpackage}")

from toksweep.api import load_leaderboard, measure, run, train
from toksweep.errors import InputError, SweepError
from toksweep.version import __version__

__all__ = ["InputError", "SweepError", "__version__", "load_leaderboard", "measure", "run", "train"]
