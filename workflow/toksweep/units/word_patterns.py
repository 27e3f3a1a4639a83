"""The regular expressions by which byte-level tokenizers split text into words.

No merge crosses the edge of a word. llama.cpp and gigatoken run only the patterns that are built
into them, so the named patterns must stay exactly as their models publish them.
"""

import re
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product

from toksweep.units.components import normalizer, replace_regex
from toksweep.units.preprocess import is_portable

# The first alternative that matches is a word: an English contraction; letters with the one
# character before them; digits; punctuation with its line end; whitespace.
NAMED = {
    # Combining marks count as letters, so Hindi words stay whole. Each digit is a word.
    "qwen35": (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}"
        r"| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    "llama3": (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
}
# The pattern that is built into the `ByteLevel` pre-tokenizer.
GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

# Word patterns often use these, and Oniguruma and Rust's regex engines read them alike.
_ALSO_PORTABLE = re.compile(
    r"(?<=\(\?)i(?=:)"
    r"|\\[pP]\{(?:Han|Hiragana|Katakana|Hangul|Latin|Greek|Cyrillic|Arabic|Hebrew|Thai)\}"
)
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]", re.DOTALL)
# One character of each kind that patterns tell apart.
_NEIGHBOURS = "aA1 \t\n\r.'_\u0301中"


def pattern_of(setting: str) -> str:
    """The regular expression that a value of `sweep.word_pattern` stands for."""
    return NAMED.get(setting, setting)


def means_the_same_in_rust(pattern: str) -> bool:
    """Whether tiktoken and tokenizers 1.0 are known to split text as tokenizers 0.x does."""
    # In Oniguruma, ^ and $ match at every line. In tiktoken they match only at the text's ends.
    has_anchors = set("^$") & set(_ESCAPE_OR_CLASS.sub("", pattern))
    return not has_anchors and is_portable(_ALSO_PORTABLE.sub("", pattern))


@cache
def unmatched_character(pattern: str) -> str | None:
    """A character that the pattern leaves out of every word in some text, if one is found.

    `tokenizers` keeps such text, but tiktoken drops it.
    """
    if pattern in NAMED.values():
        return None
    remove_words = normalizer([replace_regex(pattern, "")])
    return next((left[0] for left in map(remove_words, _probes()) if left), None)


def _probes() -> Iterator[str]:
    """Each kind of character beside each other kind, and then characters from all of Unicode."""
    yield from map("".join, product(_NEIGHBOURS, repeat=3))
    points = [*range(0x3100), *range(0x3100, sys.maxunicode + 1, 101)]
    characters = [c for c in map(chr, points) if unicodedata.category(c) != "Cs"]
    for start in range(0, len(characters), 16):
        yield " ".join(characters[start : start + 16])
