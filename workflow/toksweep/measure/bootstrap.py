"""95% intervals, by a seeded bootstrap over buckets of held-out lines."""

import numpy as np

from toksweep.measure.held_out import BUCKET_COLUMNS
from toksweep.measure.metrics import INTERVALS
from toksweep.measure.spans import Floats

RESAMPLES = 1000


class Bootstrap:
    """Every variant meets the same resamples, so that differences between them are paired."""

    def __init__(self, buckets: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        draws = (rng.integers(buckets, size=buckets) for _ in range(RESAMPLES))
        self._weights = np.array([np.bincount(d, minlength=buckets) for d in draws], np.float64)

    def resampled(self, buckets: Floats) -> dict[str, Floats]:
        """Each metric's value in each resample."""
        sums = dict(zip(BUCKET_COLUMNS, (self._weights @ buckets).T, strict=True))
        return {name: sums[ratio.above] / sums[ratio.below] for name, ratio in INTERVALS.items()}


def interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.quantile(resampled, [0.025, 0.975])
    return round(float(low), 9), round(float(high), 9)
