"""Unigram and bigram models of a token stream, which price held-out tokens in bits."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toksweep.measuring.batch import Encoded, Floats, Ints

DISCOUNT = 0.75


class TokenModel:
    """The symbols are the vocabulary and an end-of-line symbol, which also starts each line."""

    def __init__(self, vocab_size: int, batches: Iterable[tuple[Encoded, Floats]]) -> None:
        """Each batch comes with how often each of its lines occurs."""
        self._symbols = symbols = vocab_size + 1
        self._pairs: Ints = np.zeros(0, np.int64)
        self._pair_counts: Floats = np.zeros(0)
        waiting: list[tuple[Ints, Floats]] = []
        for encoded, repeats in batches:
            before, after = self._steps(encoded.ids, encoded.lengths)
            weights = np.repeat(repeats, encoded.lengths + 1)
            waiting.append((before * symbols + after, weights))
            # A merge sorts all pairs so far, so it waits until there are as many new ones.
            if sum(len(pairs) for pairs, _ in waiting) > len(self._pairs):
                self._merge(waiting)
        if waiting:
            self._merge(waiting)

        before, after = np.divmod(self._pairs, symbols)
        self.counts = np.bincount(after, self._pair_counts, symbols)
        self._followers = np.bincount(before, minlength=symbols)
        self._unigram = _add_half(self.counts)
        self._continuation = _add_half(np.bincount(after, minlength=symbols).astype(np.float64))

    def line_bits(self, ids: Ints, lengths: Ints) -> tuple[Floats, Floats]:
        """Each line's code length under the unigram model, and under Kneser-Ney bigrams."""
        before, after = self._steps(ids, lengths)
        pairs = before * self._symbols + after
        found = np.minimum(np.searchsorted(self._pairs, pairs), len(self._pairs) - 1)
        kept = np.where(self._pairs[found] == pairs, self._pair_counts[found] - DISCOUNT, 0.0)
        seen, backoff = self.counts[before], self._continuation[after]
        freed = DISCOUNT * self._followers[before]
        bigram = np.where(seen > 0, (kept + freed * backoff) / np.maximum(seen, 1), backoff)
        line = np.repeat(np.arange(len(lengths)), lengths + 1)

        def by_line(probabilities: Floats) -> Floats:
            return np.bincount(line, -np.log2(probabilities)).astype(np.float64)

        return by_line(self._unigram[after]), by_line(bigram)

    def _steps(self, ids: Ints, lengths: Ints) -> tuple[Ints, Ints]:
        """Every symbol to predict, and the one before it."""
        after = np.insert(ids, np.cumsum(lengths), self._symbols - 1)
        return np.roll(after, 1), after

    def _merge(self, waiting: list[tuple[Ints, Floats]]) -> None:
        pairs = np.concatenate([self._pairs, *(pairs for pairs, _ in waiting)])
        weights = np.concatenate([self._pair_counts, *(weights for _, weights in waiting)])
        self._pairs, index = np.unique(pairs, return_inverse=True)
        self._pair_counts = np.bincount(index, weights).astype(np.float64)
        waiting.clear()


def _add_half(counts: NDArray[Any]) -> Floats:
    smoothed: Floats = (counts + 0.5) / (counts.sum() + 0.5 * len(counts))
    return smoothed
