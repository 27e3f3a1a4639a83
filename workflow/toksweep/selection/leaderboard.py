"""Gather the table of all variants from their files, rank it and write it."""

import csv
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from toksweep.config.objectives import LM_BITS
from toksweep.config.schema import Config
from toksweep.measure.bootstrap import Bootstrap, interval
from toksweep.measure.metrics import INTERVALS, METRICS
from toksweep.store.files import read_record, writing
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import IDENTITY_COLUMNS, Row
from toksweep.store.variant import read_result

INTERVAL_COLUMNS = [f"{name}_{end}" for name in INTERVALS for end in ("low", "high")]
LM_COLUMNS = [LM_BITS, f"{LM_BITS}_sd", "lm_parameters", "lm_seconds"]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def gather(
    layout: Layout, names: Sequence[str], config: Config | int, finalists: Sequence[str] = ()
) -> list[Row]:
    rows, bootstrap = [], None
    seed = config if isinstance(config, int) else config.seed
    for name in names:
        files = layout.variant(name)
        result = read_result(files.metrics)
        figures = dict(result.measured.figures) if result.measured else {}
        if figures:
            buckets = np.load(files.groups)
            bootstrap = bootstrap or Bootstrap(len(buckets), seed)
            for metric, values in bootstrap.resampled(buckets).items():
                figures[f"{metric}_low"], figures[f"{metric}_high"] = interval(values)
        if name in finalists:
            figures |= _lm_figures(read_record(files.language_model))
        rows.append(Row.of(result, figures))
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
