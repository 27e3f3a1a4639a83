"""The notations in which every unit can be told from its neighbours."""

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
from toksweep.units import Language
from toksweep.units.components import replace_regex, replace_text
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.markers import DELIMITER, GLUE, INNER_SPACE, SPACE, UNIT


@dataclass(frozen=True)
class UnitNotation:
    notation: Notation
    unit: str  # a pattern for one written unit, with its marker
    separators: str = ""  # the markers that stand alone between units in any text
    closing: str = ""  # the marker that ends each unit, if there is one


def unit_notation(language: Language, inventory: Inventory) -> UnitNotation:
    plain = spaces_as(SPACE, language, inventory.alphabet)
    if language.spaced:
        return UnitNotation(plain, rf"{SPACE}[^\s{SPACE}{GLUE}]+")
    # Nothing can cut a unit of one character, so it needs no marker.
    if not language.delimiter and all(len(unit) == 1 for unit in plain.write(inventory.known)):
        return UnitNotation(plain, rf"[^\s{SPACE}]", SPACE)
    separators = SPACE + (DELIMITER if language.delimiter else "")
    unit = rf"[^\s{UNIT}{separators}]+{UNIT}"
    return UnitNotation(_marker_after(language, inventory.alphabet), unit, separators, closing=UNIT)


def _marker_after(language: Language, alphabet: str) -> Notation:
    """A marker after every unit, and another for the space: `10mg tab` is `10‸mg‸▁tab‸`.

    An inserted marker takes the offsets of the character before it, which is in the same unit.
    Between two units it also stands for the delimiter: `a,b, c` is `a‸b‸␟▁c‸`.
    """
    inner = INNER_SPACE if language.units_may_hold_spaces else ""
    lone = DELIMITER if language.delimiter else ""
    writes, unescapes = escapes(UNIT + inner + lone, language, alphabet)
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
        replace_text(UNIT, language.delimiter),
    ]
    decoder = decoder_of(language, steps, unescapes)
    if lone and not language.collapses:  # A special token must not pass for the next unit.
        decoder[:0] = [respell(token, NOTHING + token) for token in language.special_tokens]
    return Notation(language, writes, decoder, UNIT + SPACE + inner + lone, marks_units=True)
