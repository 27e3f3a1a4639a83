"""The variants that are worth a language model."""

from collections.abc import Sequence
from dataclasses import replace

from toksweep.config.schema import Config
from toksweep.selection.choose import best_of_each_strategy, choose, without_model
from toksweep.store.leaderboard import Row

# Small models often prefer what these pick; see docs/choosing.md.
_OTHER_OBJECTIVES = ("bigram_bits_per_unit", "split_rate")


def pick_finalists(rows: Sequence[Row], config: Config) -> list[str]:
    """The cheap pick, the best of each other strategy, the top few, and two other rules' picks."""
    select = without_model(config.select)
    choice = choose(rows, select)
    top = (choice.qualified or choice.candidates)[: config.confirm.top]
    others = [choose(rows, replace(select, objective=other)).winner for other in _OTHER_OBJECTIVES]
    finalists = (*best_of_each_strategy(rows, select), *top, *others)
    return list(dict.fromkeys(row.variant for row in finalists if row))
