"""Measure one tokenizer on held-out lines, a batch at a time."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from toksweep.measuring.metrics.bootstrap import BUCKET_COLUMNS, BUCKETS
from toksweep.measuring.metrics.counting import Counts, Segmented
from toksweep.measuring.metrics.definitions import Ratio, Totals, ngram_sum, rounded
from toksweep.measuring.metrics.ngram import ORDERS, NgramModel
from toksweep.measuring.sampling import Sample
from toksweep.measuring.tokens.batch import Batch, Encoded, Flags, Floats, Ints, batches_of
from toksweep.measuring.tokens.encoders import Encoder, Ids
from toksweep.measuring.training_text import Fitted
from toksweep.store.corpus import Line
from toksweep.store.variant import Measured, Scores
from toksweep.units import UnitSyntax
from toksweep.units.kinds import SPECIAL
from toksweep.units.one_offs import is_one_off

# A callback that gets the texts of each batch, their ids, and what those ids decode to.
Watch = Callable[[Sequence[str], Sequence[Ids], Sequence[str]], None]
# With fewer records than this, resampling whole records says almost nothing. The bootstrap then
# resamples lines.
_FEWEST_TO_DRAW = 5


@dataclass(frozen=True)
class HeldOut:
    """The held-out lines to measure on.

    Use one object for all tokenizers, so that the lines are split into batches only once.
    """

    lines: Sample[Line]
    syntax: UnitSyntax
    known: Set[str]
    groups: Sequence[str] = ()

    @cached_property
    def batches(self) -> list[tuple[Batch, bool]]:
        """Each batch of lines, with a flag that says whether it counts in the overall metrics.

        The flag is false for lines that were sampled only to give a small group, such as a rare
        language, enough text for its own metrics.
        """
        return [
            (batch, pooled)
            for lines, pooled in ((self.lines.pooled, True), (self.lines.extra, False))
            for batch in batches_of(lines, self.syntax, self.known)
        ]

    @cached_property
    def in_every_group(self) -> set[str]:
        """The labels (`Line.together`) that occur in every group of lines.

        In a parallel corpus, a group is a language and a label identifies a sentence. The result is
        then the sentences that exist in every language.
        """
        groups = defaultdict(set)
        for batch, pooled in self.batches:
            for line in batch.lines if pooled else ():
                groups[line.together].add(line.group)
        every = {line.group for batch, _ in self.batches for line in batch.lines}
        return {label for label, its in groups.items() if label and its == every}

    def drawn_with(self, line: Line) -> str:
        """Return a key for the line. The bootstrap resamples lines with equal keys together.

        Copies of one line share a key. So do the pieces of one long record, and lines that the user
        gave the same label, such as translations of one sentence.
        """
        return line.marked if self._has_few_records else line.together or line.marked

    @cached_property
    def _has_few_records(self) -> bool:
        return len({line.together or line.marked for line in self.lines.pooled}) < _FEWEST_TO_DRAW


@dataclass
class _RunningTotals:
    """The counts so far, summed over all lines or over one group of lines, such as a language."""

    sums: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    used: Counter[int] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)

    def add(self, counts: Counts, encoded: Encoded, chosen: Flags) -> None:
        for name, by_line in counts.items():
            self.sums[name] += float(by_line[chosen].sum())
        self.used.update(_histogram(encoded.ids[np.repeat(chosen, encoded.lengths)]))
        self.lengths.update(_histogram(encoded.lengths[chosen]))

    def scores(self, vocab_size: int, inventory_coverage: float) -> Scores:
        orders = [order for order in ORDERS if ngram_sum(order) in self.sums]
        return Scores(
            figures=Totals(self.sums, self.used.values(), vocab_size, inventory_coverage).figures(),
            lines=int(self.sums["lines"]),
            units=int(self.sums["units"]),
            bytes=int(self.sums["bytes"]),
            ngram_bits={order: Ratio(ngram_sum(order), "units").of(self.sums) for order in orders},
            lengths=dict(sorted(self.lengths.items())),
        )


def measure(
    encoder: Encoder, fitted: Fitted | None, held_out: HeldOut, watch: Watch | None = None
) -> tuple[Measured, Floats]:
    """Measure a tokenizer, and return its figures and a table of counts for the bootstrap.

    The lines are hashed into buckets, which the bootstrap resamples. The table has a row for each
    bucket that is not empty, and its columns are BUCKET_COLUMNS.

    `fitted` is the n-gram model of the training text. If it is None, a model is fitted on the
    measured lines themselves, which makes the text seem easier to predict than it is.
    """
    # Encode the held-out lines with no shortcut, exactly as a user's lines will be encoded.
    encodings: Iterable[tuple[Batch, bool, list[Ids]]] = (
        (batch, pooled, encoder.encode_lines(batch.lines, batch.syntax))
        for batch, pooled in held_out.batches
    )
    if fitted is None:
        encodings = list(encodings)
        all_ids = Encoded.of([ids for _, pooled, encoded in encodings if pooled for ids in encoded])
        fitted = Fitted(NgramModel(all_ids.ids, all_ids.lengths, len(encoder.entries)), {})
    whole, groups = _RunningTotals(), {group: _RunningTotals() for group in held_out.groups}
    buckets = np.zeros((BUCKETS, len(BUCKET_COLUMNS)))
    cut: Counter[str] = Counter()
    for batch, pooled, encoded in encodings:
        segmented, tokens, counts = _count(
            encoder, fitted, batch, encoded, watch if pooled else None
        )
        if pooled:
            whole.add(counts, tokens, np.ones(len(batch.lines), dtype=bool))
            buckets += _by_bucket(list(map(held_out.drawn_with, batch.lines)), counts)
            if segmented.cut.any():
                cut.update(compress(batch.unit_texts(), segmented.cut.tolist()))
        if groups:
            shared = [line.together in held_out.in_every_group for line in batch.lines]
            counts["shared_tokens"] = tokens.lengths * np.array(shared) * pooled
            labels = np.array([line.group for line in batch.lines], dtype=object)
            for group in {line.group for line in batch.lines}:
                groups[group].add(counts, tokens, labels == group)

    # The test split may have no line of a small group.
    groups = {group: tally for group, tally in groups.items() if tally.sums}
    size, spelled = len(encoder.entries), _inventory_coverage(encoder, held_out)
    scores = whole.scores(size, spelled)
    by_group = {group: tally.scores(size, spelled) for group, tally in groups.items()}
    figures = {**scores.figures, **fitted.figures}
    if groups:
        parities = _parities(groups, same_rows=bool(held_out.in_every_group))
        for group, its in by_group.items():
            by_group[group] = replace(its, figures={**its.figures, "parity": parities[group]})
        figures["parity"] = max(parities.values())
        figures["worst_coverage"] = min(its.figures["coverage"] for its in by_group.values())
    measured = Measured(
        **vars(replace(scores, figures=figures)),
        vocab_size=size,
        lost_bits_per_unit=whole.sums["lost_bits"] / max(whole.sums["units"], 1),
        most_cut=_most_cut(cut, held_out.known),
        groups=by_group,
        tokens_per_entry=fitted.tokens_per_entry,
    )
    return measured, buckets[buckets.any(axis=1)]


def _most_cut(cut: Counter[str], known: Set[str]) -> list[tuple[str, int]]:
    """The units that are cut most often, each with its count.

    The list goes into reports and MLflow. So it leaves out a long unknown unit that was cut only
    once, which might be a secret.
    """
    shareable = Counter({u: n for u, n in cut.items() if u in known or not is_one_off(u, n)})
    return [(unit.removeprefix(SPECIAL), n) for unit, n in shareable.most_common(12)]


def _count(
    encoder: Encoder, fitted: Fitted, batch: Batch, encoded: list[Ids], watch: Watch | None
) -> tuple[Segmented, Encoded, Counts]:
    encoder = encoder.for_line(batch.lines[0], batch.syntax)
    segmented = Segmented(encoder, batch, Encoded.of(encoded))
    counts = segmented.line_counts()
    tokens = Encoded(segmented.tokens.ids, counts["tokens"])
    counts |= {name: bits + counts["lost_bits"] for name, bits in fitted.line_bits(tokens).items()}
    decoded = encoder.decode(encoded)
    counts["restored"] = np.array(list(map(encoder.restores, batch.texts, decoded)))
    if watch:
        watch(batch.texts, encoded, decoded)
    return segmented, tokens, counts


def _by_bucket(labels: Sequence[str], counts: Counts) -> Floats:
    bucket = [zlib.crc32(label.encode()) % BUCKETS for label in labels]
    absent = np.zeros(len(labels))
    columns = [np.bincount(bucket, counts.get(name, absent), BUCKETS) for name in BUCKET_COLUMNS]
    return np.column_stack(columns).astype(np.float64)


def _parities(groups: dict[str, _RunningTotals], *, same_rows: bool) -> dict[str, float]:
    """How many tokens each group of lines needs, relative to the group that needs the fewest.

    A group is, for example, one language. `same_rows` says that the corpus is parallel, and the
    groups are then compared on the sentences that they all have. Otherwise they are compared by
    tokens per unit. A group with no tokens counts as having one, to avoid dividing by 0.
    """
    costs = {
        group: max(tally.sums["shared_tokens"], 1)
        if same_rows
        else max(tally.sums["tokens"], 1) / max(tally.sums["units"], 1)
        for group, tally in groups.items()
    }
    return {group: rounded(cost / min(costs.values())) for group, cost in costs.items()}


def _inventory_coverage(encoder: Encoder, held_out: HeldOut) -> float:
    """The share of the known units that have a vocabulary entry of their own."""
    known = held_out.known
    spelled = set(_spelled(encoder, held_out.syntax.delimiter, known))
    return len(spelled & known) / max(len(known), 1)


def _spelled(encoder: Encoder, delimiter: str, known: Set[str]) -> Iterator[str]:
    """The text of each vocabulary entry, trimmed so that it can be compared with a unit.

    Spaces are removed from both ends, and so is `delimiter`, the text that separates units.
    """
    fallback = set(encoder.spelling.fallback_ids)
    leading, trailing = delimiter.lstrip(" "), delimiter.rstrip(" ")
    for token_id, spelled in enumerate(encoder.spelling.texts):
        if token_id not in fallback:
            text = spelled.decode(errors="surrogateescape").strip(" ")
            # Keep the delimiter's space on the side of the unit. With the delimiter ` + `, that
            # space tells the unit `Na+` from the unit `Na` followed by a delimiter.
            if delimiter and text not in known:
                text = text.removeprefix(leading).removesuffix(trailing).strip(" ")
            yield text


def _histogram(values: Ints) -> dict[int, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))
