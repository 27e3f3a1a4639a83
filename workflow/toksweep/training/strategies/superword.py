"""Byte-level BPE that learns inside words first, and across them for its last entries.

This is the method of SuperBPE (Liu et al. 2025).
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import ClassVar

from tokenizers import Tokenizer, models

from toksweep.training.algorithms import Vocabulary
from toksweep.training.algorithms.bpe import Merges
from toksweep.training.strategies.bytelevel import ByteLevel
from toksweep.training.view import FIRST_STAND_IN, Budget, View

_MOST_STAND_INS = 0x110000 - FIRST_STAND_IN - 256
_MOST_JOINED = 8  # tokens of the first stage, in one entry


class Superword(ByteLevel):
    """The saved file splits only at numbers. Its first merges make words; its last join them."""

    splits_words = False
    inside_words: ClassVar[float] = 0.95  # the share of the pieces; docs/strategies.md says why

    _word_merges = Merges([])
    _word_pieces_asked = 0
    _word_library = ""

    @property
    def nests(self) -> bool:
        return False  # Each size has its own switch point.

    @property
    def saved_pattern(self) -> str:
        """All text between two numbers is one piece. The word pattern groups the digits."""
        return rf"\P{{N}}+|(?:{self.word_pattern})"

    @cached_property
    def widest_view(self) -> View:
        return self.split_by(self.saved_pattern)

    def learn(self, library: str, budget: Budget) -> Vocabulary:
        pieces = min(round(self.inside_words * budget.pieces), _MOST_STAND_INS)
        words = self._inside_words(library, replace(budget, pieces=pieces))
        view, spelling = self._in_tokens_of(words)
        asked = budget.pieces - len(words.pieces)
        while True:
            # Some merges spell too long a piece, or one that is there already, so ask for more.
            asked += asked // 4
            joins = Merges.learn(library, view, Budget(asked, _MOST_JOINED, budget.effort))
            pairs = [(a.translate(spelling), b.translate(spelling)) for a, b in joins.pairs]
            merges = Merges(list(dict.fromkeys([*words.pairs, *pairs])))
            merges = merges.keeping(lambda piece: len(piece) <= budget.longest)
            merges = self.learnable.part_of(merges).cut(budget.pieces)
            if len(merges.pieces) == budget.pieces or len(joins.pieces) < asked:
                return merges
            asked *= 2

    def _inside_words(self, library: str, budget: Budget) -> Merges:
        """A smaller size starts with the same merges as a larger one, so they are kept."""
        if budget.pieces > self._word_pieces_asked or library != self._word_library:
            # Training further costs little, and spares training again for the next size.
            self._word_pieces_asked, self._word_library = 4 * budget.pieces, library
            ahead = replace(budget, pieces=self._word_pieces_asked)
            self._word_merges = self.learnable.learn(Merges, library, self.view, ahead)
        return self._word_merges.cut(budget.pieces)

    def _in_tokens_of(self, words: Merges) -> tuple[View, dict[int, str]]:
        """The text as the saved file would cut it so far, with one symbol for each token."""
        entries = dict(enumerate([*sorted(self.characters), *words.pieces], FIRST_STAND_IN))
        ids = {entry: n for n, entry in entries.items()}
        so_far = Tokenizer(models.BPE(ids, list(words.pairs)))
        lines: list[str] = []
        runs = iter(self._runs)
        while batch := list(islice(runs, 1000)):
            for run, encoding in zip(batch, so_far.encode_batch_fast(batch), strict=True):
                lines += ["".join(map(chr, encoding.ids))] * self._runs[run]
        return View(lines), entries

    @property
    def _runs(self) -> Counter[str]:
        return self.widest_view.chunks
