"""Every setting, with its type and default. docs/config.md explains them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

from toksweep.config import limits
from toksweep.config.choices import ALGORITHMS, FORMATS, LIBRARIES, STRATEGIES
from toksweep.config.convert import OneOf, Within
from toksweep.config.objectives import OBJECTIVES
from toksweep.units import Language
from toksweep.units.components import Component
from toksweep.units.kinds import KINDS, effective_delimiter
from toksweep.units.preprocess import NAMED_STEPS, replace_step
from toksweep.units.roles import with_required

Count = Annotated[int, Within(1)]
Objective = Annotated[str, OneOf(OBJECTIVES)]


@dataclass(frozen=True)
class Generator:
    kind: Annotated[str, OneOf(("motifs", "uniform", "bytecode"))] = "motifs"
    lines: Count = 4000
    units_per_line: Annotated[int, Within(1, 1_000_000)] = 32
    motifs: Annotated[int, Within(1, 1_000_000)] = 300


@dataclass(frozen=True)
class Corpus:
    path: list[str] = field(default_factory=list)
    validation: list[str] = field(default_factory=list)
    test: list[str] = field(default_factory=list)
    column: str | None = None
    encoding: str | None = None
    format: Annotated[str, OneOf(FORMATS)] | None = None
    separator: str | None = None
    header: bool = True
    group: str | None = None
    keep_together: str | None = None
    balance: list[Annotated[float, Within(0, 1)]] = field(default_factory=list)
    generator: Generator | None = None


@dataclass(frozen=True)
class Units:
    kind: Annotated[str, OneOf(KINDS)] | None = None  # the corpus's format decides
    delimiter: str | None = None
    pattern: str | None = None
    inventory: str | list[str] | None = None
    min_count: Count = 1


@dataclass(frozen=True)
class Replacement:
    pattern: str
    with_: str


@dataclass(frozen=True)
class ReplaceStep:
    replace: Replacement


@dataclass(frozen=True)
class Grid:
    strategies: list[Annotated[str, OneOf(STRATEGIES)]] = field(
        default_factory=lambda: ["whitespace", "delimiter", "atomic"]
    )
    algorithms: list[Annotated[str, OneOf(ALGORITHMS)]] = field(
        default_factory=lambda: ["bpe", "unigram"]
    )
    libraries: list[Annotated[str, OneOf(LIBRARIES)]] = field(
        default_factory=lambda: list(LIBRARIES)
    )
    vocab_sizes: Literal["auto", "grid"] | list[Annotated[int, Within(1, limits.VOCAB_SIZE)]] = (
        "auto"
    )
    max_token_units: Annotated[int, Within(1, 512)] = 8
    kmers: list[Annotated[int, Within(1, 32)]] | None = None  # the corpus's format decides
    quick: bool = False


@dataclass(frozen=True)
class Training:
    effort: Annotated[str, OneOf(("derived", "fast", "full"))] = "fast"
    markers: Annotated[str, OneOf(("after", "before"))] = "after"
    unknown_units: Annotated[str, OneOf(("pieces", "characters"))] = "pieces"
    sample_mb: Annotated[float, Within(0.001)] = 10.0
    time_limit_s: Annotated[float, Within(0.001)] | None = None
    memory_limit_mb: Annotated[float, Within(1)] | None = None


@dataclass(frozen=True)
class Model:
    train_tokens: Count | None = None
    context: Count | None = None
    parameters: Count | None = None
    task: Annotated[str, OneOf(("causal", "masked", "seq2seq"))] | None = None


@dataclass(frozen=True)
class Bounds:
    min: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class Select:
    objective: Objective = "bits_per_unit"
    tolerance: Annotated[float, Within(0)] = 0.01
    require: dict[Objective, Bounds | None] = field(
        default_factory=lambda: {"known_split_rate": Bounds(max=0.0), "roundtrip": Bounds(min=1.0)}
    )
    follow_model: bool | None = None  # unless set, true if the user names no objective


@dataclass(frozen=True)
class Confirm:
    enabled: bool = False
    match: Annotated[str, OneOf(("positions", "text"))] = "positions"
    top: Count = 3
    seeds: Annotated[int, Within(2, 100)] = 3
    epochs: Count = 4
    train_units: Annotated[int, Within(100)] = 100_000
    context_units: Annotated[int, Within(2, 4096)] = 128
    width: Annotated[int, Within(8, 4096)] = 64
    layers: Annotated[int, Within(1, 48)] = 2


@dataclass(frozen=True)
class Tracking:
    enabled: bool = True
    uri: str | None = None


@dataclass(frozen=True)
class Config:
    name: str = "instructions"
    seed: Annotated[int, Within(0, 2**32 - 1)] = 0
    corpus: Corpus = field(default_factory=Corpus)
    units: Units = field(default_factory=Units)
    preprocess: list[Annotated[str, OneOf(NAMED_STEPS)] | ReplaceStep] = field(default_factory=list)
    special_tokens: list[str] = field(default_factory=lambda: ["<pad>", "<unk>", "<s>", "</s>"])
    byte_fallback: bool = True
    sweep: Grid = field(default_factory=Grid)
    training: Training = field(default_factory=Training)
    baselines: list[str] = field(default_factory=list)
    model: Model = field(default_factory=Model)
    select: Select = field(default_factory=Select)
    confirm: Confirm = field(default_factory=Confirm)
    tracking: Tracking = field(default_factory=Tracking)

    @cached_property
    def language(self) -> Language:
        return Language(
            kind=self.units.kind or "delimited",
            delimiter=effective_delimiter(self.units.delimiter),
            pattern=self.units.pattern,
            preprocess=[component for step in self.preprocess for component in _components(step)],
            special_tokens=with_required(self.special_tokens, self.model.task),
        )


def _components(step: str | ReplaceStep) -> list[Component]:
    if isinstance(step, str):
        return NAMED_STEPS[step]
    return [replace_step(step.replace.pattern, step.replace.with_)]
