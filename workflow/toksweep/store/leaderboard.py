"""leaderboard.csv: one row for each variant."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toksweep.config.baselines import BASELINE
from toksweep.config.objectives import OBJECTIVES
from toksweep.errors import InputError
from toksweep.store.variant import VariantResult


@dataclass(frozen=True)
class Row:
    variant: str
    strategy: str
    algorithm: str = ""
    library: str = ""
    requested_size: int | None = None
    vocab_size: int | None = None
    status: str = "ok"
    reason: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
    pareto: bool = False
    derived: bool = False
    balance: float | None = None

    @classmethod
    def of(cls, result: VariantResult, figures: Mapping[str, float]) -> "Row":
        identity = {name: value for name, value in vars(result).items() if name != "measured"}
        size = result.measured.vocab_size if result.measured else None
        return cls(**identity, vocab_size=size, figures=figures)

    def __getitem__(self, column: str) -> float:
        return (self.vocab_size or 0) if column == "vocab_size" else self.figures[column]

    def has(self, column: str) -> bool:
        return self.status == "ok" and (column == "vocab_size" or column in self.figures)

    def loss(self, objective: str) -> float:
        """The objective, signed so that lower is better."""
        return self[objective] if OBJECTIVES[objective] else -self[objective]

    @property
    def is_baseline(self) -> bool:
        return self.strategy == BASELINE

    @property
    def is_lossy(self) -> bool:
        return self.has("roundtrip") and self["roundtrip"] < 1


IDENTITY_COLUMNS = [
    *("variant", "strategy", "algorithm", "library"),
    *("requested_size", "vocab_size", "status", "reason"),
]


@dataclass(frozen=True)
class GroupRow:
    variant: str
    group: str
    figures: Mapping[str, float]


def read_groups(path: Path) -> list[GroupRow]:
    """The rows of groups.csv. A sweep without groups has no such file."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [
            GroupRow(c.pop("variant"), c.pop("group"), {k: float(v) for k, v in c.items() if v})
            for c in csv.DictReader(file)
        ]


def read_leaderboard(path: Path) -> list[Row]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [_row(cells) for cells in csv.DictReader(file)]
    except (FileNotFoundError, ValueError, KeyError, TypeError, csv.Error):
        raise InputError(
            f"{path} is missing or damaged. Run the sweep again to restore it."
        ) from None


def _row(cells: dict[str, str]) -> Row:
    identity: dict[str, Any] = {column: cells.pop(column) for column in IDENTITY_COLUMNS}
    for size in ("requested_size", "vocab_size"):
        identity[size] = int(identity[size]) if identity[size] else None
    pareto = cells.pop("pareto").lower() == "true"
    return Row(**identity, figures={c: float(v) for c, v in cells.items() if v}, pareto=pareto)
