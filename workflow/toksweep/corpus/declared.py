"""The units that a user declares, in a list or a file."""

from pathlib import Path

from toksweep.config.schema import Config
from toksweep.errors import InputError, excerpt
from toksweep.reading.decoding import decoded_lines
from toksweep.units import units_of
from toksweep.units.kinds import SPECIAL


def declared_units(config: Config) -> list[str]:
    """The declared units, preprocessed like the corpus so that both are spelled alike."""
    inventory, language = config.units.inventory or [], config.language
    if isinstance(inventory, str):
        lines = decoded_lines(Path(inventory), advice="Save it as UTF-8.")
        entries = [(f"{inventory}, line {n}", line) for n, line in enumerate(lines, 1)]
    else:
        entries = [("units.inventory", entry) for entry in inventory]
    declared: list[str] = []
    for place, entry in entries:
        units = units_of(marked := language.mark(entry))
        if len(units) > 1 and language.kind == "pattern" and SPECIAL not in marked:
            # A pattern may look around, and so fail to match a unit that stands alone.
            units = [language.unmark(marked)]
        if len(units) > 1 and language.kind not in ("delimited", "pattern"):
            raise InputError(
                f"{place}: {excerpt(entry)} is {len(units)} units of kind {language.kind}, not "
                "one. List one unit at a time, or describe yours with units.pattern."
            )
        declared += (unit for unit in units if not unit.startswith(SPECIAL))
    return declared
