"""The metrics, each a function of a split's totals. docs/metrics.md defines them."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

RENYI_ORDER = 2.5


@dataclass(frozen=True)
class Totals:
    sums: Mapping[str, float]  # The counts of counting.py and the bits, summed over all lines.
    token_counts: Collection[int]  # One for each entry that was used.
    vocab_size: int
    inventory_coverage: float

    def figures(self) -> dict[str, float]:
        return {name: rounded(metric(self)) for name, metric in METRICS.items()}


@dataclass(frozen=True)
class Ratio:
    above: str
    below: str

    def of(self, sums: Mapping[str, float]) -> float:
        return rounded(sums[self.above] / sums[self.below]) if sums[self.below] else 0.0

    def __call__(self, totals: Totals) -> float:
        return self.of(totals.sums)


def rounded(figure: float) -> float:
    """The last digits of a logarithm differ between processors, so they are not kept."""
    return round(float(figure), 12)


def ngram_sum(order: int) -> str:
    """The name under which the bits of one n-gram order are summed."""
    return f"order_{order}_bits"


def renyi_efficiency(counts: Collection[int], vocab_size: int) -> float:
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
# Those of the METRICS that have intervals.
INTERVALS = {
    name: ratio
    for name, ratio in METRICS.items()
    if isinstance(ratio, Ratio) and ratio.below == "units"
}
