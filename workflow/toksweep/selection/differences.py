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


@dataclass(frozen=True)
class Difference:
    """By how much a variant is better than `other`; negative if it is worse."""

    other: str
    lead: float
    low: float | None = None
    high: float | None = None

    @property
    def is_real(self) -> bool | None:
        return None if self.low is None or self.high is None else self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Comparer:
    layout: Layout
    winner: Row
    objective: str
    seed: int

    def against(self, other: Row) -> Difference:
        lead = other.loss(self.objective) - self.winner.loss(self.objective)
        if self.objective not in INTERVALS or self.groups is None:
            return Difference(other.variant, lead)
        theirs = np.load(self.layout.variant(other.variant).groups)
        gaps = self._resampled(theirs) - self._resampled(self.groups)
        return Difference(
            other.variant, lead, *interval(gaps if OBJECTIVES[self.objective] else -gaps)
        )

    @cached_property
    def groups(self) -> Floats | None:
        file = self.layout.variant(self.winner.variant).groups
        return np.load(file) if file.exists() else None

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(0 if self.groups is None else len(self.groups), self.seed)

    def _resampled(self, groups: Floats) -> Floats:
        return self._bootstrap.resampled(groups)[self.objective]
