"""95% intervals, by a seeded bootstrap over buckets of held-out lines.

Lines are hashed into buckets, so that related lines move together and memory is bounded.
"""

from collections.abc import Mapping

import numpy as np

from toksweep.config.objectives import NGRAM_BITS, NGRAM_BITS_PER_BYTE
from toksweep.measuring.batch import Floats
from toksweep.measuring.metrics import INTERVALS, Ratio, ngram_sum
from toksweep.measuring.ngram import ORDERS

RESAMPLES = 1000
BUCKETS = 4096
# The columns of buckets.npy. In format 1 it ends before "bytes".
BUCKET_COLUMNS = (
    *("units", "tokens", "covered", "cut", "bits", "bigram_bits"),
    *("bytes", *map(ngram_sum, ORDERS)),
)


class Bootstrap:
    """Every variant meets the same resamples, so that differences between them are paired."""

    def __init__(self, buckets: int, seed: int) -> None:
        self.buckets = buckets
        rng = np.random.default_rng(seed)
        draws = (rng.integers(buckets, size=buckets) for _ in range(RESAMPLES))
        self._weights = np.array([np.bincount(d, minlength=buckets) for d in draws], np.float64)

    def resampled(self, buckets: Floats, ratio: Ratio) -> Floats:
        """A metric's value in each resample."""
        return self.of_each(buckets, {"": ratio})[""]

    def of_each(self, buckets: Floats, ratios: Mapping[str, Ratio]) -> dict[str, Floats]:
        """The same for several metrics, at the cost of one."""
        sums = dict(zip(BUCKET_COLUMNS, (self._weights @ buckets).T, strict=False))
        return {name: sums[ratio.above] / sums[ratio.below] for name, ratio in ratios.items()}


def resampled_ratios(figures: Mapping[str, float]) -> dict[str, Ratio]:
    """Those of a row's figures that can be resampled, and the columns that give each."""
    if "ngram_order" not in figures:
        return INTERVALS
    bits = ngram_sum(int(figures["ngram_order"]))
    return INTERVALS | {
        NGRAM_BITS: Ratio(bits, "units"),
        NGRAM_BITS_PER_BYTE: Ratio(bits, "bytes"),
        "bytes_per_token": Ratio("bytes", "tokens"),
    }


def interval(resampled: Floats) -> tuple[float, float]:
    low, high = np.quantile(resampled, [0.025, 0.975])
    return round(float(low), 9), round(float(high), 9)
