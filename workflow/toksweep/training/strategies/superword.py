"""Byte-level BPE that first learns merges inside words, and then merges across words.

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
_MOST_JOINED = 8  # the most first-stage tokens that one entry may join


class Superword(ByteLevel):
    """Trains BPE in two stages: the first builds words, and the second joins them.

    The saved tokenizer splits text only at numbers.
    """

    splits_words = False
    # The share of the learned pieces that the first stage gets; docs/strategies.md says why.
    inside_words: ClassVar[float] = 0.95

    _word_merges = Merges([])
    _word_pieces_asked = 0
    _word_library = ""

    @property
    def nests(self) -> bool:
        return False  # The second stage starts at a different merge for each size.

    @property
    def saved_pattern(self) -> str:
        """The saved tokenizer's splitting regex, which splits text only at numbers.

        The digits of a number are grouped in the same way as by `self.word_pattern`.
        """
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
            # Ask for extra merges, since overlong and duplicate pieces are dropped below.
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
        """The first stage's merges. They are cached, since smaller sizes use a prefix of them."""
        if budget.pieces > self._word_pieces_asked or library != self._word_library:
            # Training further costs little, and avoids training again for a larger size.
            self._word_pieces_asked, self._word_library = 4 * budget.pieces, library
            ahead = replace(budget, pieces=self._word_pieces_asked)
            self._word_merges = self.learnable.learn(Merges, library, self.view, ahead)
        return self._word_merges.cut(budget.pieces)

    def _in_tokens_of(self, words: Merges) -> tuple[View, dict[int, str]]:
        """Encode the text with the first stage's merges, and write each token as one character.

        Returns that text, and the table that translates the characters back into tokens.
        """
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
