"""The table of all variants: gathered from their files, and stored as CSV."""

import csv
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from toksweep.baselines import BASELINE
from toksweep.errors import InputError
from toksweep.files import read_record, writing
from toksweep.layout import Layout
from toksweep.metrics import INTERVALS, LM_BITS, METRICS, OBJECTIVES
from toksweep.metrics.bootstrap import Bootstrap, interval

INTERVAL_COLUMNS = [f"{name}_{end}" for name in INTERVALS for end in ("low", "high")]
LM_COLUMNS = [LM_BITS, f"{LM_BITS}_sd", "lm_parameters", "lm_seconds"]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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


def gather(
    layout: Layout, names: Sequence[str], seed: int, finalists: Sequence[str] = ()
) -> list[Row]:
    rows, bootstrap = [], None
    for name in names:
        files = layout.variant(name)
        record = read_record(files.metrics)
        figures = {metric: record[metric] for metric in METRICS if metric in record}
        if figures:
            groups = np.load(files.groups)
            bootstrap = bootstrap or Bootstrap(len(groups), seed)
            for metric, values in bootstrap.resampled(groups).items():
                figures[f"{metric}_low"], figures[f"{metric}_high"] = interval(values)
        if name in finalists:
            figures |= _lm_figures(read_record(files.language_model))
        rows.append(Row(**{c: record[c] for c in IDENTITY_COLUMNS if c in record}, figures=figures))
    front = pareto_front(rows)
    return [replace(row, pareto=row.variant in front) for row in rows]


def pareto_front(rows: Sequence[Row]) -> set[str]:
    """The trained variants that no other matches in size, fertility and bits, and beats in one."""
    points = {
        row.variant: (row["vocab_size"], row["fertility"], row["bits_per_unit"])
        for row in rows
        if row.status == "ok" and not row.is_baseline
    }
    return {
        name
        for name, point in points.items()
        if not any(
            other != point and all(a <= b for a, b in zip(other, point, strict=True))
            for other in points.values()
        )
    }


def ranked(rows: Sequence[Row], objective: str) -> list[Row]:
    """Best first; the rows that have no such figure come last."""
    scored = [row for row in rows if row.has(objective)]
    scored.sort(key=lambda row: (row.loss(objective), row.vocab_size, row.variant))
    rest = [row for row in rows if not row.has(objective)]
    return scored + sorted(
        rest, key=lambda r: (r.status != "ok", r.figures.get("bits_per_unit", 0))
    )


def write_leaderboard(path: Path, rows: Sequence[Row]) -> None:
    lm_columns = LM_COLUMNS if any(LM_BITS in row.figures for row in rows) else []
    with writing(path) as file:
        columns = [*IDENTITY_COLUMNS, *METRICS, *INTERVAL_COLUMNS, "pareto", *lm_columns]
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            identity = {column: _inert(getattr(row, column)) for column in IDENTITY_COLUMNS}
            writer.writerow({**identity, **row.figures, "pareto": row.pareto})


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


def _inert(value: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _lm_figures(record: dict[str, Any]) -> dict[str, float]:
    bits = [run["bits_per_unit"] for run in record["runs"]]
    values = (
        statistics.mean(bits),
        statistics.stdev(bits),
        record["parameters"],
        record["seconds"],
    )
    return dict(zip(LM_COLUMNS, values, strict=True))
