"""Keep out of an extension the entries that its text holds only once, such as API keys.

The rule is that of `training/learnable.py`. In addition, a text that is a list of words declares
each of them, since such a list names every word just once.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from toksweep.training.extension.word_list import listed_words
from toksweep.units import UnitSyntax, unit_counts
from toksweep.units.one_offs import LONGEST_SHORT, occurring


@dataclass(frozen=True)
class Recurrence:
    """Finds candidate entries that occur only once in the text, and so must not be learned."""

    passages: Counter[str]  # the normalized text that entries are learned from
    lines: Sequence[str]
    units: UnitSyntax | None  # None if the units are characters
    declared: Sequence[str]
    normalized: Callable[[str], str]

    def occurring_once(self, texts: set[str]) -> set[str]:
        """The `texts` that occur at most once and are not part of a short or declared string."""
        texts = texts - {""}
        twice = (text for text, count in self.passages.items() for _ in range(min(count, 2)))
        if once := texts - occurring(texts, twice, at_least=2):
            once -= occurring(once, self._allowed, at_least=1)
        return once

    @cached_property
    def _allowed(self) -> list[str]:
        lines = {line.strip() for line in self.lines} - {""}
        strings = lines.union(*map(str.split, lines))
        if self.units and not self.units.spaced:
            strings.update(unit_counts(map(self.units.mark, lines)))
        short = [string for string in strings if len(string) <= LONGEST_SHORT]
        return list(map(self.normalized, [*short, *listed_words(self.lines), *self.declared]))
