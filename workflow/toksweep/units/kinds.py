"""Each kind of unit, as normalizer steps that mark where the units of a text begin and end.

Preprocessing leaves no whitespace but single spaces, so other whitespace characters can serve
as marks that no text can collide with.
"""

from toksweep.units.components import ONLY_IN_ONIGURUMA, Component, replace_regex, replace_text
from toksweep.units.graphemes import GRAPHEME_BOUNDARY

JOINT = "\t"  # between two units that touch, or in place of the delimiter
GAP = "\v"  # a space between units; a space within a unit stays a space
SPECIAL = "\f"  # before a special token

_LETTER = r"\p{L}\p{M}"
BOUNDARIES = {
    # Not within brackets, Cl, Br or a ring number such as %12. The bound keeps the search linear.
    "smiles": r"(?![^\[\] ]{0,30}\])(?!(?<=C)l|(?<=B)r|(?<=%)\d\d|(?<=%\d)\d)",
    "characters": "",
    "graphemes": GRAPHEME_BOUNDARY,
    "alphanumeric": rf"(?!(?<=\d)\d|(?<=[{_LETTER}])[{_LETTER}])",
}
KINDS = ("delimited", *BOUNDARIES, "pattern")


def marking_steps(kind: str, delimiter: str, pattern: str | None) -> list[Component]:
    """Steps that turn preprocessed text into marked text; `delimiter` is empty for whitespace."""
    if kind == "pattern":
        # \K puts the mark after each match. (?!\G) passes over empty matches, and a character
        # that the pattern does not match is a unit by itself.
        unit_end = rf"{ONLY_IN_ONIGURUMA}(?:(?>{pattern})(?!\G)|[\s\S])\K"
        return [
            replace_regex(unit_end, JOINT),
            replace_regex(r"\t\z", ""),
            replace_regex(r"\t \t?| \t", GAP),
        ]
    if delimiter:
        return [replace_text(delimiter, JOINT), replace_regex(r"(?<=\t) | (?=\t)", GAP)]
    if kind == "delimited":
        return [replace_text(" ", GAP)]
    return [replace_regex(f"(?<=[^ ])(?=[^ ]){BOUNDARIES[kind]}", JOINT), replace_text(" ", GAP)]


def effective_delimiter(configured: str | None) -> str:
    """Empty if units are separated by any whitespace."""
    return configured if configured and configured.strip() else ""
