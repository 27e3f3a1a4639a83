"""Place a chart's labels so that they cover as few points and other labels as possible."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toksweep.report.axes import Axis

LETTER, _LINE = 6.6, 14  # The width of a letter and the height of a line, in pixels.
_GAP = 11  # The pixels between a label and any point, enough for the winner's ring.

Pixel = tuple[float, float]


@dataclass(frozen=True)
class Label:
    text: str
    x: float  # With y, the middle of the label's left edge.
    y: float
    point: Pixel

    @property
    def right(self) -> float:
        return self.x + LETTER * len(self.text)

    @property
    def leader_start(self) -> Pixel:
        """The pixel on the label at which the line to the label's point starts."""
        x, y = self.point
        return round(min(max(x, self.x), self.right), 1), min(max(y, self.y - 6), self.y + 6)

    def covers(self, pixel: Pixel) -> bool:
        return self.x - _GAP < pixel[0] < self.right + _GAP and abs(pixel[1] - self.y) < _LINE

    def overlaps(self, other: "Label") -> bool:
        return abs(self.y - other.y) < _LINE and self.x < other.right and other.x < self.right


def place_labels(
    named: Sequence[tuple[str, Pixel]], points: Sequence[Pixel], x: Axis, y: Axis
) -> list[Label]:
    """Place each label near its point. Avoiding other labels comes before avoiding points."""
    labels: list[Label] = []

    def covered(label: Label) -> tuple[int, int]:
        return sum(map(label.overlaps, labels)), sum(map(label.covers, points))

    for text, point in named:
        labels.append(min(_places(text, point, x, y), key=covered))
    return labels


def _places(text: str, point: Pixel, x: Axis, y: Axis) -> Iterator[Label]:
    """Yield the places inside the frame where a label could go, nearest to its point first.

    Above right and below left are tried first, because the chart's curve seldom passes there.
    """
    width = LETTER * len(text)
    right, left = min(point[0] + _GAP, x.end - width), max(point[0] - _GAP - width, x.start)
    for step in range(1, 12):
        above, below = point[1] - step * _LINE - 1, point[1] + step * _LINE + 1
        for start, height in ((right, above), (left, below), (right, below), (left, above)):
            if y.end <= height <= y.start - 4:
                yield Label(text, round(start, 1), round(height, 1), point)
