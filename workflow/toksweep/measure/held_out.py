"""Measure one tokenizer on held-out lines, a batch at a time."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from toksweep.measure.code_length import TokenModel
from toksweep.measure.encoders import Encoder
from toksweep.measure.metrics import INTERVALS, METRICS, Totals
from toksweep.measure.spans import Floats
from toksweep.measure.tally import Segmented
from toksweep.store.corpus import batches
from toksweep.store.inventory import Inventory
from toksweep.units import Language
from toksweep.units.kinds import SPECIAL

# The bootstrap resamples buckets of lines, so repeats stay together and memory is bounded.
BUCKETS = 4096
BUCKET_COLUMNS = ("units", *(ratio.above for ratio in INTERVALS.values()))
GROUP_COLUMNS = BUCKET_COLUMNS

Lines = Iterable[tuple[str, str]]  # as the encoder gets them, and marked


@dataclass(frozen=True)
class Measurement:
    metrics: dict[str, float]
    buckets: Floats  # a row for each bucket that has lines, and the BUCKET_COLUMNS
    most_cut: list[tuple[str, int]]
    lost_bits_per_unit: float


def measure(
    encoder: Encoder, language: Language, inventory: Inventory, training: Lines, held_out: Lines
) -> Measurement:
    model = TokenModel(encoder, (lines for lines, _ in batches(training)))
    known = set(inventory.known)
    sums: dict[str, Floats] = {}
    token_counts = np.zeros(len(encoder.entries), np.int64)
    cut: Counter[str] = Counter()
    for lines, marked in batches(held_out):
        batch = Segmented(encoder, language, lines, marked)
        bucket = np.array([zlib.crc32(line.encode()) % BUCKETS for line in marked])
        for name, counts in batch.line_counts(model, known).items():
            sums[name] = sums.get(name, np.zeros(BUCKETS)) + np.bincount(bucket, counts, BUCKETS)
        token_counts += np.bincount(batch.tokens.ids, minlength=len(token_counts))
        cut.update(compress(batch.unit_texts, batch.cut))

    totals = Totals(
        sums={name: float(by_bucket.sum()) for name, by_bucket in sums.items()},
        token_counts=token_counts.tolist(),
        known_types=len(known),
        spelled_types=len(known.intersection(_spelled(encoder, language))),
    )
    return Measurement(
        # Rounded, because the last digits of a logarithm differ between processors.
        metrics={name: round(metric.value(totals), 12) for name, metric in METRICS.items()},
        buckets=np.column_stack([sums[name] for name in BUCKET_COLUMNS])[sums["lines"] > 0],
        most_cut=[(unit.removeprefix(SPECIAL), n) for unit, n in cut.most_common(12)],
        lost_bits_per_unit=totals.sums["lost_bits"] / max(totals.sums["units"], 1),
    )


def preprocessed(lines: Lines, language: Language) -> Iterator[tuple[str, str]]:
    """The lines for a tokenizer that does not carry the sweep's preprocessing."""
    return ((language.unmark(marked), marked) for _, marked in lines)


def _spelled(encoder: Encoder, language: Language) -> Iterator[str]:
    fallback, delimiter = set(encoder.fallback_ids), language.delimiter.strip()
    for token_id in range(len(encoder.entries)):
        if token_id not in fallback:
            text = encoder.text_of(token_id).decode(errors="surrogateescape").strip(" ")
            yield text.removeprefix(delimiter).removesuffix(delimiter).strip(" ")
