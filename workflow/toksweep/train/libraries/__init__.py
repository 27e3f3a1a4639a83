"""Trainers take a view and return a neutral vocabulary. They know no strategy."""

import math
from collections import Counter
from importlib import import_module

from toksweep.train.vocabulary import Budget, Merges, Scores, View, Vocabulary

ALGORITHMS = ("bpe", "unigram")
# Each module has one function per algorithm. They are named here so that they load on demand.
LIBRARIES = {
    "tokenizers": "toksweep.train.libraries.huggingface",
    "sentencepiece": "toksweep.train.libraries.sentencepiece",
}


def train(library: str, algorithm: str, view: View, budget: Budget) -> Vocabulary:
    """The same vocabulary every time, and never more than the budget."""
    learned: Vocabulary
    if budget.pieces and budget.longest > 1 and any(len(chunk) > 1 for chunk in view.chunks):
        learned = getattr(import_module(LIBRARIES[library]), algorithm)(view, budget)
    else:
        learned = _single_symbols(algorithm, view)
    if isinstance(learned, Scores):
        # The last digits differ from run to run.
        learned = Scores({piece: round(score, 3) for piece, score in learned.of.items()})
    within_budget = [piece for piece in learned.pieces if len(piece) > 1][: budget.pieces]
    return learned.keeping({*view.symbols, *within_budget}.__contains__)


def _single_symbols(algorithm: str, view: View) -> Vocabulary:
    """The answer when there is nothing to learn, which the libraries treat as an error."""
    if algorithm == "bpe":
        return Merges([])
    counts = Counter("".join(view.chunks.elements()))
    return Scores({symbol: math.log(n / view.length) for symbol, n in counts.items()})
