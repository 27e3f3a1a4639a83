"""Cut lines at unit boundaries: trainers choke on long ones, and a split needs enough of them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from toksweep.units import Language, units_of
from toksweep.units.kinds import GAP, JOINT

_FEW_LINES = 50
_FEWEST_UNITS = 8
BOUNDARY = re.compile(f"[{JOINT}{GAP}](?![{JOINT}{GAP}])")


@dataclass(frozen=True)
class Cutting:
    """Lengths are in characters of marked text."""

    above: int = 4000
    piece: int = 1000

    @classmethod
    def suited_to(cls, marked_lines: Iterable[str]) -> "Cutting":
        """Reads only until it has seen that the corpus has enough distinct lines."""
        distinct = set()
        for marked in marked_lines:
            distinct.add(marked)
            if len(distinct) >= _FEW_LINES:
                return cls()
        length = sum(map(len, distinct))
        units = sum(len(units_of(marked)) for marked in distinct)
        piece = max(length // _FEW_LINES, _FEWEST_UNITS * length // max(units, 1))
        return cls(above=2 * piece, piece=piece) if piece < cls.piece else cls()

    def pieces(self, raw: str, marked: str, language: Language) -> Iterator[str]:
        """Raw pieces of a line, each to be preprocessed as a line of its own."""
        if language.preprocess and language.mark(language.unmark(marked)) != marked:
            # A second pass would change the text, so cut it as it was before the first.
            marked = replace(language, preprocess=()).mark(raw)
        start = 0
        while len(marked) - start > 1.5 * self.piece:
            cut = marked.find(GAP, start + self.piece, start + self.piece * 3 // 2)
            if cut < 0:
                boundary = BOUNDARY.search(marked, start + self.piece)
                if not boundary:
                    break
                cut = boundary.start()
            yield language.unmark(marked[start:cut])
            start = cut + 1
        yield language.unmark(marked[start:])
