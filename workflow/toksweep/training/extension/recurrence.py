"""Keep out of an extension the entries that its text holds only once, such as API keys.

The rule is that of `training/learnable.py`. In addition, a text that is a list of words declares
each of them, since such a list names every word just once.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from toksweep.units import Language, unit_counts
from toksweep.units.one_offs import LONGEST_SHORT, occurring
from toksweep.units.sensitive import sensitive_strings

# Letters, marks and digits, perhaps with hyphens, apostrophes or underscores.
_LISTED_WORD = re.compile(r"[^\s!-&(-,./:-@\[-^`{-~]{1,45}")
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Recurrence:
    passages: Counter[str]  # the normalized text that entries are learned from
    lines: Sequence[str]
    units: Language | None  # None if the units are characters
    declared: Sequence[str]
    normalized: Callable[[str], str]

    def occurring_once(self, texts: set[str]) -> set[str]:
        """Those that neither recur, nor are part of a short or declared word or unit."""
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
        words = [line for line in lines if _is_listed_word(line)]
        listed = words if len(words) >= _NEARLY_ALL * len(lines) else []
        return list(map(self.normalized, [*short, *listed, *self.declared]))


def _is_listed_word(line: str) -> bool:
    return bool(_LISTED_WORD.fullmatch(line)) and not sensitive_strings(line)
