"""The regular expressions by which byte-level tokenizers split text into words.

No merge crosses the edge of a word. llama.cpp and gigatoken run only the patterns that are built
into them, so the named patterns must stay exactly as their models publish them.
"""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product

from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

from toksweep.units.components import Component, normalizer, replace_regex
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


def gpt2_after_digits(*, individual_digits: bool) -> str:
    """One pattern with the effect of a `Digits` step followed by GPT-2's pattern, as in SmolLM.

    A number takes no leading space, and whitespace before it is treated as if it ended the text.
    """
    number = r"\p{N}" if individual_digits else r"\p{N}+"
    return GPT2.replace(r" ?\p{N}+", number).replace(r"(?!\S)", r"(?![^\s\p{N}])")


def word_finder(pattern: str) -> Callable[[str], list[str]]:
    """Return a function that splits text into words by this regex, as a saved tokenizer would."""
    split = Split(Regex(pattern), "isolated").pre_tokenize_str

    def in_tokenizers(text: str) -> list[str]:
        return [word for word, _ in split(text)]

    if pattern not in NAMED.values():
        return in_tokenizers
    # Most lines of English and of code are ASCII, which Python splits four times as fast, since
    # it works out no offsets.
    in_ascii = re.compile(_for_ascii(pattern), re.ASCII).findall
    return lambda text: in_ascii(text) if text.isascii() else in_tokenizers(text)


def _for_ascii(pattern: str) -> str:
    """Rewrite a regex from `NAMED` for ASCII text: the Unicode letter class becomes `A-Za-z`."""
    pattern = re.sub(r"(?<=[|?])\\p\{.\}", r"[\g<0>]", pattern)  # Those outside brackets.
    return pattern.replace(r"\p{L}", "A-Za-z").replace(r"\p{N}", "0-9").replace(r"\p{M}", "")


def as_one_pattern(pre_tokenizers: Sequence[Component]) -> str | None:
    """One regex that splits text as these byte-level pre-tokenizers do, if one is known."""
    match pre_tokenizers:
        case [{"type": "ByteLevel"} as last]:
            return GPT2 if last.get("use_regex", True) else r"[\s\S]+"
        case [
            {"type": "Digits", "individual_digits": each},
            {"type": "ByteLevel", "use_regex": True, "add_prefix_space": False},
        ]:
            return gpt2_after_digits(individual_digits=each)
        case [
            {"pattern": {"Regex": str(pattern)}, "behavior": "Isolated"},
            {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False},
        ]:
            return pattern
    return None


def means_the_same_in_rust(pattern: str) -> bool:
    """Whether this regex is known to match alike in tokenizers 0.x, tokenizers 1.0 and tiktoken."""
    # In Oniguruma, ^ and $ match at every line. In tiktoken they match only at the text's ends.
    has_anchors = set("^$") & set(_ESCAPE_OR_CLASS.sub("", pattern))
    return not has_anchors and is_portable(_ALSO_PORTABLE.sub("", pattern))


def from_rust(pattern: str) -> str:
    """Translate a regex from tiktoken's syntax into that of tokenizers 0.x.

    The two differ in the meaning of `^`, `$` and possessive counts such as `{1,3}+`.
    """

    def translated(part: re.Match[str]) -> str:
        if part["count"]:
            return f"(?>{part['item']}{part['count']})"
        return {"^": r"\A", "$": r"\z"}.get(part[0], part[0])

    item = rf"(?P<item>\\[pP]\{{\w+\}}|{_ESCAPE_OR_CLASS.pattern})"
    return re.sub(rf"{item}(?:(?P<count>\{{[\d,]+\}})\+)?|[$^]", translated, pattern)


def matches_empty_text(pattern: str) -> bool:
    return normalizer([replace_regex(rf"\z(?:{pattern})", "!")])("a") != "a"


@cache
def unmatched_character(pattern: str) -> str | None:
    """Try the regex on test strings, and return a character that it fails to match, or None.

    Unmatched characters matter because `tokenizers` keeps them, but tiktoken drops them.
    """
    if pattern in NAMED.values():
        return None
    remove_words = normalizer([replace_regex(pattern, "")])
    return next((left[0] for left in map(remove_words, _probes()) if left), None)


def _probes() -> Iterator[str]:
    """Yield test strings for finding characters that a regex fails to match.

    The first strings mix letters, digits, whitespace and punctuation in every order. The rest
    sample all of Unicode.
    """
    yield from map("".join, product(_NEIGHBOURS, repeat=3))
    points = [*range(0x3100), *range(0x3100, sys.maxunicode + 1, 101)]
    characters = [c for c in map(chr, points) if unicodedata.category(c) != "Cs"]
    for start in range(0, len(characters), 16):
        yield " ".join(characters[start : start + 16])
