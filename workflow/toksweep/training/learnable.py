"""Keep strings that occur only once in the training text out of the vocabulary.

A trainer with spare vocabulary learns such strings, and ends up storing every API key in a log. A
limit on token length would not help, since a key can be put together from its parts. So a piece
must occur at least twice, unless it is part of a known unit, a short word or a short line.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from toksweep.training.algorithms import Vocabulary
from toksweep.training.view import Budget, View
from toksweep.units.components import WHITESPACE
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.one_offs import LONGEST_SHORT, occurring

Learned = TypeVar("Learned", bound=Vocabulary)

# Matches a word: a run of units with no whitespace of the original text between them.
_WORD = re.compile(f"[^{re.sub(f'[ {JOINT}]', '', WHITESPACE)}]+")


@dataclass(frozen=True)
class Learnable:
    """Filters a vocabulary so that it holds no piece that occurs only once in the text."""

    text: View  # the training text, without the repeats that corpus.balance adds
    # Returns the text whose pieces are allowed even if they occur only once.
    make_allowed: Callable[[], View]

    def learn(self, algorithm: type[Learned], library: str, view: View, budget: Budget) -> Learned:
        """Train a vocabulary with `algorithm`, leaving out pieces that occur only once.

        Extra pieces are learned to fill the places of those that are left out.
        """
        # BPE's vocabularies can be cut back exactly, so asking for spare pieces does no harm there,
        # and saves a second round of training.
        asked = budget.pieces + budget.pieces // 4 if algorithm.nests else budget.pieces
        while True:
            learned = algorithm.learn(library, view, replace(budget, pieces=asked))
            kept = self.part_of(learned)
            found, left = len(_longer_pieces(learned)), len(_longer_pieces(kept))
            if left == found and asked == budget.pieces:
                return learned
            if left >= budget.pieces or found < asked:
                return kept.cut(budget.pieces)
            asked = 4 * asked if algorithm.nests else budget.pieces + 2 * (found - left)

    def part_of(self, learned: Learned) -> Learned:
        """Remove from `learned` the pieces that occur only once in the training text.

        A piece is kept anyway if it is part of a known unit, a short word or a short line.
        """
        pieces = _longer_pieces(learned)
        if once := pieces - occurring(pieces, _at_most_twice(self.text), at_least=2):
            once -= occurring(once, self._allowed.chunks, at_least=1)
        return learned.keeping(lambda piece: piece not in once) if once else learned

    @cached_property
    def _allowed(self) -> View:
        return self.make_allowed()


def short_strings(marked: Sequence[str]) -> list[str]:
    """The distinct short words and short lines of the training text.

    The lines in `marked` must have their unit boundaries marked and their special tokens removed.
    """
    strings = {*marked, *_WORD.findall(GAP.join(set(GAP.join(marked).split(GAP))))}
    return [string for string in strings if len(string) - string.count(JOINT) <= LONGEST_SHORT]


def _longer_pieces(vocabulary: Vocabulary) -> set[str]:
    return {piece for piece in vocabulary.pieces if len(piece) > 1}


def _at_most_twice(view: View) -> Iterator[str]:
    for chunk, count in view.chunks.items():
        yield from [chunk] * min(count, 2)
