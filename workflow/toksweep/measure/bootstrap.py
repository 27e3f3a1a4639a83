"""95% intervals, by a seeded bootstrap over groups of held-out lines."""

import numpy as np

from toksweep.measure.held_out import GROUP_COLUMNS
from toksweep.measure.metrics import INTERVALS
from toksweep.measure.spans import Floats

RESAMPLES = 1000


class Bootstrap:
    """Every variant meets the same resamples, so that differences between them are paired."""

    def __init__(self, groups: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        draws = (rng.integers(groups, size=groups) for _ in range(RESAMPLES))
        self._weights = np.array([np.bincount(d, minlength=groups) for d in draws], np.float64)

    def resampled(self, groups: Floats) -> dict[str, Floats]:
        """Each metric's value in each resample."""
        sums = dict(zip(GROUP_COLUMNS, (self._weights @ groups).T, strict=True))
        return {name: sums[ratio.above] / sums[ratio.below] for name, ratio in INTERVALS.items()}


def interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.quantile(resampled, [0.025, 0.975])
    return round(float(low), 9), round(float(high), 9)
