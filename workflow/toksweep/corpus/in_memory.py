"""Prepare records that a caller holds in memory, all of them as training text."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import chain

from toksweep.config import limits
from toksweep.config.schema import Config
from toksweep.corpus.census import Census
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.marking import UnitFinder
from toksweep.corpus.sources import Record
from toksweep.errors import InputError, excerpt
from toksweep.store.corpus import line_batches
from toksweep.store.inventory import Inventory

_SOURCE = "the given text"


def marked_lines(config: Config, records: Iterable[str]) -> tuple[list[str], Inventory]:
    """Records are checked and cut as in a sweep. What a sweep would print is a Python warning."""
    finder, cutting, census = UnitFinder(config), Cutting(), Census(_SOURCE)
    lines = chain.from_iterable(
        cutting.lines(record, finder.mark(record), finder) for record in _checked(records)
    )
    marked: list[str] = []
    for batch in line_batches(lines):
        census.add("train", batch)
        marked += (line.marked for line in batch)
    if not marked:
        raise InputError(f"{_SOURCE} holds no unit. Give at least one line that is not blank.")
    finder.require_a_match()
    for warning in finder.warnings():
        warnings.warn(warning, stacklevel=2)
    return marked, census.inventory(config)


def _checked(texts: Iterable[object]) -> Iterator[Record]:
    for number, text in enumerate(texts, 1):
        place = f"{_SOURCE}, line {number}"
        if not isinstance(text, str):
            raise InputError(f"{place}: {excerpt(text)} is not text. Give a string for each line.")
        if len(text) > limits.LINE_CHARACTERS:
            raise InputError(
                f"{place}: over {limits.LINE_CHARACTERS:,} characters. Give it as several lines."
            )
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"{place}: half of a surrogate pair is not text. Repair or remove it."
            ) from None
        yield Record(text, _SOURCE, number)
