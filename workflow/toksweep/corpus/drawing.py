"""The second pass over a part of the corpus: draw its share of the sample.

Each slot of the corpus has a random number, and is drawn if that is below its group's rate. The
numbers follow from the seed and the slot's place in the whole corpus, so the sample is the same
however the text is divided into files and parts.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import PCG64

from toksweep.config.schema import Config
from toksweep.corpus.allotment import Allotment
from toksweep.corpus.census import check_distinct_units
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.marking import UnitFinder, pattern_keys
from toksweep.corpus.splitting import HASHES, line_hash
from toksweep.corpus.survey import LONG_CHARACTERS, SLOT_CHARACTERS, slots_in
from toksweep.reading.parts import Row
from toksweep.reading.sources import Record
from toksweep.store.files import write_text
from toksweep.units import Language, units_of
from toksweep.units.kinds import GAP

_COUNTED_LABELS = 200_000
_CHARACTERS_COUNTED_AT_ONCE = 200_000
_LINE_END = re.compile(r"\n(?=[ \t]*+\S)")
_WORD_END = re.compile(r"\S(?=\s)")


class Excerpts(NamedTuple):
    """The drawn pieces of a long record."""

    hashed: int  # of the whole record, which decides its split
    pieces: list[str]
    are_preprocessed: bool


class Drawn(NamedTuple):
    split: str  # of the file that it is in
    record: Record  # Its text is empty if only its excerpts are kept.
    excerpts: Excerpts | None = None


@dataclass
class Draw:
    """What one part gives to the sample."""

    drawn: list[Drawn] = field(default_factory=list)
    # For a closed set, the units of the corpus's text that was not drawn.
    other_units: Counter[str] = field(default_factory=Counter)

    def save(self, path: Path) -> None:
        write_text(path, json.dumps([self.drawn, self.other_units]))

    @classmethod
    def load(cls, path: Path) -> "Draw":
        rows, other_units = json.loads(path.read_bytes())
        drawn = [
            Drawn(split, Record(*record), excerpts and Excerpts(*excerpts))
            for split, record, excerpts in rows
        ]
        return cls(drawn, Counter(other_units))


def draw(rows: Iterable[Row], part: int, allotment: Allotment, finder: UnitFinder) -> Draw:
    """`rows` are those of the part with this number."""
    if not allotment.is_sample:
        return Draw([Drawn(split, record) for split, record in rows])
    drawer = _Drawer(allotment, finder)
    lottery = _Lottery(finder.config, allotment, part)
    for split, record in rows:
        drawer.add(split, record, lottery.drawn_slots(split, record))
    return drawer.finished()


def hash_in_sample(record: Record, marked: str, config: Config) -> int:
    """The hash of a record that was drawn whole. It is the same as if excerpts had been drawn."""
    if config.language.kind == "text" and len(record.text) > LONG_CHARACTERS:
        return _hash_of_document(record.text, config.seed)
    return line_hash(marked, config.seed)


class _Lottery:
    """Gives each slot of a part a random number below HASHES, and draws the low ones."""

    def __init__(self, config: Config, allotment: Allotment, part: int) -> None:
        self._seed, self._corpus = config.seed, config.corpus
        self._numbers = PCG64(config.seed).advance(allotment.first_slots[part]).random_raw
        self._highest = {
            split: {group: int(rate * HASHES) - 1 for group, rate in rates.items()}
            for split, rates in allotment.rates.items()
        }
        self._slots_of_label: Counter[tuple[str, str, str]] = Counter()

    def drawn_slots(self, split: str, record: Record) -> list[int]:
        slots, highest = slots_in(record.text), self._highest[split][record.group]
        if slots == 1:
            drawn = [0] if self._numbers() <= highest else []
        else:
            drawn = np.flatnonzero(self._numbers(slots) <= highest).tolist()
        if record.together and self._corpus.of_group(record.group).keep_together:
            return [
                n for n, number in enumerate(self._by_label(record, slots)) if number <= highest
            ]
        return drawn

    def _by_label(self, record: Record, slots: int) -> Iterator[int]:
        """Translations get the same numbers, so that the groups are compared on the same rows.

        Counting a label's slots keeps one with much text, such as a genome, from being drawn
        either whole or not at all.
        """
        if len(self._slots_of_label) > _COUNTED_LABELS:
            self._slots_of_label.clear()
        key = record.together, record.group, record.source
        first = self._slots_of_label[key]
        self._slots_of_label[key] += slots
        return (line_hash(f"{first + n} {record.together}", self._seed) for n in range(slots))


class _Drawer:
    def __init__(self, allotment: Allotment, finder: UnitFinder) -> None:
        self._name, self._finder, self._seed = allotment.name, finder, finder.config.seed
        self._is_closed_set = finder.language.kind != "text"
        self._draw = Draw()
        self._uncounted: list[str] = []  # marked text that was not drawn
        self._uncounted_characters = 0

    def add(self, split: str, record: Record, slots: Sequence[int]) -> None:
        """`slots` are the numbers of the record's slots that were drawn, in order."""
        if not slots:
            if self._is_closed_set and split == "train":
                self._count(self._finder.mark(record))
        elif len(slots) == slots_in(record.text):
            self._draw.drawn.append(Drawn(split, record))
        else:
            if self._is_closed_set:
                excerpts = self._excerpts_of_units(split, record, set(slots))
            else:
                excerpts = self._excerpts_of_text(record, slots)
            # Lengths are measured on whole records. Keeping those whose first slot is drawn gives
            # every record the same chance, whatever its length.
            kept = record if slots[0] == 0 else record._replace(text="")
            if excerpts.pieces:
                self._draw.drawn.append(Drawn(split, kept, excerpts))

    def finished(self) -> Draw:
        self._count_now()
        return self._draw

    def _excerpts_of_text(self, record: Record, slots: Sequence[int]) -> Excerpts:
        # A user's pattern may reach across a cut, so it must see the whole record. The named
        # steps give the same result on each piece.
        has_pattern = bool(pattern_keys(self._finder.config))
        text = self._finder.preprocessed(record) if has_pattern else record.text
        pieces = _pieces_of_text(
            text, slots, slots_in(record.text), self._finder.language.without_steps
        )
        hashed = _hash_of_document(record.text, self._seed)
        return Excerpts(hashed, list(filter(str.strip, pieces)), has_pattern)

    def _excerpts_of_units(self, split: str, record: Record, slots: set[int]) -> Excerpts:
        """The inventory needs all units of the record, so it is marked and cut as a whole."""
        language, marked = self._finder.language, self._finder.mark(record)
        lines, pieces = Cutting().lines(record, marked, self._finder), []
        for n, line in enumerate(lines):
            if n * slots_in(record.text) // len(lines) in slots:
                pieces.append(language.unmark(line.marked))
            elif split == "train":
                self._count(line.marked)
        return Excerpts(line_hash(marked, self._seed), pieces, bool(language.preprocess))

    def _count(self, marked: str) -> None:
        self._uncounted.append(marked)
        self._uncounted_characters += len(marked)
        if self._uncounted_characters > _CHARACTERS_COUNTED_AT_ONCE:
            self._count_now()

    def _count_now(self) -> None:
        self._draw.other_units.update(units_of(GAP.join(self._uncounted)))
        self._uncounted, self._uncounted_characters = [], 0
        check_distinct_units(self._draw.other_units, self._name)


def _pieces_of_text(
    text: str, drawn: Sequence[int], slots: int, language: Language
) -> Iterator[str]:
    """The text of each drawn slot, found without marking the rest."""

    def start_of(slot: int) -> int:
        if slot in (0, slots):
            return len(text) if slot else 0
        return _boundary_near(len(text) * slot // slots, text, language)

    return (text[start_of(slot) : start_of(slot + 1)] for slot in drawn)


def _boundary_near(position: int, text: str, language: Language) -> int:
    """Where a line or a word ends soon after the position, or else where a unit does."""
    end = position + SLOT_CHARACTERS // 2
    if found := _LINE_END.search(text, position, end) or _WORD_END.search(text, position, end):
        return found.end()
    for token in language.special_tokens:
        if (start := text.find(token, max(position - len(token), 0), position + len(token))) >= 0:
            return start + len(token)
    units = units_of(language.mark(text[position:end]))
    return position + (len(language.unmark(units[0])) if units else 0)


def _hash_of_document(text: str, seed: int) -> int:
    """A hash of the raw text without its whitespace. Marking it first would take far longer."""
    return line_hash(hashlib.sha256(text.encode().translate(None, b" \t\r\n")).hexdigest(), seed)
