"""Cut long records into shorter lines, at unit boundaries.

Trainers handle very long lines badly, and a corpus of a few records needs enough lines to split.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from toksweep.corpus.marking import UnitFinder
from toksweep.reading.sources import Record
from toksweep.store.corpus import Line
from toksweep.units import UnitSyntax, units_of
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
    """Cuts records longer than `above` characters into lines of about `piece` characters.

    Both lengths include the separator characters that toksweep inserts between units.
    """

    above: int = 4000
    piece: int = 1000

    @classmethod
    def suited_to(cls, marked_records: Iterable[str]) -> "Cutting":
        """The default lengths, or shorter ones if the corpus has only a few distinct records."""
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
        """The record's lines: one if it is short, several if it is long, none if it is blank."""
        if not marked or marked.isspace():
            return []
        if len(marked) <= self.above:
            return [Line(record.text, marked, False, record.group, record.together)]
        # The record was preprocessed whole, so the pieces must not be preprocessed again. Find
        # their units anew, as a tokenizer would, since a pattern may match differently at a cut.
        preprocessed = bool(finder.syntax.preprocess)
        return [
            Line(text, marked_piece, preprocessed, record.group, record.together)
            for text in map(finder.syntax.unmark, self._pieces(marked, finder.syntax))
            if (marked_piece := finder.mark_piece(record._replace(text=text))).strip()
        ]

    def _pieces(self, marked: str, syntax: UnitSyntax) -> Iterator[str]:
        """Cut the text where tokens usually end, so that cutting barely changes the token count.

        The cut is at the end of a line or word if one is near, and otherwise between any two units.
        """
        # If the tokenizer starts every word with a space marker, cut only at the end of a word, and
        # drop the space: the marker that starts the next piece represents it.
        ends = [_WORD_END] if syntax.spaced else [_LINE_END, _WORD_END]
        start = 0
        while len(marked) - start > 1.5 * self.piece:
            near = start + self.piece, start + self.piece * 3 // 2
            found = next(filter(None, (end.search(marked, *near) for end in ends)), None)
            if not (found := found or _ANY_BOUNDARY.search(marked, near[0])):
                break
            cut = found.start()
            yield marked[start:cut]
            is_spared = marked[cut] == JOINT or (syntax.spaced and marked[cut] == GAP)
            start = cut + is_spared
        yield marked[start:]
