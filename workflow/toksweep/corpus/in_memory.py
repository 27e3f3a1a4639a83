"""Prepare records that a caller holds in memory, all of them as training text."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from toksweep.config.schema import Config
from toksweep.corpus.declared import declared_units
from toksweep.store.inventory import Inventory
from toksweep.units import units_of


def marked_lines(config: Config, records: Iterable[str]) -> tuple[list[str], Inventory]:
    lines = [marked for marked in map(config.language.mark, records) if marked.strip()]
    counts = Counter(chain.from_iterable(map(units_of, lines)))
    return lines, Inventory.of(counts, declared_units(config), config.units.min_count)
