"""Build the tables that the terminal shows: the ranking, the groups and a comparison."""

from collections.abc import Iterable, Mapping, Sequence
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
from toksweep.report.columns import GROUP_PARITY, MEANINGS, about_variants, label
from toksweep.report.groups import by_group
from toksweep.selection.choose import Ranking, ranked
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.verdict.terms import Terms
from toksweep.wording import counted, figure, percent

_TOP = 8
_GROUPS = 12
_COMPARED = {
    **{"vocab_size": "size", "tokens": "tokens", "bytes_per_token": "bytes/token"},
    **{"fertility": "tokens/unit", "split_rate": "cut", "coverage": "coverage"},
    **{"roundtrip": "roundtrip", "parity": "parity", "boundary_f1": "F1"},
}
_LEAST_NEEDED = ("bytes_per_token", "vocab_size", "fertility", "coverage", "split_rate")
_MARKS = {
    "*": "the winner; of variants that nearly tie, the one with the least compute wins",
    "x": "ruled out by a constraint in select.require. By default, a winner must lose no text "
    "and, unless the corpus is ordinary text, cut no known unit",
    "=": "gives each unit one token, which the atomic strategy does more safely",
    "!": "lossy: some lines do not decode back to the same text",
}
_SHARES = ("known_split_rate", "retention")  # The ranking shows these as percentages.


@dataclass(frozen=True)
class Titled:
    """A table with its title and legend."""

    title: str
    table: Table
    legend: Mapping[str, str]  # The meaning of each heading and mark.


def ranking_table(rows: Sequence[Row], ranking: Ranking, config: Config) -> Titled | None:
    """Build the ranking: the top variants, the winner, each strategy's best, and the baselines."""
    objective, winner = ranking.select.objective, ranking.winner
    scored = [row for row in ranked(rows, objective) if row.has(objective)]
    if not scored:
        return None
    headings = _headings(scored[0], objective, config)

    def cell(row: Row, column: str) -> str:
        if column == PREDICTED_LOSS:
            gap = row[column] / ((winner or scored[0])[column] or 1) - 1
            return f"{gap:+.1%}" if gap else "0%"
        if column == COMPUTE:
            return f"{row[column]:.2f}x"
        return percent(row[column]) if column in _SHARES else _cell(row[column])

    distinct = _without_repeats(scored, winner)
    picked = [*distinct[:_TOP], winner, *{row.strategy: row for row in reversed(distinct)}.values()]
    shown = {n: row for n, row in enumerate(scored, 1) if row in picked or row.is_baseline}
    marks = {place: _marks(row, ranking) for place, row in shown.items()}
    # A heading such as bits/byte takes two lines, so that the table fits in 80 columns.
    table = _table(["#", "variant"], (text.replace("/", "/\n") for text in headings.values()), 6)
    table.columns[0].justify = "right"
    for place, row in shown.items():
        cells = [f"{marks[place]}{place}", row.variant, *(cell(row, c) for c in headings)]
        table.add_row(*map(_text, cells), style="bold green" if row == winner else None)

    against = "the winner's" if winner else "the first row's"
    meanings = MEANINGS | {
        PREDICTED_LOSS: "the loss that toksweep predicts for your model from the bits and the "
        f"compute, in percent above or below {against}"
    }
    if config.units.kind == "text":
        meanings[PREDICTED_LOSS] += (
            ". For a large model, the bits decide between strategies and the compute between sizes"
        )
    legend = {mark: said for mark, said in _MARKS.items() if mark in "".join(marks.values())}
    if winner == scored[0]:
        legend["*"] = "the winner"
    legend |= about_variants(row.strategy for row in shown.values())
    legend |= {heading: meanings[c] for c, heading in headings.items() if c in meanings}
    order = label(PREDICTED_LOSS if PREDICTED_LOSS in headings else objective)
    title = f"{_shown(len(shown), len(scored))}, ranked by {order} on the validation split:"
    return Titled(title, table, legend)


