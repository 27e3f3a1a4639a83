"""Stock `tokenizers` components, as the JSON that a tokenizer.json holds."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tokenizers import Tokenizer

Component = dict[str, Any]

# The key under which a `Sequence` lists its steps depends on the kind of component.
_KEYS_OF_STEPS = ("normalizers", "pretokenizers", "processors", "decoders")

# The character that `ByteLevel` writes for each byte. A byte that is printable in Latin-1 keeps its
# character, and the others get the characters from U+0100 on.
_UNPRINTABLE = (*range(0x21), *range(0x7F, 0xA1), 0xAD)
BYTE_LETTERS = [chr(0x100 + _UNPRINTABLE.index(b) if b in _UNPRINTABLE else b) for b in range(256)]
BYTE_OF_LETTER = {letter: byte for byte, letter in enumerate(BYTE_LETTERS)}

# The 256 entries of byte fallback, and a pattern that also finds them in other people's files.
BYTE_ENTRIES = [f"<0x{byte:02X}>" for byte in range(256)]
BYTE_ENTRY = re.compile(r"<0x([0-9A-Fa-f]{2})>")

# This pattern always matches in Oniguruma, the regex engine of tokenizers 0.x, and is a syntax
# error in tokenizers 1.0. It goes before any pattern that 1.0 would read differently, so that 1.0
# refuses the file instead of silently giving other ids.
ONLY_IN_ONIGURUMA = r"(?:\y|\Y)"

# What \s matches in `tokenizers`. Python's \s also matches U+001C to U+001F.
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def in_python(pattern: str) -> re.Pattern[str]:
    r"""Compile one of our own patterns so that Python matches what `tokenizers` would.

    The pattern must have \s only within brackets, and \S only outside them.
    """
    return re.compile(pattern.replace(r"\S", r"[^\s]").replace(r"\s", WHITESPACE))


def replace_text(old: str, new: str) -> Component:
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


def replace_regex(pattern: str, new: str) -> Component:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": new}


def split_at(pattern: str, behavior: str) -> Component:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}


def in_turn(*pre_tokenizers: Component | None) -> Component:
    """A pre-tokenizer that runs the given pre-tokenizers one after another."""
    return {"type": "Sequence", "pretokenizers": list(pre_tokenizers)}


def steps_of(component: Component | None) -> list[Component]:
    """The steps of a normalizer, pre-tokenizer, post-processor or decoder, in order.

    A `Sequence` is replaced by its steps, however deeply it is nested.
    """
    if not component:
        return []
    for key in _KEYS_OF_STEPS:
        if key in component:
            return [step for inner in component[key] for step in steps_of(inner)]
    return [component]


def in_byte_letters(text: str) -> str:
    """Spell the text as a byte-level vocabulary does, with one character per byte: `é` is `Ã©`."""
    return text.encode().decode("latin-1").translate(BYTE_LETTERS)


def literal(text: str) -> str:
    """Escape `text` for use in a regex, in a way that every version of `tokenizers` accepts."""
    return "".join(f"\\{c}" if c in r"\.+*?()|[]{}^$" else c for c in text)


def normalizer(steps: Sequence[Component]) -> Callable[[str], str]:
    """Return a function that applies these normalizer steps to text, as a saved tokenizer would.

    If every step only replaces a fixed string, the function uses `str.replace`, which is much
    faster than calling `tokenizers`.
    """
    pairs = [(step.get("pattern", {}).get("String"), step.get("content", "")) for step in steps]
    if all(old for old, _ in pairs):
        return lambda text: replaced(text, pairs)
    shell = {
        "normalizer": {"type": "Sequence", "normalizers": list(steps)},
        "model": {"type": "BPE", "vocab": {}, "merges": []},
    }
    normalize: Callable[[str], str] = Tokenizer.from_str(json.dumps(shell)).normalizer.normalize_str
    return normalize


def replaced(text: str, pairs: Iterable[tuple[str, str]]) -> str:
    for old, new in pairs:
        text = text.replace(old, new)
    return text
