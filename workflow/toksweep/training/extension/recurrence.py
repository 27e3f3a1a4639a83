"""Avoid adding tokens for strings that occur only once in the text, such as API keys.

As in `training/learnable.py`, short words, short lines and declared units are exempt. So are the
words of a word list, because such a list names each word only once.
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
        """Those of `texts` that occur at most once in the training text, and are not exempt.

        A text is exempt if it is part of a short word, line or unit, or of a word or unit that the
        user listed.
        """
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
