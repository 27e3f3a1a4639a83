"""The `preprocess` steps, as normalizers that are saved in every tokenizer."""

import re

from toksweep.units.components import ONLY_IN_ONIGURUMA, Component, replace_regex

COLLAPSE = "collapse_whitespace"
NAMED_STEPS: dict[str, list[Component]] = {
    "nfc": [{"type": "NFC"}],
    "nfkc": [{"type": "NFKC"}],
    "lowercase": [{"type": "Lowercase"}],
    # The stock StripAccents would remove Indic vowel signs too.
    "strip_accents": [{"type": "NFD"}, replace_regex(r"[\x{300}-\x{36F}]", ""), {"type": "NFC"}],
    COLLAPSE: [
        replace_regex(r"\s\s+|[^\S ]", " "),
        {"type": "Strip", "strip_left": True, "strip_right": True},
    ],
}

# A pattern is *portable* if it means the same in Oniguruma and in the regex engine of tokenizers
# 1.0. The engines differ on flags, POSIX classes, \w, \b, \K and more. So this lists the syntax
# that is known to be safe, and a pattern with any other syntax counts as not portable.
_PORTABLE = re.compile(
    r"""(?: \\[dDsStnrAz] | \\x\{[0-9A-Fa-f]+\} | \\[pP]\{[A-Z][a-z]?\} | \\[^0-9A-Za-z<>]
          | \(\?(?:[:=!>]|<[=!]) | \((?![?*])
          | \[(?!:\^?[a-z]+:\]) | \}(?![+?]) | (?!--|~~)[^\\(\[}]
        )*""",
    re.VERBOSE,
)


def is_portable(pattern: str) -> bool:
    return bool(_PORTABLE.fullmatch(pattern))


def only_in_oniguruma(pattern: str) -> str:
    """Wrap a regex so that it loads only in Oniguruma, the regex engine of tokenizers 0.x.

    Tokenizers 1.0 then raises an error, instead of silently matching different text.
    """
    return f"{ONLY_IN_ONIGURUMA}(?:{pattern})"


def replace_step(pattern: str, replacement: str) -> Component:
    saved = pattern if is_portable(pattern) else only_in_oniguruma(pattern)
    return replace_regex(saved, replacement)


def collapsing(delimiter: str) -> list[Component]:
    """The collapse_whitespace step. If the delimiter is a tab, tabs are left as they are."""
    if delimiter != "\t":
        return NAMED_STEPS[COLLAPSE]
    return [replace_regex(r"[^\S\t]{2,}|[^\S\t ]", " "), replace_regex(r"\A | \z", "")]
