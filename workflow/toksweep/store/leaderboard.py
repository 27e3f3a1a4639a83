"""leaderboard.csv: one row for each variant."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from toksweep.config.baselines import BASELINE
from toksweep.config.objectives import OBJECTIVES
from toksweep.errors import InputError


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


IDENTITY_COLUMNS = [f.name for f in fields(Row) if f.name not in ("figures", "pareto")]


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
