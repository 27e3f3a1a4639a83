"""The other end of the trade-off: the shortest sequences that cost the model little."""

import math
from dataclasses import replace

from toksweep.config.objectives import LM_BITS, NGRAM_BITS
from toksweep.config.schema import Bounds, Select
from toksweep.selection.choose import Ranking, choose
from toksweep.store.leaderboard import Row
from toksweep.store.verdict import Shortest
from toksweep.verdict.wording import more_or_fewer

ACCEPTED_COST = 0.05
_WORTH_SAYING = 0.01  # Sequences must be shorter than the winner's by at least this share.


def shortest_within_cost(ranking: Ranking, winner: Row) -> Shortest | None:
    """By the n-gram's bits, unless trained models chose the winner or dispute that answer."""
    if not ranking.preferred and ranking.select.objective != LM_BITS:
        found = _shortest_by(NGRAM_BITS, ranking, winner)
        trained = {row.variant: row[LM_BITS] for row in ranking.candidates if row.has(LM_BITS)}
        most = (1 + ACCEPTED_COST) * trained.get(winner.variant, math.inf)
        if found and trained.get(found.variant, 0) <= most:
            return found
    return _shortest_by(LM_BITS, ranking, winner) if winner.has(LM_BITS) else None


def _shortest_by(bits: str, ranking: Ranking, winner: Row) -> Shortest | None:
    """Found by the rule itself, under the very options that the user is given to export it."""
    select = ranking.select
    bounds = select.require.get(bits) or Bounds()
    most = math.floor(winner[bits] * (1 + ACCEPTED_COST) * 10_000) / 10_000
    most = most if bounds.max is None else min(most, bounds.max)
    require = select.require | {bits: replace(bounds, max=most)}
    found = choose(ranking.candidates, Select("fertility", tolerance=0, require=require)).winner
    if not found or found["fertility"] > (1 - _WORTH_SAYING) * winner["fertility"]:
        return None

    settings = ["select.tolerance=0", f"select.require.{bits}.max={most}"]
    if winner.has(LM_BITS):
        settings.append("select.follow_model=false")
    options = ["--objective", "fertility", *(word for s in settings for word in ("--set", s))]
    opening = "Of the trained finalists, the" if bits == LM_BITS else "The"
    finding = (
        f"{opening} shortest sequences that cost the model at most "
        f"{ACCEPTED_COST:.0%} come from {found.variant}: "
        f"{more_or_fewer(found['fertility'], winner['fertility'], 'tokens')}, "
        f"for {more_or_fewer(found[bits], winner[bits], 'bits')}."
    )
    return Shortest(found.variant, finding, options)
