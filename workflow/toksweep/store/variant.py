"""What is stored for each variant, beside its tokenizer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from toksweep.config.convert import adapter, plain
from toksweep.config.objectives import OBJECTIVES
from toksweep.store.files import damaged, read_record, write_record


@dataclass(frozen=True)
class Measured:
    """What a tokenizer did to the validation split."""

    vocab_size: int
    figures: Mapping[str, float]
    lost_bits_per_unit: float  # the part of every kind of bits that pays for lost text
    most_cut: Sequence[tuple[str, int]]  # units, and how often each was cut


@dataclass(frozen=True)
class VariantResult:
    """metrics.json. A variant has been measured if, and only if, its status is `ok`."""

    variant: str
    strategy: str
    algorithm: str = ""
    library: str = ""
    requested_size: int | None = None
    status: str = "ok"  # or skipped, failed or dropped
    reason: str = ""
    derived: bool = False  # pruned from a larger size, and not trained at its own
    balance: float | None = None
    measured: Measured | None = None


@dataclass(frozen=True)
class Resources:
    """resources.json. A baseline has no figures for training."""

    train_seconds: float | None = None
    train_cpu_seconds: float | None = None
    peak_memory_mb: float | None = None
    measure_seconds: float | None = None
    encode_cpu_seconds: float | None = None

    @property
    def figures(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}


def write_result(path: Path, result: VariantResult) -> None:
    """The file is flat, so that a metric is found under its own name."""
    record = plain(result)
    measured = record.pop("measured") or {}
    write_record(path, record | measured.pop("figures", {}) | measured)


def read_result(path: Path) -> VariantResult:
    record = read_record(path)
    if record.get("status") == "ok":
        measured = {f.name: record.pop(f.name) for f in fields(Measured) if f.name in record}
        measured["figures"] = {name: record.pop(name) for name in OBJECTIVES if name in record}
        record["measured"] = measured
    try:
        result: VariantResult = adapter(VariantResult).validate_python(record)
    except ValueError as error:
        raise damaged(path) from error
    return result


def write_resources(path: Path, resources: Resources) -> None:
    write_record(path, resources.figures)


def read_resources(path: Path) -> Resources:
    return read_record(path, Resources)
