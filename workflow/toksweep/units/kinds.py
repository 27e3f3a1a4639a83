"""Each kind of unit, as normalizer steps that mark where the units of a text begin and end.

Preprocessing leaves no whitespace but single spaces, so other whitespace characters can serve
as marks that no text can collide with. A tab that is the delimiter survives, and is its own mark.
"""

from collections.abc import Callable

from toksweep.units.components import ONLY_IN_ONIGURUMA, Component, replace_regex, replace_text
from toksweep.units.graphemes import GRAPHEME_BOUNDARY
from toksweep.units.preprocess import collapse_whitespace

JOINT = "\t"  # between two units that touch, or in place of the delimiter
GAP = "\v"  # a space between units; a space within a unit stays a space
SPECIAL = "\f"  # before a special token

_LETTER = r"\p{L}\p{M}"
# Each pattern says whether a position between two characters is a boundary between units.
BOUNDARIES = {
    # No boundary lies within brackets, Cl, Br or a ring number such as %12. Looking at most
    # 30 characters ahead for a closing bracket keeps the search linear.
    "smiles": r"(?![^\[\] ]{0,30}\])(?!(?<=C)l|(?<=B)r|(?<=%)\d\d|(?<=%\d)\d)",
    "characters": "",
    "graphemes": GRAPHEME_BOUNDARY,
    "text": GRAPHEME_BOUNDARY,  # for counting only: prose and code have no closed set of units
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


def quick_marking(kind: str, delimiter: str) -> Callable[[str], str] | None:
    """Collapse whitespace and mark units with string methods, for the kinds that allow it.

    The result is that of the normalizer steps, many times sooner.
    """

    def words(text: str) -> str:
        return collapse_whitespace(text).replace(" ", GAP)

    def fields(text: str) -> str:
        joined = collapse_whitespace(text).replace(delimiter, JOINT)
        return joined.replace(JOINT + " ", JOINT + GAP).replace(" " + JOINT, GAP + JOINT)

    def characters(text: str) -> str:
        return GAP.join(map(JOINT.join, collapse_whitespace(text).split(" ")))

    if kind == "delimited" and delimiter != "\t":
        return fields if delimiter else words
    return characters if kind == "characters" else None


def effective_delimiter(configured: str | None) -> str:
    """It is empty if any whitespace separates the units, as a space or no delimiter implies."""
    return configured if configured and (configured.strip() or configured == "\t") else ""
