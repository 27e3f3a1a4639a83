"""The axes of the report's charts: which values they span, and where a value falls."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from toksweep.wording import figure

_INSET = 12  # The pixels between the frame and the outermost ticks.


@dataclass(frozen=True)
class Axis:
    """One axis of a chart, which maps values to pixels."""

    title: str
    start: float  # The pixel of the frame's edge on the side of the low values.
    end: float  # The pixel of the opposite edge.
    least: float
    most: float
    ticks: list[float]
    logarithmic: bool

    @classmethod
    def spanning(cls, title: str, start: float, end: float, values: Sequence[float]) -> "Axis":
        """Build an axis with round ticks that covers all the values."""
        # On a linear scale, the worst variants would flatten the differences among the best.
        logarithmic = 0 < 3 * min(values) < max(values)
        ticks = (_round_ratios if logarithmic else _round_steps)(min(values), max(values))
        return cls(title, start, end, ticks[0], ticks[-1], ticks, logarithmic)

    @classmethod
    def of_sizes(cls, title: str, start: float, end: float, sizes: Sequence[float]) -> "Axis":
        """Build a logarithmic axis of vocabulary sizes, with ticks at powers of two."""
        least, most = min(sizes) / 1.05, max(sizes) * 1.05
        powers = [2.0**power for power in range(32) if least <= 2**power <= most]
        ticks = powers[:: len(powers) // 7 + 1] if powers[1:] else sorted({min(sizes), max(sizes)})
        return cls(title, start, end, least, most, ticks, logarithmic=True)

    def holds(self, value: float) -> bool:
        return self.least - 1e-9 <= value <= self.most + 1e-9

    def place(self, value: float) -> float:
        """Return a value's pixel. A value outside the axis is placed on the frame's edge."""
        if not self.holds(value):
            return self.start if value < self.least else self.end
        if self.logarithmic:
            share = math.log(value / self.least) / math.log(self.most / self.least)
        else:
            share = (value - self.least) / (self.most - self.least)
        inset = math.copysign(_INSET, self.end - self.start)
        return round(self.start + inset + share * (self.end - self.start - 2 * inset), 1)

    def beyond(self, value: float, arrows: str) -> str:
        """Return a label such as ` → 3` for a value outside the axis, or else an empty string.

        `arrows` holds the arrow for a value that is too low, then the arrow for one that is too
        high.
        """
        return "" if self.holds(value) else f" {arrows[value > self.most]} {figure(value)}"

    @property
    def labelled_ticks(self) -> list[tuple[float, str]]:
        return [(self.place(tick), f"{tick:,.7g}") for tick in self.ticks]


def with_nearby(values: Sequence[float], others: Iterable[float]) -> list[float]:
    """Return `values`, plus any of `others` that are close enough to share an axis with them.

    `others` are the values of baseline tokenizers. The axis extends further down than up to include
    them, because lower is better, and a baseline that beats the variants is worth showing.
    """
    least, most = min(values), max(values)
    floor, ceiling = max(least - 1.5 * (most - least), least / 2), most + (most - least) / 2
    return [*values, *(value for value in others if floor <= value <= ceiling)]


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
