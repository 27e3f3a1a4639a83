"""Recognize a text that is a list of words, one on each line. Each should become one token."""

import re
from collections.abc import Sequence

from toksweep.units.sensitive import sensitive_strings

# Letters, marks and digits, perhaps with hyphens, apostrophes or underscores.
_WORD = re.compile(r"[^\s!-&(-,./:-@\[-^`{-~]{1,45}")
_NEARLY_ALL = 0.9


def listed_words(lines: Sequence[str]) -> list[str]:
    """The distinct words in their order, or nothing if the text is no such list."""
    distinct = dict.fromkeys(filter(None, map(str.strip, lines)))
    words = [line for line in distinct if _WORD.fullmatch(line) and not sensitive_strings(line)]
    return words if len(words) >= _NEARLY_ALL * len(distinct) else []
