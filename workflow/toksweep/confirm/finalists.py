"""The variants that are worth a language model."""

from collections.abc import Sequence

from toksweep.config.schema import Config
from toksweep.leaderboard import Row
from toksweep.selection.choose import best_of_each_strategy, choose, without_model


def pick_finalists(rows: Sequence[Row], config: Config) -> list[str]:
    """The cheap pick, the best of each other strategy, and the top few that qualify."""
    select = without_model(config.select)
    choice = choose(rows, select)
    top = (choice.qualified or choice.candidates)[: config.confirm.top]
    return list(dict.fromkeys(row.variant for row in (*best_of_each_strategy(rows, select), *top)))
