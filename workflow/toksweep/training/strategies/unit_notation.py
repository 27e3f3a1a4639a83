"""The notations in which every unit can be told from its neighbours."""

import re
from dataclasses import dataclass

from toksweep.config.schema import Config
from toksweep.store.inventory import Inventory
from toksweep.training.strategies.notation import (
    Notation,
    escapes,
    spaced_decoder,
    spaces_as,
)
from toksweep.units.components import replace_regex, replace_text
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.markers import DELIMITER, INNER_SPACE, SPACE, UNIT

_IN_UNIT = f"[^{JOINT}{GAP}\n]"


@dataclass(frozen=True)
class UnitNotation:
    notation: Notation
    unit: str  # a pattern for one written unit, with its marker
    separators: str = ""  # the markers that stand alone between units
    closing: str = ""  # the marker that ends each unit, if there is one


def unit_notation(config: Config, inventory: Inventory) -> UnitNotation:
    language, alphabet = config.language, inventory.alphabet
    if language.spaced:
        return UnitNotation(spaces_as(SPACE, config, alphabet), f"{SPACE}[^{SPACE}]*")
    bare = _no_marker(config, alphabet)
    if not language.delimiter and all(len(unit) == 1 for unit in bare.write(inventory.known)):
        return UnitNotation(bare, f"[^{SPACE}]", SPACE)
    separators = SPACE + (DELIMITER if language.delimiter else "")
    unit = f"[^{UNIT}{separators}]+{UNIT}"
    return UnitNotation(_marker_after(config, alphabet), unit, separators, closing=UNIT)


def _no_marker(config: Config, alphabet: str) -> Notation:
    """Nothing can cut a unit of one character, so only spaces are marked: `ACG T` is `ACG▁T`."""
    writes, unescapes = escapes("", config.language, alphabet)
    decoder = spaced_decoder(config.language, [replace_text(SPACE, " ")], unescapes)
    return Notation(config, [*writes, (" ", SPACE)], decoder, markers=SPACE)


def _marker_after(config: Config, alphabet: str) -> Notation:
    """A marker after every unit, and another for the space: `10mg tab` is `10‸mg‸▁tab‸`.

    An inserted marker takes the offsets of the character before it, which is in the same unit.
    Between two units it also stands for the delimiter: `a,b, c` is `a‸b‸␟▁c‸`.
    """
    language = config.language
    inner = INNER_SPACE if language.units_may_hold_spaces else ""
    lone = DELIMITER if language.delimiter else ""
    writes, unescapes = escapes(UNIT + inner + lone, language, alphabet)
    writes += [
        *((" ", space) for space in inner),
        (re.compile(f"(?<={_IN_UNIT}){JOINT}(?={_IN_UNIT})") if lone else JOINT, UNIT),
        (re.compile(f"(?<=[^{JOINT}{GAP}\n{UNIT}])(?!{_IN_UNIT})"), UNIT),
        *((JOINT, marker) for marker in lone),
        (GAP, SPACE),
    ]
    no_delimiter_there = [
        replace_regex(rf"{UNIT}\z", ""),
        replace_text(UNIT + SPACE, SPACE),
        replace_text(UNIT + DELIMITER, DELIMITER),
        replace_text(DELIMITER, UNIT),
    ]
    steps = [
        *(no_delimiter_there if lone else ()),
        *(replace_text(space, " ") for space in SPACE + inner),
        replace_text(UNIT, language.delimiter),
    ]
    decoder = spaced_decoder(language, steps, unescapes)
    return Notation(config, writes, decoder, UNIT + SPACE + inner + lone, marks_units=True)
