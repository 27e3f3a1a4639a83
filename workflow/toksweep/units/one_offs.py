"""Find *one-offs*: long strings that a text holds only once, such as API keys.

People publish tokenizers and share reports, so a one-off must be in neither. Nothing is lost by
that, since a model cannot learn a token from one use. docs/privacy.md gives the rules.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count

from ahocorasick_rs import AhoCorasick

# A string of up to this many characters is short. That covers rare units such as `Bb:sus4(b7)`.
LONGEST_SHORT = 12
_CHARACTERS_AT_ONCE = 20_000
# The search is rebuilt after this many matches for each wanted string. Listing that many matches
# takes about as long as the rebuild.
_MATCHES_FOR_EACH_STRING = 8
# Thai, Lao, Tibetan, Myanmar, Khmer, Chinese and Japanese put no space between words. A long run
# of those scripts is an ordinary sentence, so it does not count as a word.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uff00-\uffef\U00020000-\U0003ffff"
_LONG_WORD = re.compile(rf"[^\s{_UNSPACED}]{{{LONGEST_SHORT + 1},}}")


def is_one_off(text: str, occurrences: int) -> bool:
    return occurrences < 2 and len(text) > LONGEST_SHORT


def quotable_ranges(
    lines: Sequence[str], corpus: Iterable[str], delimiter: str = ""
) -> list[tuple[int, int]]:
    """For each line, the (start, end) of its longest part that is safe to quote in a report.

    A long word may be a secret. It is safe only if each of its substrings of `LONGEST_SHORT + 1`
    characters occurs at least twice in the corpus. Most molecules pass that test, but a random API
    key that occurs once does not. If `delimiter` is given, it separates the words.
    """
    width = LONGEST_SHORT + 1
    words = [list(_long_words(line, delimiter)) for line in lines]
    windows = {
        line[n : n + width]
        for line, spans in zip(lines, words, strict=True)
        for start, end in spans
        for n in range(start, end - width + 1)
    }
    once = windows - occurring(windows, corpus, at_least=2)
    ranges = []
    for line, spans in zip(lines, words, strict=True):
        hidden: list[tuple[int, int]] = []
        for start, end in spans:
            starts = [n for n in range(start, end - width + 1) if line[n : n + width] in once]
            if line[start:end] == line.strip():  # The line has no other word to show.
                hidden += [(n, n + width) for n in starts]
            elif starts:
                hidden.append((start, end))
        after, before = [0, *(end for _, end in hidden)], [*(n for n, _ in hidden), len(line)]
        ranges.append(max(zip(after, before, strict=True), key=lambda at: at[1] - at[0]))
    return ranges


def with_long_words_masked(text: str) -> str:
    """Disguise long words, which may be secrets, by writing `x` for letters and `0` for digits."""
    return _LONG_WORD.sub(lambda word: re.sub(r"[^\W\d_]", "x", re.sub(r"\d", "0", word[0])), text)


def _long_words(line: str, delimiter: str) -> Iterator[tuple[int, int]]:
    if not delimiter:
        yield from (word.span() for word in _LONG_WORD.finditer(line))
        return
    start = 0
    for field in line.split(delimiter):
        if len(field) > LONGEST_SHORT:
            yield start, start + len(field)
        start += len(field) + len(delimiter)


def occurring(strings: Collection[str], texts: Iterable[str], *, at_least: int) -> set[str]:
    """The strings that occur `at_least` times in the texts. The texts are read only once."""
    used = set().union(*strings)
    separator = next(character for character in map(chr, count()) if character not in used)
    blocks = _joined(texts, separator)
    counts: Counter[str] = Counter()
    # Common strings would match millions of times, so the search drops them as it goes.
    while wanted := [string for string in strings if counts[string] < at_least]:
        # Without stored patterns, each match would be a new copy of its string.
        search, matches = AhoCorasick(wanted, store_patterns=True), 0
        for block in blocks:
            found = search.find_matches_as_strings(block, overlapping=True)
            counts.update(found)
            if (matches := matches + len(found)) > _MATCHES_FOR_EACH_STRING * len(wanted):
                break
        else:
            break
    return {string for string in strings if counts[string] >= at_least}


def _joined(texts: Iterable[str], separator: str) -> Iterator[str]:
    """Join the texts into long blocks, which are searched much faster than many short texts."""
    block: list[str] = []
    length = 0
    for text in texts:
        block.append(text)
        if (length := length + len(text)) >= _CHARACTERS_AT_ONCE:
            yield separator.join(block)
            block, length = [], 0
    yield separator.join(block)
