"""Measure and audit existing tokenizers on one text, without training or writing any file."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Any

from toksweep.config import limits
from toksweep.config.schema import Config
from toksweep.corpus.census import declared_units
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.gold import read_gold
from toksweep.corpus.groups import Groups
from toksweep.corpus.marking import UnitFinder
from toksweep.errors import InputError, SweepError, excerpt, explained_os_errors, is_panic
from toksweep.measuring.audit import Audit, Auditor
from toksweep.measuring.audit.probing import probe
from toksweep.measuring.held_out import HeldOut, measure
from toksweep.measuring.metrics.boundaries import TrueBoundaries
from toksweep.measuring.metrics.for_model import length_figures, ngram_figures
from toksweep.measuring.metrics.order import TextSize, order_of
from toksweep.measuring.sampling import Sample, sample
from toksweep.measuring.tokens.batch import for_a_baseline
from toksweep.measuring.tokens.encoders import Encoder, parse_encoder
from toksweep.measuring.training_text import TrainingText
from toksweep.reading.log import ReadingLog
from toksweep.reading.sources import Record, main_records
from toksweep.store.corpus import Gold, Inventory, Line
from toksweep.store.summary import Reading
from toksweep.store.variant import Measured, Scores
from toksweep.training.pretrained import fetch
from toksweep.units import unit_counts
from toksweep.wording import counted

NEW_ENTRIES = 1000
_COMMON_WORDS = 10_000
_NOT_A_LETTER = re.compile(r"[!-@\[-`{-~\u2010-\u2027]")
_LONGEST_LABEL = 28
_AT_ONCE = 3
# No trainer reads these lines, so a record is cut only if it is so long that it would dominate the
# sample.
_CUTTING = Cutting(above=200_000, piece=100_000)


@dataclass(frozen=True)
class Compared:
    """The figures and the audit of one tokenizer in a comparison."""

    name: str  # The path or name that the user gave.
    label: str  # Short enough for a table.
    encoder: Encoder
    measured: Measured
    figures: Mapping[str, float]
    groups: Mapping[str, Mapping[str, float]]
    audit: Audit

    @property
    def lost(self) -> float:
        """The share of the text's bytes that the tokenizer drops or turns into unknown tokens."""
        return self.measured.lost_bits_per_unit * self.measured.units / 8 / self.measured.bytes


@dataclass(frozen=True)
class Failed:
    """A tokenizer that could not be loaded or could not encode the text, and the reason."""

    name: str
    error: str

    def __str__(self) -> str:
        return self.error if self.error.startswith(self.name) else f"{self.name}: {self.error}"


