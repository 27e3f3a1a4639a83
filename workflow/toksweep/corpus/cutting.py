"""Cut long records at unit boundaries: trainers choke on them, and a split needs enough lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from toksweep.corpus.marking import UnitFinder
from toksweep.reading.sources import Record
from toksweep.store.corpus import Line
from toksweep.units import units_of
from toksweep.units.kinds import GAP, JOINT

_FEW_RECORDS = 50
_FEWEST_UNITS = 8
BOUNDARY = re.compile(f"[{JOINT}{GAP}](?![{JOINT}{GAP}])")


@dataclass(frozen=True)
class Cutting:
    """Records longer than `above` are cut into pieces. Lengths are in marked characters."""

    above: int = 4000
    piece: int = 1000
    few_records: bool = False

    @classmethod
    def suited_to(cls, marked_records: Iterable[str]) -> "Cutting":
        """Cut finer if there are few distinct records. It reads no more than it needs to tell."""
        distinct = set()
        for marked in marked_records:
            distinct.add(marked)
            if len(distinct) >= _FEW_RECORDS:
                return cls()
        length = sum(map(len, distinct))
        units = sum(len(units_of(marked)) for marked in distinct)
        piece = max(length // _FEW_RECORDS, _FEWEST_UNITS * length // max(units, 1))
        if piece < cls.piece:
            return cls(above=2 * piece, piece=piece, few_records=True)
        return cls(few_records=True)

    def lines(self, record: Record, marked: str, finder: UnitFinder) -> list[Line]:
        """The record as one line, as several if it is long, or as none if it holds no unit."""
        if not marked or marked.isspace():
            return []
        if len(marked) <= self.above:
            return [Line(record.text, marked, False, record.group, record.together)]
        # The record was preprocessed whole, so its pieces are past the steps. Their units are
        # found afresh, as a tokenizer will find them: a pattern may look beyond a cut.
        preprocessed = bool(finder.language.preprocess)
        return [
            Line(text, marked_piece, preprocessed, record.group, record.together)
            for text in map(finder.language.unmark, self._pieces(marked))
            if (marked_piece := finder.mark_piece(record._replace(text=text))).strip()
        ]

    def _pieces(self, marked: str) -> Iterator[str]:
        """Cut at a space if one is near, and otherwise at the next boundary between units."""
        start = 0
        while len(marked) - start > 1.5 * self.piece:
            cut = marked.find(GAP, start + self.piece, start + self.piece * 3 // 2)
            if cut < 0:
                boundary = BOUNDARY.search(marked, start + self.piece)
                if not boundary:
                    break
                cut = boundary.start()
            yield marked[start:cut]
            start = cut + 1
        yield marked[start:]
