"""Recognize training text that is a word list, with one word on each line."""

import re
from collections.abc import Sequence

from toksweep.units.sensitive import sensitive_strings

# Letters, marks and digits, perhaps with hyphens, apostrophes or underscores.
_WORD = re.compile(r"[^\s!-&(-,./:-@\[-^`{-~]{1,45}")
_NEARLY_ALL = 0.9


def listed_words(lines: Sequence[str]) -> list[str]:
    """The distinct words, in order, if nearly every line is a single word. Otherwise []."""
    distinct = dict.fromkeys(filter(None, map(str.strip, lines)))
    words = [line for line in distinct if _WORD.fullmatch(line) and not sensitive_strings(line)]
    return words if len(words) >= _NEARLY_ALL * len(distinct) else []
