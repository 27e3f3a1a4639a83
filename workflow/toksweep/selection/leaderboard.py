"""Build leaderboard.csv and groups.csv from each variant's stored measurements."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from toksweep.config.objectives import (
    BOUNDARY_METRICS,
    COMPUTE,
    EXTENSION_METRICS,
    LM_BITS,
    NGRAM_BITS,
    NGRAM_BITS_PER_BYTE,
    PREDICTED_LOSS,
)
from toksweep.config.schema import Config
from toksweep.measuring.family import blank_result
from toksweep.measuring.metrics.bootstrap import Bootstrap, intervals
from toksweep.measuring.metrics.definitions import INTERVALS, METRICS, TRAINING_METRICS
from toksweep.measuring.metrics.for_model import PERCENTILES, figures_for
from toksweep.selection.choose import pareto_front
from toksweep.selection.differences import buckets_of
from toksweep.selection.prediction import scale_of, with_predictions
from toksweep.store.files import damaged
from toksweep.store.jobs import Plan
from toksweep.store.language_models import LM_COLUMNS, lm_figures
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import IDENTITY_COLUMNS, GroupRow, Row, write_table
from toksweep.store.variant import VariantResult, read_result
from toksweep.training.names import Variant

_ENDS = ("low", "high")
_FIRST_COLUMNS = [
    *IDENTITY_COLUMNS,
    *METRICS,
    *(f"{name}_{end}" for name in INTERVALS for end in _ENDS),
    "pareto",
]
# Each of these columns is written only if some row has a value in it.
_FURTHER_FIGURES = [
    *LM_COLUMNS,
    *(NGRAM_BITS, f"{NGRAM_BITS}_low", f"{NGRAM_BITS}_high", NGRAM_BITS_PER_BYTE, "ngram_order"),
    *TRAINING_METRICS,
    *(f"length_p{percentile}" for percentile in PERCENTILES),
    *("overflow_rate", "embedding_share", "parity", "worst_coverage"),
    *BOUNDARY_METRICS,
    *(*EXTENSION_METRICS, "retention", "unlimited_fertility", "unwidened_fertility"),
    "lost_bytes_per_unit",
    COMPUTE,
    *(f"{name}_{end}" for name in (NGRAM_BITS_PER_BYTE, "bytes_per_token") for end in _ENDS),
    PREDICTED_LOSS,
]


def gather(
    layout: Layout, names: Sequence[str], config: Config, finalists: Sequence[str] = ()
) -> list[Row]:
    """Build the leaderboard rows of the named variants from their stored measurements.

    Some figures depend on `config.model`. `finalists` names the variants that small language models
    were trained on, and their rows also get the results of those models.
    """
    rows, bootstrap = [], None
    for name in names:
        result = _result(layout, name)
        if not result.measured:
            rows.append(Row.of(result, {}))
            continue
        figures = figures_for(result.measured, config, layout.corpus.summary)
        buckets = buckets_of(
            Row.of(result, figures), layout, bootstrap.buckets if bootstrap else None
        )
        bootstrap = bootstrap or Bootstrap(len(buckets), config.seed)
        resampled = bootstrap.resampled(buckets, figures.get("ngram_order"))
        for metric, ends in zip(resampled, intervals(*resampled.values()), strict=True):
            figures[f"{metric}_low"], figures[f"{metric}_high"] = ends
        if name in finalists:
            figures |= lm_figures(layout.variant(name).language_model)
        rows.append(Row.of(result, figures))
    return with_model_figures(rows, layout, config)


def with_model_figures(rows: Sequence[Row], layout: Layout, config: Config) -> list[Row]:
    """Add the columns that compare variants with each other: compute, loss and the Pareto front."""
    if not config.extend.base:  # A pretrained model's shape cannot be guessed from the corpus.
        rows = with_predictions(rows, config, scale_of(config, layout.corpus.summary))
    front = {row.variant for row in pareto_front(rows, config.select)}
    return [replace(row, pareto=row.variant in front) for row in rows]


def for_budget(rows: Sequence[Row], layout: Layout, config: Config) -> list[Row]:
    """Return the leaderboard rows, recomputed for the model size and budget in `config.model`."""
    measured = [row.variant for row in rows if row.status == "ok"]
    confirmed = [row.variant for row in rows if row.has(LM_BITS)]
    again = {row.variant: row for row in gather(layout, measured, config, confirmed)}
    return [again.get(row.variant, row) for row in rows]


def group_rows(layout: Layout, rows: Sequence[Row], config: Config) -> list[GroupRow]:
    """Build the rows of groups.csv: each variant's metrics on each group, such as a language."""
    summary, found = layout.corpus.summary, []
    for row in rows if summary.groups else ():
        if row.status == "ok" and (measured := _result(layout, row.variant).measured):
            for group, scores in measured.groups.items():
                figures = figures_for(measured, config, summary, group)
                sizes = {"lines": scores.lines, "units": scores.units}
                found.append(GroupRow(row.variant, group, sizes | figures))
    return found


def write_leaderboard(path: Path, rows: Sequence[Row]) -> None:
    write_table(path, [*_FIRST_COLUMNS, *_further_figures(rows), "derived", "balance"], rows)


def write_groups(layout: Layout, rows: Sequence[Row], config: Config) -> None:
    """Write groups.csv, or remove it if the sweep has no groups."""
    if found := group_rows(layout, rows, config):
        columns = ["variant", "group", "lines", "units", *METRICS, *_further_figures(found)]
        write_table(layout.groups, columns, found)
    else:
        layout.groups.unlink(missing_ok=True)


def _further_figures(rows: Sequence[Row | GroupRow]) -> list[str]:
    return [name for name in _FURTHER_FIGURES if any(name in row.figures for row in rows)]


def _result(layout: Layout, name: str) -> VariantResult:
    path = layout.variant(name).metrics
    result = read_result(path)
    if result.measured and not METRICS.keys() <= result.measured.figures.keys():
        raise damaged(path)
    return result


def dropped_rows(plan: Plan, trained: Container[str]) -> list[Row]:
    """Build a leaderboard row for each variant that was left untrained as unlikely to win."""
    return [
        Row.of(replace(blank_result(Variant.named(name)), status="dropped", reason=reason), {})
        for name, reason in plan.dropped.items()
        if name not in trained
    ]
