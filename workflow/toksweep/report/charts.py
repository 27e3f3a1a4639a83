"""The geometry of the report's charts, in which each variant is a point."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle

from toksweep.config.baselines import BASELINE
from toksweep.config.objectives import COMPUTE, PREDICTED_LOSS
from toksweep.report.axes import Axis, with_nearby
from toksweep.report.columns import label
from toksweep.report.labels import LETTER, Label, Pixel, place_labels
from toksweep.selection.choose import Ranking, breaches, pareto_front
from toksweep.store.leaderboard import Row
from toksweep.training.names import EXTEND, KMER
from toksweep.training.strategies import STRATEGIES
from toksweep.verdict.terms import Terms
from toksweep.wording import figure

# The chart of bits against length covers variants with up to this many times the fewest bits.
_CONTENDING = 1.1
_RELATIVE_LOSS = "relative_loss"


@dataclass(frozen=True)
class Look:
    """How one strategy is drawn. Shape and dash tell strategies apart without colour.

    The colours are from Okabe and Ito's palette for colour-blind readers.
    """

    colour: str
    dash: str
    shape: str


_LOOKS = (
    Look("#D55E00", "7 3", "M-4.5-4.5h9v9h-9z"),
    Look("#009E73", "2 3", "M0-6l5.5 10h-11z"),
    Look("#0072B2", "none", "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"),
    Look("#CC79A7", "9 3 2 3", "M0-6l6 6-6 6-6-6z"),
    Look("#B08000", "4 5", "M0 6l5.5-10h-11z"),
    Look("#56B4E9", "12 4", "M0-7l2 5h5l-4 3 2 6-5-4-5 4 2-6-4-3h5z"),
)


def looks_for(names: Iterable[str]) -> dict[str, Look]:
    return dict(zip(names, cycle(_LOOKS), strict=False))


LOOKS = {
    **looks_for({**STRATEGIES, KMER: None}),
    EXTEND: _LOOKS[2],
    BASELINE: Look("#555555", "none", "M-1.5-6h3v4.5h4.5v3h-4.5v4.5h-3v-4.5h-4.5v-3h4.5z"),
}


@dataclass(frozen=True)
class Point:
    strategy: str
    x: float
    y: float
    interval: tuple[float, float] | None
    tooltip: str
    filled: bool
    beyond: bool  # Whether the point lies outside the axes, and so is drawn on their edge.
    wins: bool


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    points: list[Point]  # The best come last, so that they are drawn on top.
    labels: list[Label]
    # The pixels of each line, by strategy. The line of best trade-offs has the key "".
    lines: Mapping[str, list[Pixel]] = field(default_factory=dict)
    band: tuple[float, float] | None = None  # The pixels between which the sizes are shaded.


def for_model(rows: Sequence[Row], ranking: Ranking, winner: Row) -> list[Chart]:
    """Chart predicted loss and compute against size. The sizes that tie for best are shaded."""
    loss = winner[PREDICTED_LOSS] or 1
    # Only ratios of the predicted loss mean much, so it is drawn as a multiple of the winner's.
    shown = [
        replace(row, figures={**row.figures, _RELATIVE_LOSS: row[PREDICTED_LOSS] / loss})
        for row in rows
    ]
    sizes = ranking.good_sizes
    charts = [against_size(shown, metric, ranking, 572) for metric in (_RELATIVE_LOSS, COMPUTE)]
    return [
        replace(chart, band=(chart.x.place(sizes[0]) - 10, chart.x.place(sizes[-1]) + 10))
        for chart in charts
    ]


def trade_off(rows: Sequence[Row], terms: Terms, ranking: Ranking, shortest: str | None) -> Chart:
    """Chart bits against sequence length, with a line through the best trade-offs."""
    bits, length = terms.bits, terms.length
    own = [row for row in rows if not row.is_baseline] or rows
    allowed = [row for row in own if not any(breaches(row, ranking.select))]
    best = pareto_front(rows, ranking.select) or list(rows)
    close = [row for row in own if row[bits] <= _CONTENDING * best[-1][bits]]
    shown = [*best, *close, *filter(None, [ranking.winner])]
    x_values, y_values = (_span(shown, rows, column) for column in (length, bits))
    x = Axis.spanning(terms.length_name, 56, 1168, x_values)
    y = Axis.spanning(bits, 340, 12, y_values)
    roles = {shortest: "shortest", ranking.winner and ranking.winner.variant: "winner"}
    names = {row.variant: row.variant for row in rows if row.strategy in (BASELINE, KMER)}
    names |= {r.variant: f"{roles[r.variant]}: {r.variant}" for r in rows if r.variant in roles}
    chart = _plot(rows, (length, bits), (x, y), ranking, allowed, names)
    return replace(chart, lines={"": [(x.place(r[length]), y.place(r[bits])) for r in best]})


def against_size(rows: Sequence[Row], metric: str, ranking: Ranking, width: int = 372) -> Chart:
    """Chart a metric against vocabulary size, with one line for each strategy.

    Each line shows only the algorithm and library that did best with that strategy. `rows` must be
    sorted best first.
    """
    size, title = "vocab_size", "entries in the vocabulary"
    if extensions := [row for row in rows if row.strategy == EXTEND]:
        rows, size, title = extensions, "added", "added entries"
    own = [row for row in rows if not row.is_baseline] or rows
    leaders = {row.strategy: row for row in reversed(own) if not row.is_baseline}
    if ranking.winner:
        leaders[ranking.winner.strategy] = ranking.winner
    families = {
        strategy: sorted(
            (row for row in rows if row.family == leader.family),
            key=lambda row: row["vocab_size"],
        )
        for strategy, leader in leaders.items()
    }
    led = [row for family in families.values() for row in family]
    ends = [end for row in led for end in _interval(row, metric)]
    x = Axis.of_sizes(title, 48, width, _span(own, rows, size))
    y = Axis.spanning(metric, 246, 12, _span(own, rows, metric) + ends)
    names = {row.variant: row.variant.removeprefix("baseline-") for row in rows if row.is_baseline}
    lines = {
        strategy: [(x.place(row[size]), y.place(row[metric])) for row in family]
        for strategy, family in families.items()
    }
    return replace(_plot(rows, (size, metric), (x, y), ranking, led, names), lines=lines)


def _interval(row: Row, metric: str) -> tuple[float, float]:
    """The ends of a figure's confidence interval. If it has none, both ends are the figure."""
    low, high = (row.figures.get(metric + end, row[metric]) for end in ("_low", "_high"))
    return low, high