class Comparison:
    """Measures several tokenizers on the same sample of `records`.

    If `train` is given, it supplies the known units, and the n-gram model is fitted on it.
    Otherwise the measured text serves both purposes.
    """

    def __init__(
        self,
        config: Config,
        records: Iterable[Record],
        train: Iterable[Record] | None = None,
        gold: Gold | None = None,
    ) -> None:
        self.config, self.gold, self.is_held_out = config, gold, train is not None
        self.tokenizers: list[Compared | Failed] = []
        self._finder, self._groups = UnitFinder(config), Groups(config.corpus)
        self._records = 0
        weights = config.corpus.weights
        taken = sample(self._counted(records), config.training.measure_mb, config.seed, weights)
        self._is_sample = len(taken.pooled) < self._records
        lines = training = self._marked(taken)
        if train is not None:
            training = self._marked(sample(train, limits.MODEL_SAMPLE_MB, config.seed, weights))
        self._finder.require_a_match()
        self._units = unit_counts(line.marked for line in lines.pooled)
        units = (
            self._units if train is None else unit_counts(line.marked for line in training.pooled)
        )
        inventory = Inventory.of(units, declared_units(config), config.units.min_count)
        known, syntax = set(inventory.known), config.syntax
        self._text = TextSize(units.total(), units.total(), len(known))
        groups = dict.fromkeys(line.group for line in lines.pooled + lines.extra if line.group)
        self.held_out = HeldOut(lines, syntax, known, list(groups))
        self._training = None if train is None else TrainingText(training.pooled, syntax, known)

    @classmethod
    def of_files(cls, config: Config) -> tuple["Comparison", Reading]:
        """Read the config's corpus, and return a Comparison and a summary of what was read.

        If `corpus.validation` is set, that text is measured and `corpus.path` is the training text,
        as in a sweep.
        """
        corpus, log = config.corpus, ReadingLog()
        gold = read_gold(corpus.gold, config.syntax) if corpus.gold else None
        records, train = main_records(config, log), None
        if corpus.has_own("validation"):
            records, train = main_records(config, log, "validation"), records
        return cls(config, records, train, gold), log.reading()

    @property
    def compared(self) -> list[Compared]:
        return [each for each in self.tokenizers if isinstance(each, Compared)]

    @property
    def failed(self) -> list[Failed]:
        return [each for each in self.tokenizers if isinstance(each, Failed)]

    def measure(self, tokenizers: Sequence[tuple[str, object]]) -> None:
        """Measure each `(name, tokenizer)` pair, and add the results to `self.tokenizers`.

        A tokenizer that fails is recorded as `Failed`, and the others are still measured.
        """
        names, sources = zip(*tokenizers, strict=True)
        # Threads help here: while one tokenizer's library encodes, Python can do the counting for
        # another. Several start at once, even on fewer cores, so that the slowest tokenizer does
        # not end up running alone.
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            self.tokenizers += pool.map(self._tried, names, _labels(names), sources)

    def saving(self, compared: Compared) -> float:
        """Estimate the share of tokens that extending this tokenizer would save.

        The estimate assumes that the NEW_ENTRIES words that save the most tokens become entries.
        """
        counts = Counter(" ".join(line.text for line in self.held_out.lines.pooled).split())
        # Most tokenizers let no entry hold both letters and punctuation.
        words = [w for w, _ in counts.most_common(_COMMON_WORDS) if not _NOT_A_LETTER.search(w)]
        alone, spaced = (probe(compared.encoder, [s + w for w in words]) for s in ("", " "))
        # Leave out one use of each word, so that a word that occurs only once saves nothing.
        saved = [
            (counts[word] - 1) * max(min(len(one), len(other)) - 1, 0)
            for word, one, other in zip(words, alone, spaced, strict=True)
        ]
        return sum(sorted(saved)[-NEW_ENTRIES:]) / max(compared.figures["tokens"], 1)

    def describe(self) -> list[str]:
        lines, groups = self.held_out.lines.pooled, self.held_out.groups
        said = f"{counted(len(lines), 'line')} with {counted(self._units.total(), 'unit')}"
        if groups:
            said += f", in {counted(len(groups), 'group')}"
        if self._is_sample:
            said += (
                f": a seeded sample of {counted(self._records, 'record')}. "
                "For more, raise training.measure_mb"
            )
        return [f"Measured {said}.", *([self.gold.describe()] if self.gold else [])]

    def as_data(self) -> list[dict[str, Any]]:
        """One object for each tokenizer: the output of --json, and the rows of the DataFrame."""
        gold = self.gold and {
            "gold_words": len(self.gold.words),
            "gold_left_out": self.gold.left_out,
        }
        return [
            {"tokenizer": each.name, "error": each.error, "findings": []}
            if isinstance(each, Failed)
            else {
                "tokenizer": each.name,
                **each.figures,
                **(gold or {}),
                "numbers": each.audit.numbers,
                "scripts": {script: vars(cost) for script, cost in each.audit.scripts.items()},
                "most_cut": dict(each.measured.most_cut),
                "groups": each.groups,
                "findings": [vars(finding) for finding in each.audit.findings],
            }
            for each in self.tokenizers
        ]

    def _counted(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record.group:
                self._groups.add(record)
            self._records += 1
            yield record

    def _marked(self, taken: Sample[Record]) -> Sample[Line]:
        lines = Sample(self._lines(taken.pooled), self._lines(taken.extra))
        if not lines.pooled:
            raise InputError("there is no text to measure. Give at least one line that has a unit.")
        return lines

    def _lines(self, records: Sequence[Record]) -> list[Line]:
        lines = [
            line
            for record in records
            for line in _CUTTING.lines(record, self._finder.mark(record), self._finder)
        ]
        return list(for_a_baseline(lines, self.config.syntax))

    def _tried(self, name: str, label: str, source: object) -> Compared | Failed:
        try:
            with explained_os_errors():
                return self._compared(name, label, parse_encoder(*fetch(source)))
        except SweepError as error:
            return Failed(name, str(error))
        except BaseException as error:
            if not is_panic(error):
                raise
            return Failed(
                name,
                f"the tokenizer's library crashed on this text ({excerpt(str(error), 120)}). Its "
                "file may be damaged, so download or save the tokenizer again.",
            )

    def _compared(self, name: str, label: str, encoder: Encoder) -> Compared:
        config = self.config
        # The lines are preprocessed already. A tokenizer that toksweep exported has those steps in
        # its normalizer, and must not run them a second time.
        encoder = encoder.without_steps(config.syntax.preprocess)
        auditor = Auditor(encoder, config.syntax.special_tokens, config.seed)
        fitted = self._training.fit(encoder, ours=False) if self._training else None
        measured, _ = measure(encoder, fitted, self.held_out, auditor.watch)
        audit = auditor.audit(measured)
        order = order_of(measured, config, self._text)
        figures = {"vocab_size": measured.vocab_size, **self._figures(measured, order)}
        figures |= {"unreachable": audit.unreachable}
        if self._boundaries:
            figures |= self._boundaries.figures(encoder)
        groups = {group: self._figures(its, order) for group, its in measured.groups.items()}
        return Compared(name, label, encoder, measured, figures, groups, audit)

    def _figures(self, scores: Scores, order: float) -> dict[str, float]:
        return {
            "lines": scores.lines,
            "tokens": sum(length * lines for length, lines in scores.lengths.items()),
            **scores.figures,
            **ngram_figures(scores, order),
            **length_figures(scores.lengths, self.config),
        }

    @cached_property
    def _boundaries(self) -> TrueBoundaries | None:
        return TrueBoundaries(self.gold, self.config.syntax) if self.gold else None


def named(tokenizers: object) -> list[tuple[str, object]]:
    """Turn one tokenizer, a list or a mapping of tokenizers into `(name, tokenizer)` pairs."""
    if isinstance(tokenizers, Mapping):
        return [(str(name), source) for name, source in tokenizers.items()]
    is_one = isinstance(tokenizers, str) or not isinstance(tokenizers, Iterable)
    sources = [tokenizers] if is_one else list(tokenizers)  # type: ignore[call-overload]
    return [
        (os.fspath(source), source)
        if isinstance(source, str | os.PathLike)
        else (getattr(source, "name_or_path", "") or f"tokenizer {number}", source)
        for number, source in enumerate(sources, 1)
    ]


def numbered(texts: Iterable[str], source: str) -> Iterator[Record]:
    """Turn texts into records with line numbers, and leave out the blank texts."""
    return (Record(text, source, n) for n, text in enumerate(texts, 1) if text.strip())


def _labels(names: Sequence[str]) -> list[str]:
    """A short label for each path: the fewest final parts that tell it from the other paths."""
    paths = [PurePath(name) for name in names]
    parts = [p.parent.parts if p.stem == "tokenizer" and p.parent.name else p.parts for p in paths]
    labels, half = [], _LONGEST_LABEL // 2
    for own in parts:
        others = [theirs for theirs in parts if theirs != own]
        fewest = 2 if own[-1:] == ("best",) else 1  # Every sweep's export has that name.
        telling = (n for n in range(fewest, len(own)) if all(t[-n:] != own[-n:] for t in others))
        label = str(PurePath(*own[-next(telling, len(own)) :]))
        labels.append(f"{label[: half - 1]}…{label[-half:]}" if label[_LONGEST_LABEL:] else label)
    return [
        f"{label} #{n}" if labels.count(label) > 1 else label for n, label in enumerate(labels, 1)
    ]
