"""Interpolated modified Kneser-Ney n-gram models of tokens. One fit gives all orders.

Each line is modelled as its tokens followed by an end-of-line symbol. That symbol is also the
context of the line's first token, and no context reaches into the previous line.

An n-gram is stored as one integer key, `prefix * symbols + last`. Here `prefix` is the index of its
first n - 1 symbols in the table of the order below, and `last` is its last symbol. So fitting an
order takes one sort.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toksweep.measuring.tokens.batch import Floats, Ints

ORDERS = (1, 2, 3, 4)
_TEXTBOOK_DISCOUNT = 0.75


@dataclass(frozen=True)
class _Estimate:
    """One order's terms in P(symbol | context) = kept[n-gram] + passed[context] * P(lower order).

    The last item of each array is for an unseen n-gram or context, which has the index -1.
    """

    kept: NDArray[np.floating[Any]]
    passed: NDArray[np.floating[Any]]

    def interpolate(self, grams: Ints, contexts: Ints, below: Floats) -> Floats:
        interpolated: Floats = self.kept[grams] + self.passed[contexts] * below
        return interpolated


class NgramModel:
    """An n-gram model of a tokenized text.

    `ids` holds the tokens of all lines in one flat array, and `lengths` the number of tokens in
    each line. `symbols` is the vocabulary size, and `weights` says how often each line occurs.
    """

    def __init__(
        self, ids: Ints, lengths: Ints, symbols: int, weights: Floats | Ints | None = None
    ) -> None:
        self._symbols = symbols + 1
        self._keys: list[Ints] = []
        # Kneser-Ney needs two estimates for each order. The highest order of a model uses plain
        # counts. A lower order uses continuation counts: how many distinct symbols precede the
        # n-gram.
        self._as_highest: list[_Estimate] = []
        self._as_lower: list[_Estimate] = []

        stream = self._with_line_ends(ids, lengths)
        repeats = None if weights is None else np.repeat(weights, lengths + 1)
        grams = np.zeros(len(stream), np.int64)
        counts: Floats = np.zeros(0)
        for order in ORDERS:
            contexts = self._contexts(order, stream, grams)
            fits = contexts >= 0
            keys = contexts[fits] * self._symbols + stream[fits]
            keys, found = _distinct(keys)
            if order > 1:
                self._as_lower.append(self._estimate(_continuations(counts, grams[fits], found)))
            self._keys.append(keys)
            counts = np.bincount(found, None if repeats is None else repeats[fits]).astype(
                np.float64
            )
            self._as_highest.append(self._estimate(counts))
            if order == 1:
                self._unigram = _add_half(np.bincount(keys, counts, self._symbols))
            elif order == 2:
                self._bigram = self._discounted(counts, np.full(len(keys), _TEXTBOOK_DISCOUNT))
            grams.fill(-1)
            grams[fits] = found

    def line_bits(self, ids: Ints, lengths: Ints) -> Floats:
        """The bits that each line costs, including its end. There is a row for each of ORDERS."""
        return _by_line(self.probabilities(ids, lengths), lengths)

    def textbook_line_bits(self, ids: Ints, lengths: Ints) -> Floats:
        """The bits that each line costs under two simpler models, with a row for each model.

        The first is a unigram with add-½ smoothing, and the second a bigram with a fixed discount.
        """
        stream = self._with_line_ends(ids, lengths)
        contexts = np.roll(_look_up(self._keys[0], stream), 1)
        grams = _look_up(self._keys[1], contexts * self._symbols + stream)
        preceding = np.bincount(self._keys[1] % self._symbols, minlength=self._symbols)
        bigram = self._bigram.interpolate(grams, contexts, _add_half(preceding)[stream])
        return _by_line(np.array([self._unigram[stream], bigram]), lengths)

    def probabilities(self, ids: Ints, lengths: Ints) -> Floats:
        """The probability of each token and each line end, with one row for each n-gram order."""
        stream = self._with_line_ends(ids, lengths)
        rows = np.empty((len(ORDERS), len(stream)))
        below = np.full(len(stream), 1 / self._symbols)
        grams = np.zeros(len(stream), np.int64)
        for row, order in enumerate(ORDERS):
            contexts = self._contexts(order, stream, grams)
            grams = _look_up(self._keys[row], contexts * self._symbols + stream)
            rows[row] = self._as_highest[row].interpolate(grams, contexts, below)
            if order < ORDERS[-1]:
                below = self._as_lower[row].interpolate(grams, contexts, below)
        return rows

    def _with_line_ends(self, ids: Ints, lengths: Ints) -> Ints:
        return np.insert(ids, np.cumsum(lengths), self._symbols - 1)

    def _contexts(self, order: int, stream: Ints, shorter_grams: Ints) -> Ints:
        """For each token: the index of the `order - 1` symbols before it, in the n-gram table.

        The index is -1 if training never saw those symbols, or if they reach into the previous
        line.
        """
        if order == 1:
            return np.zeros(len(stream), np.int64)
        # The stream ends in a line end, which rolls round to start the first line.
        contexts = np.roll(shorter_grams, 1)
        if order > 2:
            contexts[np.roll(stream, 1) == self._symbols - 1] = -1
        return contexts

    def _estimate(self, counts: Floats) -> _Estimate:
        """Smooth one order's n-gram counts with modified Kneser-Ney discounts.

        The result is stored as float32 to save memory.
        """
        capped = np.minimum(counts, 5).astype(np.int8)
        taken = discounts(np.bincount(capped, minlength=5))[np.minimum(capped, 3)]
        exact = self._discounted(counts, taken)
        return _Estimate(exact.kept.astype(np.float32), exact.passed.astype(np.float32))

    def _discounted(self, counts: Floats, taken: Floats) -> _Estimate:
        """Apply the discounts `taken` to `counts`, the n-gram counts of the order fitted last.

        The probability that the discounts free up goes to the next lower order.
        """
        contexts = self._keys[-1] // self._symbols
        size = len(self._keys[-2]) if len(self._keys) > 1 else 1
        totals = np.bincount(contexts, counts, size + 1)
        passed = np.ones(size + 1)
        np.divide(np.bincount(contexts, taken, size + 1), totals, passed, where=totals > 0)
        return _Estimate(np.append((counts - taken) / totals[contexts], 0.0), passed)


def discounts(counts_of_counts: Ints) -> Floats:
    """The discounts for counts of 0, 1, 2, and 3 or more, by Chen and Goodman's formula.

    With too few n-grams, the formula gives a discount that is not between 0 and the count. Half the
    count is then used.
    """
    count = np.arange(1, 4)
    once, twice = counts_of_counts[1:3]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = counts_of_counts[2:5] / counts_of_counts[1:4]
        taken = count - (count + 1) * once / (once + 2 * twice) * ratios
    usable = (taken > 1e-9) & (taken < count - 1e-9)
    return np.concatenate([[0.0], np.where(usable, taken, count / 2)])


def _distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct keys, and each key's index among them.

    This is `np.unique(keys, return_inverse=True)`, but three times as fast: each key's position is
    packed into its low bits, so that a plain sort is enough.
    """
    low_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + low_bits > 63:
        return np.unique(keys, return_inverse=True)
    packed = np.sort(keys << low_bits | np.arange(len(keys)))
    ordered = packed >> low_bits
    is_new = np.diff(ordered, prepend=-1) > 0
    places = np.empty_like(keys)
    places[packed & (1 << low_bits) - 1] = np.cumsum(is_new) - 1
    return ordered[is_new], places


