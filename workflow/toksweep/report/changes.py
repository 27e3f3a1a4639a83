"""Figures before and after a change, as lines for the terminal."""

from collections.abc import Mapping

from toksweep.report.terminal import say
from toksweep.wording import percent


def print_changes(figures: Mapping[str, tuple[int, int]]) -> None:
    """Print each figure's old and new value, such as `Entries  250,002 -> 17,500  -93%`."""
    label_width = max(map(len, figures))
    old_width, new_width = (len(f"{max(side):,}") for side in zip(*figures.values(), strict=True))
    for label, (old, new) in figures.items():
        line = f"{label:{label_width}}  {old:{old_width},} -> {new:{new_width},}"
        if old and new != old:
            line += f"  {'+' if new > old else '-'}{percent(abs(new / old - 1))}"
        say(line)
