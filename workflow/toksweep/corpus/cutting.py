"""Cut long records at unit boundaries: trainers choke on them, and a split needs enough lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from toksweep.corpus.marking import UnitFinder
from toksweep.reading.sources import Record
from toksweep.store.corpus import Line
from toksweep.units import Language, units_of
from toksweep.units.components import WHITESPACE
from toksweep.units.kinds import GAP, JOINT, LINE_FEED, SPECIAL, TAB

_FEW_RECORDS = 50
_FEWEST_UNITS = 8
_BETWEEN_UNITS = re.sub(f"[ {JOINT}{SPECIAL}]", "", WHITESPACE)
_INDENT = f"(?:{GAP}|{TAB})"
_WORD_END = re.compile(f"(?<=[^{WHITESPACE}])(?=[{_BETWEEN_UNITS}])")
_ANY_BOUNDARY = re.compile(f"{JOINT}|(?<!\r)(?=[{_BETWEEN_UNITS}])")
_LINE_END = re.compile(f"(?<={LINE_FEED})(?={_INDENT}*+[^{WHITESPACE}])")


@dataclass(frozen=True)
class Cutting:
    """Records longer than `above` are cut into pieces. Lengths are in marked characters."""

    above: int = 4000
    piece: int = 1000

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
            return cls(above=2 * piece, piece=piece)
        return cls()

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
            for text in map(finder.language.unmark, self._pieces(marked, finder.language))
            if (marked_piece := finder.mark_piece(record._replace(text=text))).strip()
        ]

    def _pieces(self, marked: str, language: Language) -> Iterator[str]:
        """Cut where a tokenizer would, so that the pieces take about as many tokens as the whole.

        That is after a line or a word if one ends near, and else anywhere outside a unit.
        """
        # Where a marker starts every word, it starts a piece too, and stands for the space.
        ends = [_WORD_END] if language.spaced else [_LINE_END, _WORD_END]
        start = 0
        while len(marked) - start > 1.5 * self.piece:
            near = start + self.piece, start + self.piece * 3 // 2
            found = next(filter(None, (end.search(marked, *near) for end in ends)), None)
            if not (found := found or _ANY_BOUNDARY.search(marked, near[0])):
                break
            cut = found.start()
            yield marked[start:cut]
            is_spared = marked[cut] == JOINT or (language.spaced and marked[cut] == GAP)
            start = cut + is_spared
        yield marked[start:]
