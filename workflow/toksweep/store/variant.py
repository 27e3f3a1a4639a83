"""What is stored for each variant, beside its tokenizer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray

from toksweep.config.convert import adapter, plain
from toksweep.store.files import damaged, read_record, replacing, write_record


@dataclass(frozen=True)
class Sightings:
    """How often the entries added to a pretrained tokenizer occur in the training text."""

    tokens: int
    # Each triple holds a number of occurrences, how many added entries occur that often, and how
    # many tokens those entries save in all.
    by_count: Sequence[tuple[int, int, int]]


@dataclass(frozen=True, kw_only=True)
class Scores:
    """A tokenizer's figures on some held-out lines, and the size of those lines."""

    figures: Mapping[str, float]
    lines: int = 0
    units: int = 0
    bytes: int = 0
    # The next two fields let `toksweep best` compute the figures for other `model` settings without
    # encoding the text again.
    ngram_bits: Mapping[int, float] = field(default_factory=dict)  # Bits per unit, by order.
    # How many records have each length in tokens.
    lengths: Mapping[int, int] = field(default_factory=dict)
    sightings: Sightings | None = None


@dataclass(frozen=True, kw_only=True)
class Measured(Scores):
    """A tokenizer's scores on the whole validation split, and on each group, such as a language."""

    vocab_size: int
    # The penalty for text that the tokenizer loses. Every figure of bits includes this penalty.
    lost_bits_per_unit: float
    most_cut: Sequence[tuple[str, int]]  # Units, and how often each was cut.
    groups: Mapping[str, Scores] = field(default_factory=dict)
    # The mean count of an entry in the n-gram model's training text. Unused entries are left out.
    tokens_per_entry: float | None = None


@dataclass(frozen=True)
class VariantResult:
    """metrics.json: a variant's settings and status, and its scores if the status is `ok`."""

    variant: str
    strategy: str
    algorithm: str = ""
    library: str = ""
    requested_size: int | None = None
    status: str = "ok"  # Or skipped, failed or dropped.
    reason: str = ""
    derived: bool = False  # Whether it was pruned from a larger vocabulary, and not trained.
    balance: float | None = None
    measured: Measured | None = None


@dataclass(frozen=True)
class Resources:
    """resources.json: the time and memory that a variant took. A baseline has no training time."""

    train_seconds: float | None = None
    train_cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    measure_seconds: float | None = None
    encode_cpu_seconds: float | None = None

    @property
    def figures(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}


def write_result(path: Path, result: VariantResult) -> None:
    """Write metrics.json as one flat object, so that each metric is a top-level key."""
    record = plain(result)
    measured = record.pop("measured") or {}
    write_record(path, record | measured.pop("figures", {}) | measured)


def read_result(path: Path) -> VariantResult:
    record = read_record(path)
    if record.get("status") == "ok":
        measured = {f.name: record.pop(f.name) for f in fields(Measured) if f.name in record}
        identity = {f.name: record.pop(f.name) for f in fields(VariantResult) if f.name in record}
        record = identity | {"measured": measured | {"figures": record}}
    elif "status" not in record:
        raise damaged(path)
    try:
        result: VariantResult = adapter(VariantResult).validate_python(record)
    except ValueError as error:
        raise damaged(path) from error
    return result


def write_buckets(path: Path, buckets: NDArray[np.float64]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.save(file, buckets)


def read_buckets(path: Path) -> NDArray[np.float64]:
    """Read buckets.npy, the table from which confidence intervals are bootstrapped.

    The held-out lines are hashed into buckets. Each row holds one bucket's totals, such as its
    number of tokens.
    """
    try:
        with path.open("rb") as file:
            buckets: NDArray[np.float64] = np.lib.format.read_array(file)
    except (FileNotFoundError, ValueError, SyntaxError, TokenError, MemoryError) as error:
        raise damaged(path) from error
    if buckets.ndim != 2 or buckets.dtype != np.float64 or not buckets.size:
        raise damaged(path)
    return buckets


def write_resources(path: Path, resources: Resources) -> None:
    write_record(path, resources.figures)


def read_resources(path: Path) -> Resources:
    return read_record(path, Resources)
