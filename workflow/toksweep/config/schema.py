"""Every setting, with its type and default. docs/config.md explains them.

The defaults here suit a corpus made of a fixed set of units, such as opcodes. Some defaults differ
for ordinary text (`units.kind: text`), and those are in config/load.py.
"""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from toksweep.config import limits
from toksweep.config.choices import ALGORITHMS, AUTO, FASTEST, FORMATS, LIBRARIES, STRATEGIES
from toksweep.config.convert import (
    ListOf,
    Other,
    Section,
    Word,
    count_if_abbreviated,
    one_of,
    plain,
    word_or_other,
)
from toksweep.config.objectives import OBJECTIVES
from toksweep.config.uri import redacted
from toksweep.units import UnitSyntax
from toksweep.units.components import Component
from toksweep.units.kinds import KINDS, effective_delimiter
from toksweep.units.preprocess import COLLAPSE, NAMED_STEPS, replace_step
from toksweep.units.roles import with_required

Count = Annotated[int, Field(ge=1)]
# Budgets are usually written like 1e9 or 7B, which pydantic does not accept as an integer.
LargeCount = Annotated[Count, BeforeValidator(count_if_abbreviated)]
Objective = Annotated[str, one_of(OBJECTIVES)]


@dataclass(frozen=True)
class Generator(Section):
    """`corpus.generator`: a synthetic corpus, which is used if no files are named."""

    kind: Annotated[str, one_of(("motifs", "uniform", "bytecode"))] = "motifs"
    lines: Count = 4000
    units_per_line: Annotated[int, Field(ge=1, le=1_000_000)] = 32
    motifs: Annotated[int, Field(ge=1, le=1_000_000)] = 300


@dataclass(frozen=True)
class Files(Section):
    """Which files to read, and how."""

    path: ListOf[str] = field(default_factory=list)
    validation: ListOf[str] = field(default_factory=list)
    test: ListOf[str] = field(default_factory=list)
    record: Annotated[str, one_of(("line", "paragraph", "file"))] | None = None
    column: Annotated[Word[str] | Other[ListOf[str]], word_or_other()] | None = None
    encoding: str | None = None
    format: Annotated[str, one_of(FORMATS)] | None = None
    separator: str | None = None
    header: bool | None = True
    quoted: bool | None = None
    sheet: str | None = None
    keep_together: str | None = None


FILE_KEYS = tuple(key.name for key in fields(Files))
PATH_KEYS = ("path", "validation", "test")


@dataclass(frozen=True)
class Source(Files):
    """One of `corpus.sources`: some files with their own reading settings, and a weight."""

    # None means that the value is taken from `corpus`, as for the other keys.
    header: bool | None = None
    weight: float | None = None


Sources = Annotated[dict[str, Source], BeforeValidator(lambda given: given or {})]


@dataclass(frozen=True)
class Corpus(Files):
    header: bool = True
    sources: Sources = field(default_factory=dict)
    group: str | None = None
    balance: ListOf[Annotated[float, Field(ge=0, le=1)]] = field(default_factory=list)
    generator: Generator | None = None
    gold: str | None = None

    @property
    def columns(self) -> list[str]:
        named = self.column if isinstance(self.column, list) else [self.column]
        return [name for name in named if name]

    @cached_property
    def by_source(self) -> dict[str, "Corpus"]:
        """Each source as a Corpus of its own, by name. Without sources, this is `{"": self}`."""
        return {name: self._of(source) for name, source in self.sources.items()} or {"": self}

    def of_group(self, group: str) -> "Corpus":
        """The settings of the source named `group`. A corpus without sources returns itself."""
        return self.by_source[group] if self.sources else self

    @property
    def has_groups(self) -> bool:
        return bool(self.group or self.sources)

    @property
    def weights(self) -> dict[str, float]:
        """Each source's share of the mix. It is empty if the sources have no weights."""
        given = {name: source.weight for name, source in self.sources.items() if source.weight}
        return {name: weight / sum(given.values()) for name, weight in given.items()}

    def paths(self, key: str = "path") -> list[str]:
        """The paths that the corpus lists under `key`, which is `path`, `validation` or `test`.

        If the corpus has several sources, the paths of all of them are returned.
        """
        return [path for source in self.by_source.values() for path in getattr(source, key)]

    def has_own(self, split: str) -> bool:
        """Whether every source lists its own files for this split, `validation` or `test`."""
        return all(getattr(source, split) for source in self.by_source.values())

    def _of(self, source: Source) -> "Corpus":
        own = {key: value for key in FILE_KEYS if (value := getattr(source, key)) is not None}
        return replace(self, sources={}, **own)


@dataclass(frozen=True)
class Units(Section):
    null_is_default = ("kind",)

    kind: Annotated[str, one_of((AUTO, *KINDS))] = AUTO
    delimiter: str | None = None
    pattern: str | None = None
    inventory: Annotated[Word[str] | Other[ListOf[str]], word_or_other()] | None = None
    min_count: Count = 1


@dataclass(frozen=True)
class Replacement(Section):
    pattern: str
    with_: str


@dataclass(frozen=True)
class ReplaceStep(Section):
    replace: Replacement


Step = Annotated[Word[Annotated[str, one_of(NAMED_STEPS)]] | Other[ReplaceStep], word_or_other()]
Size = Annotated[int, Field(ge=1, le=limits.VOCAB_SIZE)]
Sizes = Annotated[Word[str] | Other[ListOf[Size]], word_or_other(("auto", "grid"))]


