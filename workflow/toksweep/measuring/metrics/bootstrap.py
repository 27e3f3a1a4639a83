"""Compute 95% intervals for the metrics, with a seeded bootstrap over the held-out lines.

Each line is hashed into one of a fixed number of *buckets*, and the bootstrap resamples buckets.
That bounds the memory. Lines that are not independent, such as repeats, share a bucket.
"""

from functools import lru_cache

import numpy as np

from toksweep.config.objectives import NGRAM_BITS, NGRAM_BITS_PER_BYTE
from toksweep.measuring.metrics.definitions import INTERVALS, ngram_sum
from toksweep.measuring.metrics.ngram import ORDERS
from toksweep.measuring.metrics.order import order_weights
from toksweep.measuring.tokens.batch import Floats

RESAMPLES = 1000
BUCKETS = 4096
# The columns of buckets.npy. New ones go at the end, so that stored files stay readable.
BUCKET_COLUMNS = (
    *("units", "tokens", "covered", "cut", "bits", "bigram_bits"),
    *("bytes", *map(ngram_sum, ORDERS)),
)


class Bootstrap:
    """A fixed set of resamples. All variants use the same set, so comparisons are paired."""

    def __init__(self, buckets: int, seed: int) -> None:
        self.buckets = buckets
        self._weights = _times_drawn(buckets, seed)

    def resampled(self, buckets: Floats, order: float | None = None) -> dict[str, Floats]:
        """Each metric's value in each resample.

        `order` is the order of the n-gram model, or None if the sweep measured no n-gram.
        """
        return ratios(self._weights @ buckets, order)


@lru_cache(maxsize=1)  # The size search needs the same table after each variant.
def _times_drawn(buckets: int, seed: int) -> Floats:
    """How often each bootstrap resample (a row) draws each bucket of held-out lines (a column)."""
    rng = np.random.default_rng(seed)
    draws = (rng.integers(buckets, size=buckets) for _ in range(RESAMPLES))
    return np.array([np.bincount(drawn, minlength=buckets) for drawn in draws], np.float64)


def ratios(table: Floats, order: float | None) -> dict[str, Floats]:
    """Compute metrics, such as tokens per unit, for each row of a table of counts.

    BUCKET_COLUMNS names the table's columns. `order` is the n-gram order, or None for no n-gram.
    """
    sums = dict(zip(BUCKET_COLUMNS, table.T, strict=False))
    found = {name: sums[ratio.above] / sums[ratio.below] for name, ratio in INTERVALS.items()}
    if order:
        bits = sum(weight * sums[ngram_sum(n)] for n, weight in order_weights(order).items())
        found[NGRAM_BITS], found[NGRAM_BITS_PER_BYTE] = bits / sums["units"], bits / sums["bytes"]
        found["bytes_per_token"] = sums["bytes"] / sums["tokens"]
    return found


def intervals(*resampled: Floats) -> list[tuple[float, float]]:
    """The 95% interval of each array of resampled values. One call for many arrays is fastest."""
    ends = np.quantile(resampled, [0.025, 0.975], axis=1)
    return [(round(low, 9), round(high, 9)) for low, high in ends.T.tolist()]
