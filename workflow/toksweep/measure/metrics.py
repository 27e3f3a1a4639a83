"""The metrics, each a function of a split's totals. docs/metrics.md defines them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

RENYI_ORDER = 2.5


@dataclass(frozen=True)
class Totals:
    sums: dict[str, float]  # over all lines; see tally.line_counts
    token_counts: Sequence[int]  # one for each entry of the vocabulary
    known_types: int
    spelled_types: int


@dataclass(frozen=True)
class Ratio:
    above: str
    below: str

    def __call__(self, totals: Totals) -> float:
        below = totals.sums[self.below]
        return totals.sums[self.above] / below if below else 0.0


@dataclass(frozen=True)
class Metric:
    value: Callable[[Totals], float]
    has_interval: bool = False  # only for a Ratio to units


def renyi_efficiency(counts: Sequence[int]) -> float:
    total = sum(counts)
    if not total or len(counts) < 2:
        return 0.0
    collisions = math.fsum((count / total) ** RENYI_ORDER for count in counts if count)
    return math.log2(collisions) / (1 - RENYI_ORDER) / math.log2(len(counts))


METRICS = {
    "fertility": Metric(Ratio("tokens", "units"), has_interval=True),
    "tokens_per_word": Metric(Ratio("tokens", "words")),
    "bytes_per_token": Metric(Ratio("bytes", "tokens")),
    "coverage": Metric(Ratio("covered", "units"), has_interval=True),
    "inventory_coverage": Metric(lambda t: t.spelled_types / max(t.known_types, 1)),
    "split_rate": Metric(Ratio("cut", "units"), has_interval=True),
    "known_split_rate": Metric(Ratio("known_cut", "known")),
    "straddle_rate": Metric(Ratio("straddling", "tokens")),
    "roundtrip": Metric(Ratio("restored", "lines")),
    "vocab_utilisation": Metric(lambda t: sum(map(bool, t.token_counts)) / len(t.token_counts)),
    "renyi_efficiency": Metric(lambda t: renyi_efficiency(t.token_counts)),
    "bits_per_unit": Metric(Ratio("bits", "units"), has_interval=True),
    "bigram_bits_per_unit": Metric(Ratio("bigram_bits", "units"), has_interval=True),
}
INTERVALS = {
    name: metric.value
    for name, metric in METRICS.items()
    if metric.has_interval and isinstance(metric.value, Ratio)
}
