"""The tables in the terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table
from rich.text import Text

from toksweep.config.objectives import (
    COMPUTE,
    EFFECTIVE_FERTILITY,
    MODEL_OBJECTIVES,
    PREDICTED_LOSS,
)
from toksweep.config.schema import Config
from toksweep.errors import printable
from toksweep.report.columns import MEANINGS
from toksweep.report.groups import by_group
from toksweep.selection.choose import Ranking, ranked
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.verdict.terms import Terms
from toksweep.wording import counted, figure

_TOP = 8
_GROUPS = 12
_COMPARED = {
    **{"vocab_size": "size", "tokens": "tokens", "bytes_per_token": "bytes/token"},
    **{"fertility": "fertility", "split_rate": "cut", "coverage": "coverage"},
    **{"roundtrip": "roundtrip", "parity": "parity", "boundary_f1": "F1"},
}
_LEAST_NEEDED = ("bytes_per_token", "vocab_size", "fertility", "coverage", "split_rate")


@dataclass(frozen=True)
class Titled:
    title: str
    table: Table
    legend: str = ""


def ranking_table(rows: Sequence[Row], ranking: Ranking, config: Config) -> Titled | None:
    """The top rows, and below them the winner, the other strategies' best and the baselines."""
    objective, winner = ranking.select.objective, ranking.winner
    scored = [row for row in ranked(rows, objective) if row.has(objective)]
    if not scored:
        return None
    terms = Terms.of(config, scored[0])
    if config.units.kind == "text":
        headings = {"vocab_size": "size", terms.bits: "bits/byte", terms.length: "bytes/token"}
    else:
        bits = objective if objective == "bits_per_unit" else terms.bits
        headings = {"vocab_size": "size", bits: "bits", "fertility": "fertility"}
        headings["known_split_rate"] = "known cut"
    if scored[0].has(COMPUTE):
        headings[COMPUTE] = "compute"
    if scored[0].has("added"):  # Bits from scratch say nothing of a pretrained model.
        headings = {"added": "added", "rare_entries": "rare", "fertility": "fertility"}
        headings |= {"retention": "retention"} if scored[0].has("retention") else {}
        headings[EFFECTIVE_FERTILITY] = "effective"
    if scored[0].has("parity"):
        headings["parity"] = "parity"
    headings.setdefault(objective, objective)
    is_predicted = objective in MODEL_OBJECTIVES and scored[0].has(PREDICTED_LOSS)
    if is_predicted:
        headings[PREDICTED_LOSS] = "loss"

    def cell(row: Row, column: str) -> str:
        if column == PREDICTED_LOSS:
            return f"{row[column] / ((winner or scored[0])[column] or 1) - 1:+.1%}"
        return _cell(row[column])

    table = _table(["#", "variant"], headings.values())
    table.columns[0].justify = "right"
    table.add_column("")
    distinct = _without_repeats(scored, winner)
    shown = [*distinct[:_TOP], winner, *{row.strategy: row for row in reversed(distinct)}.values()]
    for place, row in enumerate(scored, 1):
        if row in shown or row.is_baseline:
            marks = {"winner": row == winner, "lossy": row.is_lossy}
            note = ", ".join(mark for mark, applies in marks.items() if applies)
            is_out = not row.is_baseline and row not in ranking.qualified
            passed_over = "like atomic" if ranking.is_passed_over(row) else ""
            note = note or ("ruled out" if is_out else passed_over)
            cells = [str(place), row.variant, *(cell(row, column) for column in headings), note]
            table.add_row(*map(_text, cells), style="bold green" if row == winner else None)
    meanings = MEANINGS | {PREDICTED_LOSS: "the predicted loss, against the winner's"}
    legend = "; ".join(f"{headings[c]}: {meanings[c]}" for c in headings if c in meanings)
    order = "predicted loss" if is_predicted else objective
    return Titled(
        f"{_shown(table.row_count, len(scored))} by {order}, on validation:", table, legend
    )


def group_table(results: Results, variant: str | None) -> Titled | None:
    """The winner's figures for each group, and the fertility of each baseline."""
    if not (found := by_group(results, variant)):
        return None
    baselines = [row.variant for row in found.compared if row.is_baseline]
    columns = ("fertility", "parity", "coverage")
    table = _table(["group"], [*columns, *baselines])
    for group, cells in list(found.groups.items())[:_GROUPS]:
        values = [cells[0].figures[column] for column in columns]
        values += [cell.figures["fertility"] for cell in cells if cell.variant in baselines]
        table.add_row(*map(_text, [group, *map(_cell, values)]))
    title = "The winner by group, worst served first"
    if len(found.groups) > _GROUPS:
        title += f" ({_GROUPS} of {len(found.groups)}; groups.csv has all)"
    return Titled(title + (", and each baseline's fertility:" if baselines else ":"), table)


def comparison_table(rows: Sequence[Row], best: str, width: int) -> Table:
    """The table of `toksweep compare`, with as many of the figures as fit the width."""
    headings = {column: heading for column, heading in _COMPARED.items() if rows[0].has(column)}
    least_needed = [column for column in _LEAST_NEEDED if column in headings]
    while True:
        table = _table(["tokenizer"], headings.values())
        for row in rows:
            cells = [row.variant, *(_short_cell(row[column]) for column in headings)]
            table.add_row(*map(_text, cells), style="bold green" if row.variant == best else None)
        if not least_needed or Console(width=1000).measure(table).maximum <= width:
            return table
        del headings[least_needed.pop(0)]


def _without_repeats(rows: Sequence[Row], winner: Row | None) -> list[Row]:
    """A family that has nothing left to learn gives the same tokenizer at every larger size."""

    def tokenizer(row: Row) -> tuple[object, ...]:
        return row.family, row.vocab_size, row["fertility"], row["bits_per_unit"]

    kept = {tokenizer(row): row for row in (*reversed(rows), *(r for r in rows if r == winner))}
    return [row for row in rows if kept[tokenizer(row)] is row]


def _shown(count: int, total: int) -> str:
    return f"{'All' if count == total else f'{count} of'} {counted(total, 'row')}"


def _table(names: Iterable[str], numbers: Iterable[str]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold", collapse_padding=True)
    for heading in names:
        table.add_column(_text(heading))
    for heading in numbers:
        table.add_column(_text(heading), justify="right", min_width=7)
    return table


def _text(cell: str) -> Text:
    return Text(printable(cell))


def _cell(value: float) -> str:
    """Three decimals, unless they would hide a small difference from 0 or 1."""
    rounded = f"{value:.3f}"
    return figure(value) if value == int(value) or rounded in ("0.000", "1.000") else rounded


def _short_cell(value: float) -> str:
    """As `_cell`, in six characters for any share."""
    if 0 < value < 0.0005:
        return "<0.001"
    return ">0.999" if 0.9995 <= value < 1 else _cell(value)
