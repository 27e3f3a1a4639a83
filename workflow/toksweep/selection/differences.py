"""Paired differences between variants, on the same resampled lines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toksweep.config.objectives import OBJECTIVES
from toksweep.measure.bootstrap import Bootstrap, interval
from toksweep.measure.metrics import INTERVALS
from toksweep.measure.spans import Floats
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.verdict import Difference


@dataclass(frozen=True)
class Comparer:
    layout: Layout
    winner: Row
    objective: str
    seed: int

    def against(self, other: Row) -> Difference:
        lead = other.loss(self.objective) - self.winner.loss(self.objective)
        if self.objective not in INTERVALS or self.buckets is None:
            return Difference(other.variant, lead)
        theirs = np.load(self.layout.variant(other.variant).groups)
        gaps = self._resampled(theirs) - self._resampled(self.buckets)
        return Difference(
            other.variant, lead, *interval(gaps if OBJECTIVES[self.objective] else -gaps)
        )

    @cached_property
    def buckets(self) -> Floats | None:
        file = self.layout.variant(self.winner.variant).groups
        return np.load(file) if file.exists() else None

    @property
    def groups(self) -> Floats | None:
        return self.buckets

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(0 if self.buckets is None else len(self.buckets), self.seed)

    def _resampled(self, buckets: Floats) -> Floats:
        return self._bootstrap.resampled(buckets)[self.objective]
