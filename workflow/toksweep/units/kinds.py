"""Define each kind of unit by the normalizer steps that mark where its units begin and end.

The marks are whitespace characters, because a unit holds no whitespace other than single spaces.
The text may contain those characters too, such as a tab. Before marking, each of them is therefore
*hidden*: rewritten as a carriage return followed by a Unicode space that says which it was. A
user's pattern still sees whitespace there, and `revealed` restores the original.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from toksweep.units.components import (
    ONLY_IN_ONIGURUMA,
    Component,
    in_python,
    normalizer,
    replace_regex,
    replace_text,
    replaced,
)
from toksweep.units.graphemes import GRAPHEME_BOUNDARY

JOINT = "\t"  # between two units that touch, or in place of the delimiter
GAP = "\v"  # a space between units; a space within a unit stays a space
SPECIAL = "\f"  # before a special token
SEAM = "\r\u2005"  # between a special token and text that touches it
TAB, LINE_FEED = "\r\u2001", "\r\u2004"  # how the text's own tab and line feed are hidden

HIDDEN_IN_TOKENIZERS = (("\r", "\r\u2000"), (JOINT, TAB), (GAP, "\r\u2002"))
# Marked lines must also hide the form feed, which marks special tokens, and the line feed, which
# ends a line in a stored split. A saved tokenizer has no use for either, so it leaves them alone.
_HIDDEN_IN_LINES = ((SPECIAL, "\r\u2003"), ("\n", LINE_FEED))
_REVEALING = [
    (SEAM, ""),
    *((hidden, raw) for raw, hidden in reversed(HIDDEN_IN_TOKENIZERS + _HIDDEN_IN_LINES)),
]
HIDING_CODES = "".join(hidden[1] for hidden, _ in _REVEALING)

_WORD = in_python(r"\S+")
_COMMON_WORD_LENGTH = 40

_LETTER = r"\p{L}\p{M}"
# Each pattern matches the empty string between two characters, if a unit ends there.
BOUNDARIES = {
    # No boundary lies within brackets, Cl, Br or a ring number such as %12. Looking at most
    # 30 characters ahead for a closing bracket keeps the search linear.
    "smiles": r"(?![^\[\]\s]{0,30}\])(?!(?<=C)l|(?<=B)r|(?<=%)\d\d|(?<=%\d)\d)",
    "characters": "",
    "graphemes": GRAPHEME_BOUNDARY,
    # The units of prose and code are only counted, since they are not a closed set.
    "text": GRAPHEME_BOUNDARY,
    "alphanumeric": rf"(?!(?<=\d)\d|(?<=[{_LETTER}])[{_LETTER}])",
}
# Finds the same SMILES units as the pattern above, but much faster. The two disagree only on a word
# with an unmatched `]`.
_SMILES_UNIT = re.compile(r"\[[^\[\]]{0,30}\]|Cl|Br|%\d\d|.")
KINDS = ("delimited", *BOUNDARIES, "pattern")


def marking_steps(kind: str, delimiter: str, pattern: str | None) -> list[Component]:
    """The normalizer steps that insert a separator character at each boundary between units.

    `delimiter` is empty if whitespace separates the units, or if this kind of unit needs none.
    """
    hiding = [replace_text(raw, hidden) for raw, hidden in HIDDEN_IN_TOKENIZERS]
    outer_spaces = replace_regex(r"(?<!\S) | (?!\S)", GAP)
    if kind == "pattern":
        # \K puts the mark after each match. (?!\G) passes over empty matches, and a character
        # that the pattern does not match is a unit by itself.
        unit_end = rf"{ONLY_IN_ONIGURUMA}(?:(?>{pattern})(?!\G)|[\s\S])\K"
        needless_joints = replace_regex(r"(?<!\S)\t|\t(?!\S)", "")
        return [*hiding, replace_regex(unit_end, JOINT), outer_spaces, needless_joints]
    if delimiter:
        joints = replace_text(replaced(delimiter, HIDDEN_IN_TOKENIZERS), JOINT)
        return [*hiding, joints, outer_spaces]
    if kind == "delimited":
        return [*hiding, replace_text(" ", GAP)]
    joints = replace_regex(rf"(?<=\S)(?=\S){BOUNDARIES[kind]}", JOINT)
    return [*hiding, joints, replace_text(" ", GAP)]


def marking_function(kind: str, delimiter: str, pattern: str | None) -> Callable[[str], str]:
    """Return a function that inserts a separator character at each unit boundary in a text.

    The function finds the same boundaries as the normalizers from `marking_steps`, but faster.
    """
    by_steps = normalizer(marking_steps(kind, delimiter, pattern))
    if kind not in BOUNDARIES:
        return lambda text: replaced(by_steps(text), _HIDDEN_IN_LINES)

    # The boundaries within a word do not depend on other words, so marked words can be cached.
    by_steps_once = lru_cache(1 << 16)(by_steps)
    hiding = (*HIDDEN_IN_TOKENIZERS, *_HIDDEN_IN_LINES, (" ", GAP))
    is_by_grapheme = BOUNDARIES[kind] == GRAPHEME_BOUNDARY

    def mark_word(word: str) -> str:
        if kind == "characters" or (is_by_grapheme and word.isascii()):
            return JOINT.join(word)
        if kind == "smiles" and word.isascii() and "]" not in (units := _SMILES_UNIT.findall(word)):
            return JOINT.join(units)
        return by_steps_once(word) if len(word) <= _COMMON_WORD_LENGTH else by_steps(word)

    def mark(text: str) -> str:
        if is_by_grapheme and text.isascii() and text.isprintable():
            return GAP.join(map(JOINT.join, text.split(" ")))
        if is_by_grapheme and text.isascii() and "\0" not in text:
            # Use NUL in place of JOINT, which is a tab, until the text's own tabs are hidden.
            spread = "\0".join(text)
            for space in " \n\t\r\v\f":
                if space in text:
                    spread = spread.replace(f"\0{space}", space).replace(f"{space}\0", space)
            return replaced(spread, hiding).replace("\0", JOINT)
        return _WORD.sub(lambda word: mark_word(word[0]), replaced(text, hiding))

    return mark


def revealed(text: str) -> str:
    """Restore the tabs, line feeds and other whitespace that were escaped to mark the units."""
    return replaced(text, _REVEALING) if "\r" in text else text


def effective_delimiter(configured: str | None) -> str:
    """The configured delimiter. If it is unset or a space, return "", meaning any whitespace."""
    return "" if configured in (None, " ") else str(configured)