@dataclass(frozen=True)
class Grid(Section):
    """The `sweep` section: which variants to train."""

    null_is_default = ("strategies", "libraries", "max_token_units", "word_pattern")

    strategies: ListOf[Annotated[str, one_of(STRATEGIES)]] = field(
        default_factory=lambda: ["whitespace", "delimiter", "atomic"]
    )
    algorithms: ListOf[Annotated[str, one_of(ALGORITHMS)]] = field(
        default_factory=lambda: ["bpe", "unigram"]
    )
    libraries: ListOf[Annotated[str, one_of((*LIBRARIES, FASTEST))]] = field(
        default_factory=lambda: list(LIBRARIES)
    )
    vocab_sizes: Sizes = "auto"
    max_token_units: Annotated[int, Field(ge=1, le=512)] = 8
    word_pattern: str = "qwen35"
    # If this is unset, the corpus's format decides.
    kmers: ListOf[Annotated[int, Field(ge=1, le=32)]] | None = None
    quick: bool = False


@dataclass(frozen=True)
class Training(Section):
    effort: Annotated[str, one_of(("derived", "fast", "full"))] = "derived"
    sample_mb: Annotated[float, Field(ge=0.001)] = 10.0
    measure_mb: Annotated[float, Field(ge=0.001)] = 5.0
    time_limit_s: Annotated[float, Field(ge=0.001)] | None = None
    memory_limit_mb: Annotated[float, Field(ge=1)] | None = None


@dataclass(frozen=True)
class Extend(Section):
    base: str | None = None
    add: Annotated[Word[str] | Other[ListOf[Size]], word_or_other(("auto",))] = "auto"
    keep: str | None = None
    # If this is unset, the base's word pattern is widened only if transformers would use the wider
    # pattern.
    widen: bool | None = None


@dataclass(frozen=True)
class Model(Section):
    train_tokens: LargeCount | None = None
    context: Count | None = None
    parameters: LargeCount | None = None
    task: Annotated[str, one_of(("causal", "masked", "seq2seq"))] | None = None
    chat_template: str | None = None  # `chatml` or a path; once loaded, the file's text


@dataclass(frozen=True)
class Bounds(Section):
    min: float | None = None
    max: float | None = None


Constraints = Annotated[dict[Objective, Bounds | None], BeforeValidator(lambda given: given or {})]


@dataclass(frozen=True)
class Select(Section):
    null_is_default = ("objective",)

    objective: Objective = "ngram_bits_per_unit"
    tolerance: Annotated[float, Field(ge=0)] = 0.005
    require: Constraints = field(
        default_factory=lambda: {"known_split_rate": Bounds(max=0.0), "roundtrip": Bounds(min=1.0)}
    )
    follow_model: bool | None = None  # unless set, true if the user names no objective


@dataclass(frozen=True)
class Confirm(Section):
    enabled: bool = False
    top: Count = 3
    seeds: Annotated[int, Field(ge=2, le=100)] = 3
    epochs: Count = 4
    train_units: Annotated[int, Field(ge=100)] = 100_000
    context_units: Annotated[int, Field(ge=2, le=4096)] = 128
    width: Annotated[int, Field(ge=8, le=4096)] = 64
    layers: Annotated[int, Field(ge=1, le=48)] = 2


@dataclass(frozen=True)
class Tracking(Section):
    enabled: bool = True
    uri: str | None = None


@dataclass(frozen=True)
class Config(Section):
    name: str = "instructions"
    seed: Annotated[int, Field(ge=0, le=2**32 - 1)] = 0
    corpus: Corpus = field(default_factory=Corpus)
    units: Units = field(default_factory=Units)
    preprocess: ListOf[Step] = field(default_factory=list)
    special_tokens: ListOf[str] = field(default_factory=lambda: ["<pad>", "<unk>", "<s>", "</s>"])
    byte_fallback: bool = True
    sweep: Grid = field(default_factory=Grid)
    training: Training = field(default_factory=Training)
    baselines: ListOf[str] = field(default_factory=list)
    extend: Extend = field(default_factory=Extend)
    model: Model = field(default_factory=Model)
    select: Select = field(default_factory=Select)
    confirm: Confirm = field(default_factory=Confirm)
    tracking: Tracking = field(default_factory=Tracking)

    @cached_property
    def syntax(self) -> UnitSyntax:
        """The unit syntax: the settings that turn raw text into units."""
        collapses = self.preprocess[-1:] == [COLLAPSE]
        steps = self.preprocess[:-1] if collapses else self.preprocess
        return UnitSyntax(
            kind="delimited" if self.units.kind == AUTO else self.units.kind,
            delimiter=effective_delimiter(self.units.delimiter),
            pattern=self.units.pattern,
            preprocess=[component for step in steps for component in _components(step)],
            special_tokens=with_required(self.special_tokens, self.model.task),
            collapses=collapses,
        )

    @property
    def inputs(self) -> list[str]:
        """Each file, folder, glob or hub name that a sweep reads."""
        corpus, extend = self.corpus, self.extend
        listed = [*(path for key in PATH_KEYS for path in corpus.paths(key)), *self.baselines]
        single = (self.units.inventory, corpus.gold, extend.base, extend.keep)
        return listed + [path for path in single if isinstance(path, str)]


def storable(config: Config) -> dict[str, Any]:
    """The config as plain data, without credentials."""
    data = plain(config)
    data["tracking"]["uri"] = config.tracking.uri and redacted(config.tracking.uri)
    return data


def _components(step: str | ReplaceStep) -> list[Component]:
    if isinstance(step, str):
        return NAMED_STEPS[step]
    return [replace_step(step.replace.pattern, step.replace.with_)]
