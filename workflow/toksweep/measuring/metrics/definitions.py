"""The metrics, each a function of a split's totals. docs/metrics.md defines them."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

RENYI_ORDER = 2.5


@dataclass(frozen=True)
class Totals:
    """The counts, summed over all measured lines, from which every metric is computed."""

    sums: Mapping[str, float]  # The counts of counting.py and the bits, summed over all lines.
    token_counts: Collection[int]  # How often each used entry occurs.
    vocab_size: int
    inventory_coverage: float

    def figures(self) -> dict[str, float]:
        return {name: rounded(metric(self)) for name, metric in METRICS.items()}


@dataclass(frozen=True)
class Ratio:
    """A metric that is one total divided by another, such as `Ratio("tokens", "units")`."""

    above: str
    below: str

    def of(self, sums: Mapping[str, float]) -> float:
        return rounded(sums[self.above] / sums[self.below]) if sums[self.below] else 0.0

    def __call__(self, totals: Totals) -> float:
        return self.of(totals.sums)


def rounded(figure: float) -> float:
    """Round to 12 decimals, because the last digits of a logarithm differ between processors."""
    return round(float(figure), 12)


def ngram_sum(order: int) -> str:
    """The key for the total bits at one n-gram order, such as `order_3_bits`."""
    return f"order_{order}_bits"


def renyi_efficiency(counts: Collection[int], vocab_size: int) -> float:
    """How evenly the entries are used, from 0 to 1: the Rényi entropy over its maximum."""
    total = sum(counts)
    if not total or vocab_size < 2:
        return 0.0
    collisions = math.fsum((count / total) ** RENYI_ORDER for count in counts)
    return math.log2(collisions) / (1 - RENYI_ORDER) / math.log2(vocab_size)


TOKEN_COUNTS = {
    "fertility": Ratio("tokens", "units"),
    "tokens_per_word": Ratio("tokens", "words"),
    "bytes_per_token": Ratio("bytes", "tokens"),
}
# The metrics that every measured row has, whatever the config and the format.
METRICS: dict[str, Callable[[Totals], float]] = {
    **TOKEN_COUNTS,
    "coverage": Ratio("covered", "units"),
    "inventory_coverage": lambda totals: totals.inventory_coverage,
    "split_rate": Ratio("cut", "units"),
    "known_split_rate": Ratio("known_cut", "known"),
    "straddle_rate": Ratio("straddling", "tokens"),
    "roundtrip": Ratio("restored", "lines"),
    "vocab_utilisation": lambda totals: len(totals.token_counts) / totals.vocab_size,
    "renyi_efficiency": lambda totals: renyi_efficiency(totals.token_counts, totals.vocab_size),
    "bits_per_unit": Ratio("bits", "units"),
    "bigram_bits_per_unit": Ratio("bigram_bits", "units"),
}
TRAINING_METRICS = {
    "training_split_rate": Ratio("known_cut", "known"),
    "training_span_rate": Ratio("spanning", "tokens"),
}
# The metrics that get a bootstrap interval: all ratios per unit.
INTERVALS = {
    name: ratio
    for name, ratio in METRICS.items()
    if isinstance(ratio, Ratio) and ratio.below == "units"
}
