import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from toksweep.measuring.metrics.ngram import ORDERS, NgramModel, _distinct, discounts

START = "start"


class PlainKneserNey:
    """Chen and Goodman's definition for one order, with tuples and dictionaries."""

    def __init__(self, lines, symbols, order):
        self.end, self.order = symbols, order
        seen = Counter()
        for line in lines:
            padded = (START, *line, self.end)
            for stop in range(2, len(padded) + 1):
                seen.update(padded[start:stop] for start in range(max(0, stop - order), stop))
        preceded = Counter(gram[1:] for gram in seen)
        self.followers, counts_of_counts = {}, {n: Counter() for n in range(1, order + 1)}
        for gram, count in seen.items():
            used = count if len(gram) == order or gram[0] == START else preceded[gram]
            self.followers.setdefault(gram[:-1], {})[gram[-1]] = used
            counts_of_counts[len(gram)][used] += 1
        self.counts_of_counts = counts_of_counts

    def discount(self, length, count):
        n, k = self.counts_of_counts[length], min(count, 3)
        if n[k] and n[1]:
            taken = k - (k + 1) * Fraction(n[1], n[1] + 2 * n[2]) * Fraction(n[k + 1], n[k])
            if 0 < taken < k:
                return float(taken)
        return k / 2

    def probability(self, context, symbol):
        below = self.probability(context[1:], symbol) if context else 1 / (self.end + 1)
        counts = self.followers.get(context)
        if not counts:
            return below
        taken = {s: self.discount(len(context) + 1, count) for s, count in counts.items()}
        kept = counts.get(symbol, 0) - taken.get(symbol, 0)
        return (kept + sum(taken.values()) * below) / sum(counts.values())

    def bits(self, line):
        padded = (START, *line, self.end)
        return -sum(
            math.log2(self.probability(padded[max(0, n - self.order + 1) : n], padded[n]))
            for n in range(1, len(padded))
        )


def flat(lines):
    ids = np.array([token for line in lines for token in line], np.int64)
    return ids, np.array([len(line) for line in lines], np.int64)


def random_lines(rng, count, symbols, longest):
    """Skewed, so that the counts of counts are like those of text."""
    weights = [1 / (rank + 1) ** 2 for rank in range(symbols)]
    return [rng.choices(range(symbols), weights, k=rng.randint(0, longest)) for _ in range(count)]


CASES = {
    "no lines": (0, 3, 4),
    "one line": (1, 3, 9),
    "lines shorter than the order": (30, 4, 2),
    "one symbol": (20, 1, 9),
    "enough for estimated discounts": (300, 12, 14),
}


@pytest.mark.parametrize(("count", "symbols", "longest"), CASES.values(), ids=CASES)
def test_every_order_agrees_with_a_plain_implementation(count, symbols, longest):
    rng = random.Random(count)
    training = random_lines(rng, count, symbols, longest)
    held_out = [*random_lines(rng, 15, symbols + 2, 12), *training[:3], [symbols + 1] * 3]
    bits = NgramModel(*flat(training), symbols + 2).line_bits(*flat(held_out))
    for order, row in zip(ORDERS, bits, strict=True):
        plain = PlainKneserNey(training, symbols + 2, order)
        assert row == pytest.approx([plain.bits(line) for line in held_out], rel=1e-6)


@pytest.mark.parametrize(("count", "symbols", "longest"), CASES.values(), ids=CASES)
def test_probabilities_sum_to_one_after_any_context(count, symbols, longest):
    rng = random.Random(count)
    training = random_lines(rng, count, symbols, longest)
    model = NgramModel(*flat(training), symbols + 1)
    for context in [[], [symbols], *training[:10], *random_lines(rng, 10, symbols + 1, 7)]:
        lines = [context, *([*context, symbol] for symbol in range(symbols + 1))]
        total = sum(model.probabilities(*flat([line]))[:, len(context)] for line in lines)
        assert total == pytest.approx(1, abs=1e-6)


def test_weights_stand_for_repeated_lines():
    rng = random.Random(0)
    lines, held_out = random_lines(rng, 60, 5, 8), flat(random_lines(rng, 20, 5, 8))
    weights = [rng.choice([1, 1, 2, 300]) for _ in lines]
    repeated = [line for line, weight in zip(lines, weights, strict=True) for _ in range(weight)]
    weighted = NgramModel(*flat(lines), 5, np.array(weights, np.float64))
    expected = NgramModel(*flat(repeated), 5).line_bits(*held_out)
    assert weighted.line_bits(*held_out) == pytest.approx(expected)


def test_discounts_of_a_worked_case():
    # Y = 60 / (60 + 2 * 20) = 0.6, and the discount of k is k - (k + 1) Y n[k + 1] / n[k].
    assert discounts(np.array([0, 60, 20, 10, 5])) == pytest.approx([0, 0.6, 1.1, 1.8])
    assert discounts(np.array([0, 7, 0, 0, 0])) == pytest.approx([0, 0.5, 1, 1.5])


def test_keys_are_numbered_whether_or_not_their_positions_fit_beside_them():
    keys = np.array([5, 2**62, 5, 0])
    for scale in (keys, keys >> 60):
        distinct, places = _distinct(scale)
        assert distinct.tolist() == sorted(set(scale.tolist()))
        assert distinct[places].tolist() == scale.tolist()
