"""Draw a random sample of the corpus. Each part of the corpus is read and sampled separately.

Text is sampled in *slots*. A slot is a short record, or about 250 characters of a long one. Each
slot gets a random number, and is drawn if the number is below the sampling rate of its language or
source. The number depends only on the seed and the slot's position in the whole corpus, so the
sample is the same however the text is divided into files.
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
from toksweep.units import UnitSyntax, units_of
from toksweep.units.kinds import GAP

_COUNTED_LABELS = 200_000
_CHARACTERS_COUNTED_AT_ONCE = 200_000
_LINE_END = re.compile(r"\n(?=[ \t]*+\S)")
_WORD_END = re.compile(r"\S(?=\s)")


class Excerpts(NamedTuple):
    """The pieces of a long record that were drawn for the sample."""

    hashed: int  # the hash of the whole record, which decides its split
    pieces: list[str]
    are_preprocessed: bool


class Drawn(NamedTuple):
    split: str  # whether the record's file is a training, validation or test file
    record: Record  # Its text may be empty if there are excerpts.
    excerpts: Excerpts | None = None


@dataclass
class Draw:
    """The text that was sampled from one slice of the corpus."""

    drawn: list[Drawn] = field(default_factory=list)
    # Counts of the units in the text that was not drawn. Empty if `units.kind` is `text`.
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
    """Sample the records `rows`. They are one slice of the corpus, and `part` is its index."""
    if not allotment.is_sample:
        return Draw([Drawn(split, record) for split, record in rows])
    drawer = _Drawer(allotment, finder)
    lottery = _Lottery(finder.config, allotment, part)
    for split, record in rows:
        drawer.add(split, record, lottery.drawn_slots(split, record))
    return drawer.finished()


def hash_in_sample(record: Record, marked: str, config: Config) -> int:
    """The hash that assigns a record to a split, when only a sample of the corpus is used.

    A long record gets the same hash whether all of it or only some pieces of it were sampled.
    """
    if config.syntax.kind == "text" and len(record.text) > LONG_CHARACTERS:
        return _hash_of_document(record.text, config.seed)
    return line_hash(marked, config.seed)


class _Lottery:
    """Picks the slots (short pieces of text) to sample, by a seeded random number for each."""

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
        """A random number for each of a record's `slots` pieces, seeded by `record.together`.

        Translations of one text have the same `together` label, so they get the same numbers and
        are sampled together. The numbers differ from piece to piece, so a very long text, such as a
        genome, can be sampled in part.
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
        self._is_closed_set = finder.syntax.kind != "text"
        self._draw = Draw()
        self._uncounted: list[str] = []  # marked text that was not drawn
        self._uncounted_characters = 0

    def add(self, split: str, record: Record, slots: Sequence[int]) -> None:
        """Add the chosen pieces of a record to the sample. `slots` has their indices, in order."""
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
            # Sequence lengths are measured on whole records. Keep a record whole if its first slot
            # is drawn, which gives long and short records the same chance.
            kept = record if slots[0] == 0 else record._replace(text="")
            if excerpts.pieces:
                self._draw.drawn.append(Drawn(split, kept, excerpts))

    def finished(self) -> Draw:
        self._count_now()
        return self._draw

    def _excerpts_of_text(self, record: Record, slots: Sequence[int]) -> Excerpts:
        # A user's regex may match across a cut, so apply it to the whole record first. The built-in
        # preprocessing steps give the same result on each piece, so they can wait.
        has_pattern = bool(pattern_keys(self._finder.config))
        text = self._finder.preprocessed(record) if has_pattern else record.text
        pieces = _pieces_of_text(
            text, slots, slots_in(record.text), self._finder.syntax.without_steps
        )
        hashed = _hash_of_document(record.text, self._seed)
        return Excerpts(hashed, list(filter(str.strip, pieces)), has_pattern)

    def _excerpts_of_units(self, split: str, record: Record, slots: set[int]) -> Excerpts:
        """Cut a record at unit boundaries, and return the pieces that `slots` picks for the sample.

        In training text, the units of the other pieces are counted, so that no rare unit is missed.
        """
        syntax, marked = self._finder.syntax, self._finder.mark(record)
        lines, pieces = Cutting().lines(record, marked, self._finder), []
        for n, line in enumerate(lines):
            if n * slots_in(record.text) // len(lines) in slots:
                pieces.append(syntax.unmark(line.marked))
            elif split == "train":
                self._count(line.marked)
        return Excerpts(line_hash(marked, self._seed), pieces, bool(syntax.preprocess))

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
    text: str, drawn: Sequence[int], slots: int, syntax: UnitSyntax
) -> Iterator[str]:
    """Divide `text` into `slots` pieces of similar length, and yield those numbered in `drawn`."""

    def start_of(slot: int) -> int:
        if slot in (0, slots):
            return len(text) if slot else 0
        return _boundary_near(len(text) * slot // slots, text, syntax)

    return (text[start_of(slot) : start_of(slot + 1)] for slot in drawn)


def _boundary_near(position: int, text: str, syntax: UnitSyntax) -> int:
    """A place to cut the text just after `position`: the end of a line, else of a word or unit."""
    end = position + SLOT_CHARACTERS // 2
    if found := _LINE_END.search(text, position, end) or _WORD_END.search(text, position, end):
        return found.end()
    for token in syntax.special_tokens:
        if (start := text.find(token, max(position - len(token), 0), position + len(token))) >= 0:
            return start + len(token)
    units = units_of(syntax.mark(text[position:end]))
    return position + (len(syntax.unmark(units[0])) if units else 0)


def _hash_of_document(text: str, seed: int) -> int:
    """Hash a long text, ignoring its whitespace. This is fast because no units are looked for."""
    return line_hash(hashlib.sha256(text.encode().translate(None, b" \t\r\n")).hexdigest(), seed)
