"""The other end of the trade-off: the shortest sequences that cost the model little."""

import math
from collections.abc import Sequence
from dataclasses import replace

from toksweep.config.objectives import LM_BITS, NGRAM_BITS
from toksweep.config.schema import Bounds, Select
from toksweep.selection.choose import choose
from toksweep.selection.wording import more_or_fewer
from toksweep.store.leaderboard import Row
from toksweep.store.verdict import Shortest

ACCEPTED_COST = 0.05
_WORTH_SAYING = 0.01  # Sequences must be shorter than the winner's by at least this share.


def shortest_within_cost(rows: Sequence[Row], winner: Row, select: Select) -> Shortest | None:
    """Found by the rule itself, under the very options that the user is given to export it."""
    bits = LM_BITS if winner.has(LM_BITS) else NGRAM_BITS
    bounds = select.require.get(bits) or Bounds()
    most = math.floor(winner[bits] * (1 + ACCEPTED_COST) * 10_000) / 10_000
    most = most if bounds.max is None else min(most, bounds.max)
    require = select.require | {bits: replace(bounds, max=most)}
    found = choose(rows, Select("fertility", tolerance=0, require=require)).winner
    if not found or found["fertility"] > (1 - _WORTH_SAYING) * winner["fertility"]:
        return None

    settings = ["select.tolerance=0", f"select.require.{bits}.max={most}"]
    if bits == LM_BITS:
        settings.append("select.follow_model=false")
    options = ["--objective", "fertility", *(word for s in settings for word in ("--set", s))]
    finding = (
        f"The shortest sequences that cost the {'trained ' * (bits == LM_BITS)}model at most "
        f"{ACCEPTED_COST:.0%} come from {found.variant}: "
        f"{more_or_fewer(found['fertility'], winner['fertility'], 'tokens')}, "
        f"for {more_or_fewer(found[bits], winner[bits], 'bits')}."
    )
    return Shortest(found.variant, finding, options)