def of_tokenizers(rows: Sequence[Row], best: Row) -> Chart:
    """Chart sequence length against vocabulary size, for the tokenizers of `toksweep compare`."""
    x = Axis.of_sizes("entries in the vocabulary", 56, 1168, [row["vocab_size"] for row in rows])
    y = Axis.spanning("fertility", 260, 12, [row["fertility"] for row in rows])
    points = [
        Point(
            row.strategy,
            x.place(row["vocab_size"]),
            y.place(row["fertility"]),
            interval=None,
            tooltip=f"{row.variant}: {figure(row['fertility'])} tokens per unit, "
            f"{figure(row['vocab_size'])} entries",
            filled=True,
            beyond=False,
            wins=row is best,
        )
        for row in rows
    ]
    pixels = [(point.x, point.y) for point in points]
    named = [(row.variant, pixel) for row, pixel in zip(rows, pixels, strict=True)]
    return Chart(x, y, points, place_labels(named, pixels, x, y))


def _span(shown: Sequence[Row], rows: Sequence[Row], column: str) -> list[float]:
    baselines = (row[column] for row in rows if row.is_baseline)
    return with_nearby([row[column] for row in shown], baselines)


def _plot(
    rows: Sequence[Row],
    columns: tuple[str, str],
    axes: tuple[Axis, Axis],
    ranking: Ranking,
    filled: Sequence[Row],
    names: Mapping[str, str],
) -> Chart:
    (across, up), (x, y) = columns, axes
    winner = ranking.winner and ranking.winner.variant
    points: list[Point] = []
    named: list[tuple[str, Pixel]] = []
    for row in rows:
        low, high = _interval(row, up)
        has_interval = across in ("vocab_size", "added") and row in filled and low < high
        ends = f" ({figure(low)} to {figure(high)})" if low < high else ""
        point = Point(
            row.strategy,
            x.place(row[across]),
            y.place(row[up]),
            interval=(y.place(low), y.place(high)) if has_interval else None,
            tooltip=f"{row.variant}: {label(up)} {figure(row[up])}{ends}, "
            f"{label(across)} {figure(row[across])}",
            filled=row in filled or row.is_baseline,
            beyond=not (x.holds(row[across]) and y.holds(row[up])),
            wins=row.variant == winner,
        )
        points.append(point)
        if name := names.get(row.variant):
            where = x.beyond(row[across], "←→") + y.beyond(row[up], "↓↑")
            room = int((x.end - x.start - 24) / LETTER) - len(where)
            text = (name if len(name) <= room else f"…{name[1 - room :]}") + where
            named.append((text, (point.x, point.y)))
    return Chart(x, y, points[::-1], place_labels(named, [(p.x, p.y) for p in points], x, y))
