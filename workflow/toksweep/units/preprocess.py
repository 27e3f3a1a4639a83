"""The `preprocess` steps, as normalizers that are saved in every tokenizer."""

import re

from toksweep.units.components import ONLY_IN_ONIGURUMA, Component, replace_regex

NAMED_STEPS: dict[str, list[Component]] = {
    "nfc": [{"type": "NFC"}],
    "nfkc": [{"type": "NFKC"}],
    "lowercase": [{"type": "Lowercase"}],
    # The stock StripAccents would remove Indic vowel signs too.
    "strip_accents": [{"type": "NFD"}, replace_regex(r"[\x{300}-\x{36F}]", ""), {"type": "NFC"}],
}

COLLAPSE_WHITESPACE: list[Component] = [
    replace_regex(r"\s\s+|[^\S ]", " "),
    {"type": "Strip", "strip_left": True, "strip_right": True},
]
COLLAPSE_ALL_BUT_TABS: list[Component] = [
    replace_regex(r"[^\S\t]{2,}|[^\S\t ]", " "),
    replace_regex(r"\A | \z", ""),
]

# This matches patterns that mean the same in Oniguruma and in the engine of tokenizers 1.0. The
# two differ on flags, POSIX classes, \w, \b, \K and more, so anything unlisted counts as different.
_PORTABLE = re.compile(
    r"""(?: \\[dDsStnrAz] | \\x\{[0-9A-Fa-f]+\} | \\[pP]\{[A-Z][a-z]?\} | \\[^0-9A-Za-z<>]
          | \(\?(?:[:=!>]|<[=!]) | \((?![?*])
          | \[(?!:\^?[a-z]+:\]) | \}(?![+?]) | (?!--|~~)[^\\(\[}]
        )*""",
    re.VERBOSE,
)
_UNICODE_WHITESPACE = re.compile(r"[^\S\x1c-\x1f]+")


def replace_step(pattern: str, replacement: str) -> Component:
    """If tokenizers 1.0 might read the pattern differently, make it refuse the file instead."""
    if not _PORTABLE.fullmatch(pattern):
        pattern = f"{ONLY_IN_ONIGURUMA}(?:{pattern})"
    return replace_regex(pattern, replacement)


def collapse_whitespace(text: str) -> str:
    """What COLLAPSE_WHITESPACE does, many times faster."""
    if text.isprintable():
        return " ".join(text.split()) if "  " in text else text.strip(" ")
    # str.split would also take U+001C to U+001F for whitespace, which a tokenizer does not.
    return _UNICODE_WHITESPACE.sub(" ", text).strip(" ")