def _headings(row: Row, objective: str, config: Config) -> dict[str, str]:
    """The ranking's columns and their headings, for a sweep whose rows are like this one."""
    terms = Terms.of(config, row)
    if row.has("added"):  # An extension. Bits predict only how a model trained from scratch does.
        headings = {"added": "added", "rare_entries": "rare", "fertility": "tokens/unit"}
        headings |= {"retention": "retention"} if row.has("retention") else {}
        headings[EFFECTIVE_FERTILITY] = "effective"
    elif config.units.kind == "text":
        headings = {"vocab_size": "size", terms.bits: "bits/byte", terms.length: "bytes/token"}
    else:
        bits = objective if objective == "bits_per_unit" else terms.bits
        headings = {"vocab_size": "size", bits: "bits/unit", "fertility": "tokens/unit"}
        headings["known_split_rate"] = "cut"
    if row.has(COMPUTE):
        headings[COMPUTE] = "compute"
    if row.has("parity"):
        headings["parity"] = "parity"
    headings.setdefault(objective, objective)
    if objective in MODEL_OBJECTIVES and row.has(PREDICTED_LOSS):
        headings[PREDICTED_LOSS] = "loss"
    return headings


def _marks(row: Row, ranking: Ranking) -> str:
    applies = {
        "*": row == ranking.winner,
        "x": not row.is_baseline and row not in ranking.qualified,
        "=": ranking.is_passed_over(row),
        "!": row.is_lossy,
    }
    return "".join(mark for mark in applies if applies[mark])


def group_table(results: Results, variant: str | None) -> Titled | None:
    """The winner's figures for each group, and the fertility of each baseline."""
    if not (found := by_group(results, variant)):
        return None
    baselines = [row.variant for row in found.compared if row.is_baseline]
    table = _table(["group"], ["tokens/unit", "parity", "coverage", *baselines])
    for group, cells in list(found.groups.items())[:_GROUPS]:
        own = cells[0].figures
        texts = [group, _cell(own["fertility"]), _cell(own["parity"]), percent(own["coverage"])]
        texts += [_cell(cell.figures["fertility"]) for cell in cells if cell.variant in baselines]
        table.add_row(*map(_text, texts))
    title = "The winner in each group, worst served first"
    if len(found.groups) > _GROUPS:
        title += f" ({_GROUPS} of {len(found.groups)} groups; groups.csv has them all)"
    legend = {"parity": GROUP_PARITY, "coverage": MEANINGS["coverage"]}
    if results.config.corpus.keep_together is not None:
        legend["parity"] += " for the same content"
    if baselines:
        legend["baselines"] = "each baseline's tokens for each unit"
    return Titled(f"{title}:", table, legend)


def comparison_table(rows: Sequence[Row], best: str, width: int) -> Titled:
    """The table of `toksweep compare`, with as many of the figures as fit the width."""
    headings = {column: heading for column, heading in _COMPARED.items() if rows[0].has(column)}
    least_needed = [column for column in _LEAST_NEEDED if column in headings]
    while True:
        table = _table(["tokenizer"], headings.values())
        for row in rows:
            cells = [row.variant, *(_short_cell(row[column]) for column in headings)]
            table.add_row(*map(_text, cells), style="bold green" if row.variant == best else None)
        if not least_needed or Console(width=1000).measure(table).maximum <= width:
            return Titled("", table, {heading: MEANINGS[c] for c, heading in headings.items()})
        del headings[least_needed.pop(0)]


def _without_repeats(rows: Sequence[Row], winner: Row | None) -> list[Row]:
    """Keep one row of each set of identical tokenizers.

    Once a trainer has run out of tokens to learn, every larger size gives the same tokenizer.
    """

    def tokenizer(row: Row) -> tuple[object, ...]:
        return row.family, row.vocab_size, row["fertility"], row["bits_per_unit"]

    kept = {tokenizer(row): row for row in (*reversed(rows), *(r for r in rows if r == winner))}
    return [row for row in rows if kept[tokenizer(row)] is row]


def _shown(count: int, total: int) -> str:
    if count == total == 1:
        return "The only variant"
    return f"{'All' if count == total else f'{count} of'} {counted(total, 'variant')}"


def _table(names: Iterable[str], numbers: Iterable[str], min_width: int = 7) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold", collapse_padding=True)
    for heading in names:
        table.add_column(_text(heading))
    for heading in numbers:
        lines = Text("\n").join(map(_text, heading.split("\n")))
        table.add_column(lines, justify="right", min_width=min_width)
    return table


def _text(cell: str) -> Text:
    return Text(printable(cell))


def _cell(value: float) -> str:
    """Format a figure with three decimals, or more if it would otherwise read as exactly 0 or 1."""
    rounded = f"{value:.3f}"
    return figure(value) if value == int(value) or rounded in ("0.000", "1.000") else rounded


def _short_cell(value: float) -> str:
    """Format a number for a table. Values very near 0 or 1 become `<0.001` or `>0.999`."""
    if 0 < value < 0.0005:
        return "<0.001"
    return ">0.999" if 0.9995 <= value < 1 else _cell(value)
