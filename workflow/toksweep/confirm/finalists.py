"""Choose the finalists: the variants on which small language models will be trained."""

from collections.abc import Sequence

from toksweep.config.schema import Config
from toksweep.selection.choose import Ranking, best_of_each_strategy, choose, without_model
from toksweep.store.leaderboard import Row

# Two variants count as similar if their sequence lengths are within this ratio.
_LIKE_LENGTH = 1.1


def pick_finalists(rows: Sequence[Row], config: Config) -> list[str]:
    """Name the variants to train language models on.

    They are the winner so far, the best variant of each other strategy, and further good variants
    that differ in sequence length.
    """
    select = without_model(config.select)
    rivals = _along_the_trade_off(choose(rows, select), config.confirm.top)
    finalists = (*best_of_each_strategy(rows, select), *rivals)
    return list(dict.fromkeys(row.variant for row in finalists))


def _along_the_trade_off(ranking: Ranking, top: int) -> list[Row]:
    """Pick `top` good variants that differ in how many tokens they need for the same text.

    Variants are taken best first. One whose token count is within 10% of an earlier pick is set
    aside, and is used only if there are too few others. Of those not set aside, the variants with
    the fewest and the most tokens are always added to the result.
    """
    ordered = sorted(ranking.qualified or ranking.candidates, key=lambda r: r != ranking.winner)
    apart: list[Row] = []
    alike: list[Row] = []
    for row in ordered:
        (alike if any(_have_like_length(row, other) for other in apart) else apart).append(row)
    by_length = sorted(apart, key=lambda row: row["fertility"])
    return [*(apart + alike)[:top], *by_length[:1], *by_length[-1:]]


def _have_like_length(one: Row, other: Row) -> bool:
    shorter, longer = sorted((one["fertility"], other["fertility"]))
    return longer <= shorter * _LIKE_LENGTH
