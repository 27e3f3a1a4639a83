"""How far the winner is ahead of another variant, with a paired bootstrap confidence interval."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toksweep.config.objectives import OBJECTIVES
from toksweep.measuring.metrics.bootstrap import Bootstrap, intervals, ratios
from toksweep.measuring.tokens.batch import Floats
from toksweep.store.files import damaged
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.variant import read_buckets
from toksweep.store.verdict import Difference


@dataclass(frozen=True)
class Comparer:
    """Compares the winner with other variants by one metric."""

    layout: Layout
    winner: Row
    objective: str
    seed: int

    def against(self, other: Row) -> Difference:
        """Return the winner's lead over `other`, with a confidence interval where possible."""
        lead = other.loss(self.objective) - self.winner.loss(self.objective)
        if self.buckets is None:
            return Difference(other.variant, lead)
        resampled = self._bootstrap.resampled
        ours = resampled(self.buckets, self.winner.figures.get("ngram_order"))
        if self.objective not in ours:
            return Difference(other.variant, lead)
        buckets = buckets_of(other, self.layout, len(self.buckets))
        theirs = resampled(buckets, other.figures.get("ngram_order"))
        gaps = theirs[self.objective] - ours[self.objective]
        leads = gaps if OBJECTIVES[self.objective] else -gaps
        return Difference(other.variant, lead, *intervals(leads)[0])

    @cached_property
    def buckets(self) -> Floats | None:
        """The winner's counts, such as tokens and bits, for the bootstrap to resample.

        Each row sums one bucket (a random subset) of the held-out lines. The result is None if the
        sweep's variants/ folder is missing.
        """
        kept = self.layout.variant(self.winner.variant).folder.exists()
        return buckets_of(self.winner, self.layout) if kept else None

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(0 if self.buckets is None else len(self.buckets), self.seed)


def buckets_of(row: Row, layout: Layout, count: int | None = None) -> Floats:
    """Read a variant's buckets.npy, which has counts for each bucket (subset) of held-out lines.

    Raises an error if the counts do not add up to the metrics in `row`, or if `count` is given and
    differs from the number of buckets.
    """
    path = layout.variant(row.variant).buckets
    buckets = read_buckets(path)
    try:
        with np.errstate(all="ignore"):
            totals = ratios(buckets.sum(axis=0, keepdims=True), row.figures.get("ngram_order"))
    except KeyError:  # The file has too few columns.
        raise damaged(path) from None
    stated = filter(row.has, totals)
    adds_up = all(math.isclose(totals[name][0], row[name], abs_tol=1e-6) for name in stated)
    if not adds_up or count not in (None, len(buckets)):
        raise damaged(path)
    return buckets
