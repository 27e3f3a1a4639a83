"""Ways to write text with markers so that each unit's boundaries are visible to a tokenizer."""

from dataclasses import dataclass

from toksweep.store.corpus import Inventory
from toksweep.training.strategies.notation import (
    NOTHING,
    Notation,
    Pattern,
    decoder_of,
    escapes,
    respell,
    spaces_as,
)
from toksweep.units import UnitSyntax
from toksweep.units.components import replace_regex, replace_text
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.markers import DELIMITER, GLUE, INNER_SPACE, SPACE, UNIT


@dataclass(frozen=True)
class UnitNotation:
    """Rules for writing text with marker characters, plus a regex that finds each unit in it."""

    notation: Notation
    unit: str  # a pattern for one written unit, with its marker
    separators: str = ""  # the markers that can occur between units, not attached to either
    closing: str = ""  # the marker that ends each unit, if there is one


def unit_notation(syntax: UnitSyntax, inventory: Inventory) -> UnitNotation:
    """Choose how to mark the units of this corpus: a marker before each, after each, or none."""
    plain = spaces_as(SPACE, syntax, inventory.alphabet)
    if syntax.spaced:
        return UnitNotation(plain, rf"{SPACE}[^\s{SPACE}{GLUE}]+")
    # Nothing can cut a unit of one character, so it needs no marker.
    if not syntax.delimiter and all(len(unit) == 1 for unit in plain.write(inventory.known)):
        return UnitNotation(plain, rf"[^\s{SPACE}]", SPACE)
    separators = SPACE + (DELIMITER if syntax.delimiter else "")
    unit = rf"[^\s{UNIT}{separators}]+{UNIT}"
    return UnitNotation(_marker_after(syntax, inventory.alphabet), unit, separators, closing=UNIT)


def _marker_after(syntax: UnitSyntax, alphabet: str) -> Notation:
    """Rules that write `‸` after every unit and `▁` for a space: `10mg tab` is `10‸mg‸▁tab‸`.

    `‸` goes after the unit because `tokenizers` gives an inserted character the offsets of the
    character before it.

    If a delimiter such as a comma separates the units, `a,b` becomes `a‸b‸`. A delimiter that is
    not directly between two units is written `␟`, so `b, c` becomes `b‸␟▁c‸`.
    """
    inner = INNER_SPACE if syntax.units_may_hold_spaces else ""
    lone = DELIMITER if syntax.delimiter else ""
    writes, unescapes = escapes(UNIT + inner + lone, syntax, alphabet)
    writes += [
        *((" ", space) for space in inner),
        (Pattern(rf"(?<=\S){JOINT}(?=\S)") if lone else JOINT, UNIT),
        (Pattern(rf"(?<=[^\s{UNIT}])(?!\S)"), UNIT),
        *((JOINT, marker) for marker in lone),
        (GAP, SPACE),
    ]
    no_delimiter_there = [
        replace_regex(rf"{UNIT}(?!\S)", ""),
        replace_text(UNIT + NOTHING, ""),
        replace_text(UNIT + SPACE, SPACE),
        replace_text(UNIT + DELIMITER, DELIMITER),
        replace_text(DELIMITER, UNIT),
    ]
    steps = [
        *(no_delimiter_there if lone else ()),
        *(replace_text(space, " ") for space in SPACE + inner),
        replace_text(UNIT, syntax.delimiter),
    ]
    decoder = decoder_of(syntax, steps, unescapes)
    # Keep the decoder from taking a special token for a unit, and writing a delimiter before it.
    if lone and not syntax.collapses:
        decoder[:0] = [respell(token, NOTHING + token) for token in syntax.special_tokens]
    return Notation(syntax, writes, decoder, UNIT + SPACE + inner + lone, marks_units=True)