def _add_half(counts: NDArray[Any]) -> Floats:
    smoothed: Floats = (counts + 0.5) / (counts.sum() + 0.5 * len(counts))
    return smoothed


def _by_line(probabilities: Floats, lengths: Ints) -> Floats:
    line = np.repeat(np.arange(len(lengths)), lengths + 1)
    return np.array([np.bincount(line, row) for row in -np.log2(probabilities)], np.float64)


def _continuations(counts: Floats, grams: Ints, longer_grams: Ints) -> Floats:
    """How many distinct symbols precede each n-gram.

    Nothing precedes an n-gram that starts a line, so that n-gram keeps its plain count.
    """
    endings = np.empty(longer_grams.max(initial=-1) + 1, np.int64)
    endings[longer_grams] = grams
    preceding = np.bincount(endings, minlength=len(counts))
    return np.where(preceding > 0, preceding, counts)


def _look_up(keys: Ints, wanted: Ints) -> Ints:
    """The index of each wanted key in the sorted `keys`, or -1 if it is absent."""
    if not len(keys):
        return np.full(len(wanted), -1)
    # Searching in ascending order uses the processor's cache well, which saves more time than the
    # sort costs.
    order, places = np.argsort(wanted), np.empty(len(wanted), np.int64)
    places[order] = np.minimum(np.searchsorted(keys, wanted[order]), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)
