"""Find *one-offs*: long strings that a text holds only once, such as API keys.

People publish tokenizers and share reports, so a one-off must be in neither. Nothing is lost by
that, since a model cannot learn a token from one use. docs/privacy.md gives the rules.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import count

from ahocorasick_rs import AhoCorasick

# A string of up to this many characters is short. That covers rare units such as `Bb:sus4(b7)`.
LONGEST_SHORT = 12
_CHARACTERS_AT_ONCE = 20_000
_MATCHES_FOR_EACH_STRING = 8  # Listing so many takes about as long as preparing a new search.


def is_one_off(text: str, occurrences: int) -> bool:
    return occurrences < 2 and len(text) > LONGEST_SHORT


def occurring(strings: Collection[str], texts: Iterable[str], *, at_least: int) -> set[str]:
    """Those of the strings that the texts hold at least so many times, in one pass over them."""
    used = set().union(*strings)
    separator = next(character for character in map(chr, count()) if character not in used)
    blocks = _joined(texts, separator)
    counts: Counter[str] = Counter()
    # Common strings would match millions of times, so the search drops them as it goes.
    while wanted := [string for string in strings if counts[string] < at_least]:
        search, matches = AhoCorasick(wanted), 0
        for block in blocks:
            found = search.find_matches_as_strings(block, overlapping=True)
            counts.update(found)
            if (matches := matches + len(found)) > _MATCHES_FOR_EACH_STRING * len(wanted):
                break
        else:
            break
    return {string for string in strings if counts[string] >= at_least}


def _joined(texts: Iterable[str], separator: str) -> Iterator[str]:
    """Few long texts are searched much faster than many short ones."""
    block: list[str] = []
    length = 0
    for text in texts:
        block.append(text)
        if (length := length + len(text)) >= _CHARACTERS_AT_ONCE:
            yield separator.join(block)
            block, length = [], 0
    yield separator.join(block)
