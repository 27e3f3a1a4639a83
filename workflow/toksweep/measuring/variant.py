"""Measure the variants of a sweep, from the files that were saved for them."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from toksweep.config.baselines import BASELINE, base_name
from toksweep.config.schema import Config
from toksweep.measuring.audit import Auditor
from toksweep.measuring.held_out import HeldOut, Watch, measure
from toksweep.measuring.metrics.bootstrap import BUCKET_COLUMNS
from toksweep.measuring.metrics.boundaries import TrueBoundaries
from toksweep.measuring.metrics.definitions import TOKEN_COUNTS
from toksweep.measuring.metrics.extension import AgainstBase
from toksweep.measuring.metrics.for_model import figures_for
from toksweep.measuring.sampling import sample
from toksweep.measuring.tokens.batch import Floats, for_a_baseline
from toksweep.measuring.tokens.encoders import Encoder, TokenizersEncoder, load_encoder
from toksweep.measuring.training_text import TrainingText
from toksweep.store.choice import Finding
from toksweep.store.corpus import Gold, Line, Prepared
from toksweep.store.files import file_digest, read_record
from toksweep.store.layout import Layout
from toksweep.store.variant import Measured, Resources, Scores, write_buckets, write_resources
from toksweep.training.names import EXTEND

AnyScores = TypeVar("AnyScores", bound=Scores)


@dataclass
class Measurer:
    """Measures saved variants. Use one object for a whole job, so that texts are loaded once."""

    config: Config
    layout: Layout
    _texts: "_Texts | None" = field(default=None, init=False)
    # Earlier results, by the digest of the tokenizer's file. A trainer that runs out of pieces
    # gives the same file at several sizes.
    _known: dict[str, tuple[Measured, Floats, float]] = field(default_factory=dict, init=False)

    def measure(self, name: str, spent: Resources | None = None) -> Measured:
        """Measure a variant, and write its buckets.npy and resources.json.

        `spent` is the time and memory that training took.
        """
        files, started = self.layout.variant(name), time.perf_counter()
        self._texts = self._texts or _Texts(self.config, self.layout.corpus, "validation", name)
        if (sha := file_digest(files.tokenizer)) not in self._known:
            self._known[sha] = self._measured(self._texts, load_encoder(files.tokenizer))
        measured, buckets, encode_seconds = self._known[sha]
        write_buckets(files.buckets, buckets)
        resources = replace(
            spent or Resources(),
            measure_seconds=time.perf_counter() - started,
            encode_cpu_seconds=encode_seconds,
        )
        write_resources(files.resources, resources)
        return measured

    def fertility(self, saved: str) -> float:
        """The tokens per unit of another tokenizer, on the lines that `measure` last used.

        `saved` is the text of that tokenizer's tokenizer.json.
        """
        assert self._texts
        measured, _ = measure(TokenizersEncoder(saved), None, self._texts.held_out)
        return measured.figures["fertility"]

    def _measured(self, texts: "_Texts", encoder: Encoder) -> tuple[Measured, Floats, float]:
        """Return the metrics, the counts for the bootstrap, and the CPU seconds spent encoding."""
        measured, buckets = texts.measure(encoder)
        boundaries = self._gold.figures(encoder) if self.config.corpus.gold else {}
        measured = replace(measured, figures={**measured.figures, **boundaries})
        return measured, buckets, encoder.clock.seconds

    @cached_property
    def _gold(self) -> TrueBoundaries:
        return TrueBoundaries(read_record(self.layout.corpus.gold_file, Gold), self.config.syntax)


def measure_test(
    name: str, config: Config, layout: Layout
) -> tuple[dict[str, float], list[Finding]]:
    """A variant's figures and audit on the test split, which plays no part in the choice.

    The n-gram model is fitted a second time here. That costs less than measuring every variant on
    the test split while its model is at hand.
    """
    texts = _Texts(config, layout.corpus, "test", name)
    encoder = load_encoder(layout.variant(name).tokenizer)
    auditor = Auditor(encoder, config.syntax.special_tokens, config.seed)
    measured, _ = texts.measure(encoder, auditor.watch)
    figures = figures_for(measured, config, layout.corpus.summary)
    return figures, auditor.audit(measured).findings


@dataclass(frozen=True)
class _Texts:
    """The training and held-out text, in the form that the variant `name` needs.

    A tokenizer that the sweep trained from scratch (`ours`) preprocesses text itself, so it gets
    raw lines. A baseline or an extension gets preprocessed lines.
    """

    config: Config
    corpus: Prepared
    split: str
    name: str

    @property
    def ours(self) -> bool:
        return not self.name.startswith(BASELINE) and not self.config.extend.base

    def measure(self, encoder: Encoder, watch: Watch | None = None) -> tuple[Measured, Floats]:
        fitted = self.training.fit(encoder, ours=self.ours, with_figures=self.split != "test")
        measured, buckets = measure(encoder, fitted, self.held_out, watch)
        if self.corpus.summary.lines_cut:
            on_lines = measured.figures["fertility"]
            measured = _on_whole_records(measured, encoder, self.records)
            # Scale the bootstrap's token counts, so that the interval matches the new figure.
            if on_lines:
                buckets[:, BUCKET_COLUMNS.index("tokens")] *= (
                    measured.figures["fertility"] / on_lines
                )
        if self._against_base and fitted.counts is not None:
            measured = self._against_base.added_to(measured, encoder, fitted.counts)
        return measured, buckets

    @cached_property
    def _against_base(self) -> AgainstBase | None:
        is_related = self.name == base_name(self.config) or self.name.startswith(EXTEND)
        return AgainstBase(self.config, self.corpus) if is_related else None

    @cached_property
    def training(self) -> TrainingText:
        fitted = self._given(self.corpus.model_lines())
        is_text = self.config.units.kind == "text"
        return TrainingText(fitted, self.config.syntax, self._known, is_text=is_text)

    @cached_property
    def held_out(self) -> HeldOut:
        return self._sampled(self.corpus.lines(self.split))

    @cached_property
    def records(self) -> HeldOut:
        """The held-out records as they were before the long ones were cut into lines."""
        return self._sampled(
            Line(text, "" if self.ours else self.config.syntax.mark(text), group=group)
            for text, group in self.corpus.grouped_records(self.split)
        )

    @cached_property
    def _known(self) -> set[str]:
        return set(self.corpus.inventory.known)

    def _sampled(self, lines: Iterable[Line]) -> HeldOut:
        config = self.config
        mix = self.corpus.summary.mixes.get(self.split)
        taken = sample(self._given(lines), config.training.measure_mb, config.seed, mix)
        return HeldOut(taken, config.syntax, self._known, self.corpus.summary.groups)

    def _given(self, lines: Iterable[Line]) -> Iterable[Line]:
        return lines if self.ours else for_a_baseline(lines, self.config.syntax)


def _on_whole_records(measured: Measured, encoder: Encoder, records: HeldOut) -> Measured:
    """Recount the tokens on whole records, since long records were cut into lines for measuring."""
    whole: list[tuple[str, int]] = []
    by_group: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for batch, pooled in records.batches:
        counts = encoder.count_tokens([record.text for record in batch.lines])
        for record, tokens in zip(batch.lines, counts, strict=True):
            by_group[record.group].append((record.text, tokens))
            if pooled:
                whole.append((record.text, tokens))
    groups = {group: _recounted(its, by_group[group]) for group, its in measured.groups.items()}
    return replace(_recounted(measured, whole), groups=groups)


def _recounted(scores: AnyScores, records: Sequence[tuple[str, int]]) -> AnyScores:
    """Return `scores` with its lengths and token ratios recomputed from uncut records.

    Each item of `records` is the text of a record and its number of tokens.
    """
    lengths = Counter(tokens for _, tokens in records)
    sums = {
        "tokens": sum(tokens for _, tokens in records),
        "bytes": sum(len(text.encode()) for text, _ in records),
        "words": sum(max(len(text.split()), 1) for text, _ in records),
        "units": scores.units,
    }
    figures = dict(scores.figures)
    # Replace the figures only if the records hold the same text as the measured lines. They hold
    # more when, for example, all three splits come from one book.
    if sums["bytes"] == scores.bytes:
        figures |= {name: ratio.of(sums) for name, ratio in TOKEN_COUNTS.items()}
    return replace(scores, figures=figures, lengths=dict(sorted(lengths.items())))
