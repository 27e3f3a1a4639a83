"""The kinds of model that can be extended, and how each takes new entries."""

import math
import statistics
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from toksweep.training.extension.merges import saved_merges
from toksweep.units.components import Component

_SCORE_MARGIN = 0.01


@dataclass(frozen=True)
class Entry:
    """A token to add to a vocabulary: a missing character, or the merge of two other tokens."""

    piece: str
    parts: tuple[str, ...] = ()
    rank: int = 0  # the priority of its merge among the new merges; the lowest is applied first


class ExtendableModel(ABC):
    continuing_prefix = ""  # WordPiece's `##`, which marks an entry that does not begin a word

    def __init__(self, saved: Component, ids: Mapping[str, int]) -> None:
        """Wrap `saved`, the `model` section of a pretrained tokenizer.json.

        `ids` is the whole vocabulary, including added tokens such as `<s>`. Those are written into
        the extended model too, because `tokenizers` would otherwise change their ids on loading.
        """
        self.saved, self.ids = saved, ids

    @abstractmethod
    def with_entries(self, entries: Sequence[Entry]) -> Component:
        """The `model` section of tokenizer.json with `entries` added, after the highest old id."""

    def bare(self, piece: str) -> str:
        """The piece without WordPiece's prefix for the middle of a word: `##ing` gives `ing`."""
        return piece.removeprefix(self.continuing_prefix) or piece

    def joined(self, left: str, right: str) -> str:
        return left + self.bare(right)

    def _numbered(self, entries: Sequence[Entry]) -> dict[str, int]:
        first = max(self.ids.values()) + 1
        return {**self.ids, **{entry.piece: n for n, entry in enumerate(entries, first)}}


class Bpe(ExtendableModel):
    def with_entries(self, entries: Sequence[Entry]) -> Component:
        """Add the entries, and put their merges last so that the old merges still apply first."""
        # tiktoken uses an entry's id as the priority of its merge, so ids follow the merges.
        entries = sorted(entries, key=lambda entry: entry.rank)
        pairs = [*self.saved["merges"], *(entry.parts for entry in entries if entry.parts)]
        return self.saved | {"vocab": self._numbered(entries), "merges": saved_merges(pairs)}


class WordPiece(ExtendableModel):
    def __init__(self, saved: Component, ids: Mapping[str, int]) -> None:
        super().__init__(saved, ids)
        self.continuing_prefix = saved["continuing_subword_prefix"]

    def with_entries(self, entries: Sequence[Entry]) -> Component:
        return self.saved | {"vocab": self._numbered(entries)}


class Unigram(ExtendableModel):
    def with_entries(self, entries: Sequence[Entry]) -> Component:
        """Add the entries, each with the median of the old scores or, if necessary, a higher one.

        Unigram uses a piece only if it outscores every way to split it into shorter pieces. The old
        scores do not change, so text with no new piece keeps its tokens.
        """
        old = self.saved["vocab"]
        scores = dict(old)
        median, lowest = statistics.median(scores.values()), min(scores.values())
        for piece in sorted((entry.piece for entry in entries), key=len):
            scores[piece] = round(max(median, _best_score(piece, scores) + _SCORE_MARGIN), 3)
        beyond = sorted((n, token) for token, n in self.ids.items() if n >= len(old))
        added = [[token, lowest] for _, token in beyond]
        return self.saved | {
            "vocab": [*old, *added, *([e.piece, scores[e.piece]] for e in entries)]
        }


def _best_score(text: str, scores: Mapping[str, float]) -> float:
    """The highest total score of any way to spell the text in these pieces."""
    best = [0.0]
    for end in range(1, len(text) + 1):
        best.append(max(best[n] + scores.get(text[n:end], -math.inf) for n in range(end)))
    return best[-1]


MODELS: dict[str, type[ExtendableModel]] = {"BPE": Bpe, "Unigram": Unigram, "WordPiece": WordPiece}
