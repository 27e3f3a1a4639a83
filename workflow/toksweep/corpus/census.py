"""Count the lines and units in each split, and list the units that tokenizers should learn."""

import json
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Sized
from pathlib import Path

from toksweep.config import limits
from toksweep.config.schema import Config
from toksweep.corpus.sampling import Extent
from toksweep.errors import InputError, excerpt
from toksweep.reading.decoding import decoded_lines
from toksweep.store.corpus import SPLITS, Inventory, Line
from toksweep.units import has_whitespace, units_of
from toksweep.units.kinds import GAP, SPECIAL
from toksweep.wording import listed

_SMALLER_UNITS = "Choose smaller units, such as --set units.kind=text"
_LIKE_A_SPECIAL_TOKEN = re.compile(
    r"<\|[\w.-]{1,40}\|>|<(?:[be]os|eo[dt]|mask|(?:start|end)_of_\w{1,20})>"
    r"|\[(?:CLS|SEP|MASK|PAD|UNK|/?INST)\]"
)
_MANY_TOKENS = 0.01  # occurrences per line at which an undeclared special token gets a warning


class Census:
    """Running counts of the lines and units in each split. The lines themselves are not kept."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.units: dict[str, Counter[str]] = {split: Counter() for split in SPLITS}
        # A corpus without groups is treated as one group whose name is "".
        self.extents: dict[str, dict[str, Extent]] = {split: {} for split in SPLITS}
        self.has_spaces = False
        self._like_special_tokens: Counter[str] = Counter()

    def add(self, split: str, lines: Sequence[Line]) -> None:
        text = "\n".join([line.text for line in lines])
        self._like_special_tokens.update(_LIKE_A_SPECIAL_TOKEN.findall(text))
        by_group = defaultdict(list)
        for line in lines:
            by_group[line.group].append(line)
        for group, members in by_group.items():
            # One long string splits into units much faster than its lines do one by one.
            marked = [line.marked for line in members]
            self.has_spaces = self.has_spaces or any(map(has_whitespace, marked))
            self.units[split].update(units := units_of(GAP.join(marked)))
            extent = Extent.of(members, len(units))
            self.extents[split][group] = self.extents[split].get(group, Extent()) + extent
        check_distinct_units(self.units[split], self.source)

    def add_undrawn(self, units: Mapping[str, int]) -> None:
        """Count the units in unsampled training text, so that rare units are not missed."""
        self.units["train"].update(units)
        check_distinct_units(self.units["train"], self.source)

    def lines(self, split: str) -> int:
        return sum(extent.lines for extent in self.extents[split].values())

    def warnings(self, config: Config) -> list[str]:
        """Warn about frequent strings that look like special tokens but are not declared so."""
        declared = config.syntax.special_tokens
        least = max(3, min(50, _MANY_TOKENS * sum(map(self.lines, SPLITS))))
        found = self._like_special_tokens.most_common(20)
        missing = {token: n for token, n in found if n >= least and token not in declared}
        if not missing:
            return []
        setting = json.dumps([*config.special_tokens, *missing], ensure_ascii=False)
        return [
            f"the text holds {listed([f'{token} ({n:,} times)' for token, n in missing.items()])}, "
            "which will be learned as ordinary text. To keep it as one special token: "
            f"--set {shlex.quote(f'special_tokens={setting}')}"
        ]

    def inventory(self, config: Config) -> Inventory:
        """List the units that tokenizers should learn, and the training text's characters.

        A unit is listed if the user declared it, or if it occurs often enough in training. Raises
        an InputError if no unit qualifies.
        """
        min_count = config.units.min_count
        inventory = Inventory.of(self.units["train"], declared_units(config), min_count)
        if not inventory.known and inventory.alphabet and min_count == 1:
            raise InputError(
                f"{self.source}: every unit is long and occurs only once in training, so none "
                f"can be learned. {_SMALLER_UNITS}, or list the units in units.inventory."
            )
        if not inventory.known:
            raise InputError(
                f"{self.source}: no unit but special tokens occurs {min_count} times in training. "
                "Lower units.min_count, or add text."
            )
        return inventory


def check_distinct_units(units: Sized, source: str) -> None:
    if len(units) > limits.DISTINCT_UNITS:
        raise InputError(
            f"{source}: over {limits.DISTINCT_UNITS:,} distinct units. {_SMALLER_UNITS}"
        )


def check_known_units(config: Config, inventory: Inventory) -> None:
    """Raise an InputError if the corpus has too many distinct units for the `atomic` strategy.

    That strategy gives each unit a vocabulary entry. A sweep that does not use it has no such
    limit.
    """
    if "atomic" in config.sweep.strategies and len(inventory.known) > limits.KNOWN_UNITS:
        raise InputError(
            f"the corpus has {len(inventory.known):,} known units, and for the atomic strategy "
            f"the limit is {limits.KNOWN_UNITS:,}. {_SMALLER_UNITS}, raise units.min_count, "
            "or leave atomic out of sweep.strategies."
        )


def declared_units(config: Config) -> list[str]:
    """The units listed in `units.inventory`, preprocessed in the same way as the corpus."""
    inventory, syntax = config.units.inventory or [], config.syntax
    if isinstance(inventory, str):
        lines = decoded_lines(Path(inventory), advice="Save it as UTF-8.")
        entries = [(f"{inventory}, line {n}", line) for n, line in enumerate(lines, 1)]
    else:
        entries = [("units.inventory", entry) for entry in inventory]
    declared: list[str] = []
    for place, entry in entries:
        units = units_of(marked := syntax.mark(entry))
        if len(units) > 1 and syntax.kind == "pattern" and SPECIAL not in marked:
            # A pattern with look-arounds may not match a unit out of context, so keep it whole.
            units = [syntax.unmark(marked)]
        if len(units) > 1 and syntax.kind not in ("delimited", "pattern"):
            raise InputError(
                f"{place}: {excerpt(entry)} is {len(units)} units of kind {syntax.kind}, not "
                "one. List one unit at a time, or describe yours with units.pattern."
            )
        declared += (unit for unit in units if not unit.startswith(SPECIAL))
    return declared
