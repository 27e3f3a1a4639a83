"""Choose the passages of the corpus that a report quotes.

People share reports, so a passage must not hold a *one-off*: a long string that occurs only once in
the corpus, such as an API key.
"""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from typing import NamedTuple

from toksweep.store.corpus import Line, line_batches
from toksweep.units import UnitSyntax
from toksweep.units.one_offs import LONGEST_SHORT, occurring, quotable_ranges

SHORTEST, TYPICAL, LONGEST = 25, 70, 120  # The length of a passage that is easy to read.
_SEARCHED = 1000  # Passages are taken from this many characters at the start of a line.


class Passage(NamedTuple):
    """The part of a preprocessed line, from character `start` to `end`, that may be quoted."""

    line: Line
    text: str  # the whole preprocessed line
    start: int
    end: int
    is_usual: bool = True  # whether every word of the line, however short, recurs in the corpus

    @property
    def is_whole(self) -> bool:
        return (self.start, self.end) == (0, len(self.text))

    @property
    def size(self) -> int:
        """The passage's length in bytes, since some tokenizers spend a token on each byte."""
        return len(self.text[self.start : self.end].encode())

    def shortened(self) -> "Passage":
        if self.size <= LONGEST:
            return self
        start = len(self.text) - len(self.text[self.start :].lstrip())
        kept = self.text[start : self.end].encode()[:TYPICAL].decode(errors="ignore")
        return self._replace(start=start, end=start + len(kept))


def whole(line: Line, syntax: UnitSyntax) -> Passage:
    text = syntax.unmark(line.marked)
    return Passage(line, text, 0, len(text))


def quotable(lines: Sequence[Line], corpus: Iterable[Line], syntax: UnitSyntax) -> list[Passage]:
    """Return each line's longest passage that has no long string found only once in `corpus`.

    `corpus` must include `lines`.
    """
    passages = [whole(line, syntax) for line in lines]
    # Equal lines count once, since a sample may hold copies that the corpus does not.
    distinct = {line.marked: line for line in corpus}.values()
    texts = [
        syntax.unmark("\n".join(line.marked for line in batch)) for batch in line_batches(distinct)
    ]
    starts = [passage.text[:_SEARCHED] for passage in passages]
    ranges = quotable_ranges(starts, texts, syntax.delimiter)
    words = [set(text.split()) for text in starts]
    recurring = occurring(set().union(*words), texts, at_least=2)
    found = []
    for passage, (start, end), its in zip(passages, ranges, words, strict=True):
        if end == _SEARCHED:  # The search may have stopped just inside a one-off.
            end = max(start, end - LONGEST_SHORT)
        found.append(passage._replace(start=start, end=end, is_usual=its <= recurring))
    return found


def fit_to_show(passages: Sequence[Passage], count: int) -> list[Passage]:
    """Return the passages that are suitable as examples in a report.

    Passages that cover a whole line are preferred. If there are fewer than `count` of those, parts
    of lines are returned too.
    """
    # If most lines have only words that recur, a line with a unique word may hold a password or a
    # name, so leave such lines out.
    if 2 * len(usual := [p for p in passages if p.is_usual]) > len(passages):
        passages = usual
    if len(found := [passage for passage in passages if passage.is_whole]) >= count:
        return found
    if found := [p for p in passages if p.text[p.start : p.end].strip()]:
        return found
    # Every line is a single long, unique string, such as a protein. Show only its first characters.
    return [p._replace(start=0, end=min(LONGEST_SHORT, len(p.text))) for p in passages]


def most_readable(passages: Sequence[Passage], count: int) -> list[Passage]:
    """Return the `count` passages that are nearest to a typical length. Long ones are shortened."""
    nearest = nsmallest(count, fit_to_show(passages, count), key=lambda p: abs(p.size - TYPICAL))
    return [passage.shortened() for passage in nearest]


def spread(lines: Iterable[Line], count: int) -> list[Line]:
    """Return at most `count` distinct lines, evenly spaced through `lines`."""
    distinct = list({line.marked: line for line in lines}.values())
    return distinct[:: (len(distinct) - 1) // count + 1] if distinct else []
