"""The geometry of the report's charts: a metric against vocabulary size, by strategy."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from toksweep.selection.choose import figure
from toksweep.selection.leaderboard import ranked
from toksweep.store.leaderboard import Row
from toksweep.train.strategies import STRATEGIES

WIDTH, HEIGHT = 380, 290
LEFT, RIGHT, TOP, BOTTOM = 48, 364, 12, 246

# Shape and dash tell strategies apart without colour; the colours are Okabe and Ito's.
_LOOKS = (
    ("#D55E00", "7 3", "M-4.5-4.5h9v9h-9z"),
    ("#009E73", "2 3", "M0-6l5.5 10h-11z"),
    ("#0072B2", "none", "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0"),
    ("#CC79A7", "9 3 2 3", "M0-6l6 6-6 6-6-6z"),
    ("#B08000", "4 5", "M0 6l5.5-10h-11z"),
)
_BASELINE_LOOK = ("#666666", "none", "M-1.5-6h3v4.5h4.5v3h-4.5v4.5h-3v-4.5h-4.5v-3h4.5z")


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    label: str
    leads: bool  # whether the strategy's line goes through it
    wins: bool


@dataclass(frozen=True)
class Series:
    strategy: str
    colour: str
    dash: str
    shape: str
    points: list[Point]

    @property
    def line(self) -> str:
        return " ".join(f"{p.x},{p.y}" for p in sorted(self.points, key=lambda p: p.x) if p.leads)


@dataclass(frozen=True)
class Chart:
    title: str
    metric: str
    logarithmic: bool
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    series: list[Series]


def chart(
    title: str, metric: str, rows: Sequence[Row], objective: str, winner: str | None
) -> Chart:
    """Each strategy's line joins its best variant, by the objective, at each requested size."""
    rows = [row for row in ranked(rows, objective) if row.has(metric)]
    leaders = {(r.strategy, r.requested_size): r for r in reversed(rows) if not r.is_baseline}
    sizes = [math.log2(row["vocab_size"]) for row in rows]
    least, most = min(sizes) - 0.15, max(sizes) + 0.15
    lowest = min(row[f"{metric}_low"] for row in rows)
    highest = max(row[f"{metric}_high"] for row in rows)
    # On a linear scale, the worst variants would flatten the differences among the best.
    logarithmic = 0 < 3 * lowest < highest
    y_values = (_round_ratios if logarithmic else _round_steps)(lowest, highest)
    scale: Callable[[float], float] = math.log if logarithmic else float

    def x(size: float) -> float:
        return round(LEFT + (math.log2(size) - least) / (most - least) * (RIGHT - LEFT), 1)

    def y(value: float) -> float:
        share = (scale(value) - scale(y_values[0])) / (scale(y_values[-1]) - scale(y_values[0]))
        return round(BOTTOM - 6 - share * (BOTTOM - 6 - TOP), 1)

    def point(row: Row) -> Point:
        value, low, high = (row[metric + end] for end in ("", "_low", "_high"))
        label = (
            f"{row.variant}: {figure(value)} ({figure(low)} to {figure(high)}), "
            f"{row.vocab_size:,} entries"
        )
        leads = leaders.get((row.strategy, row.requested_size)) == row
        return Point(
            x(row["vocab_size"]), y(value), y(low), y(high), label, leads, row.variant == winner
        )

    drawn = rows[::-1]  # the best last, so on top
    looks = {name: _LOOKS[n % len(_LOOKS)] for n, name in enumerate(STRATEGIES)}
    series = [
        Series(
            name, *looks.get(name, _BASELINE_LOOK), [point(r) for r in drawn if r.strategy == name]
        )
        for name in sorted({row.strategy for row in rows})
    ]
    powers = [2**power for power in range(math.ceil(least), math.floor(most) + 1)]
    x_values = powers[:: len(powers) // 7 + 1] or [round(2 ** ((least + most) / 2))]
    x_ticks = [(x(size), f"{size:,}") for size in x_values]
    y_ticks = [(y(value), f"{value:.6g}") for value in y_values]
    return Chart(title, metric, logarithmic, x_ticks, y_ticks, series)


def _round_ratios(least: float, most: float) -> list[float]:
    """Round values that span the range on a logarithmic scale."""
    ratio = most / least
    digits = (1, 1.5, 2, 3, 5, 7) if ratio < 15 else (1, 2, 5) if ratio < 500 else (1,)
    decades = range(math.floor(math.log10(least)) - 1, math.ceil(math.log10(most)) + 2)
    values = [digit * 10.0**decade for decade in decades for digit in digits]
    return values[bisect_right(values, least) - 1 : bisect_left(values, most) + 1]


def _round_steps(least: float, most: float) -> list[float]:
    """About five round values that span the range."""
    span = most - least or abs(most) or 1.0
    magnitude = 10 ** math.floor(math.log10(span / 5))
    step = next(n * magnitude for n in (1, 2, 5, 10) if n * magnitude >= span / 5)
    first = math.floor(least / step)
    return [n * step for n in range(first, max(first + 1, math.ceil(most / step)) + 1)]
