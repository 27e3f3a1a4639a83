"""How hard a Unigram trainer works. Both libraries take the same settings."""

from dataclasses import dataclass

from toksweep.train.vocabulary import Budget, View

# Symbols of distinct text times the longest piece. Below this, full effort costs little.
_CHEAP = 500_000


@dataclass(frozen=True)
class Effort:
    seed_pieces: int = 1_000_000
    em_iterations: int = 2


def unigram_effort(view: View, budget: Budget) -> Effort:
    """The libraries' defaults, or fewer seeds and half the EM steps; see docs/performance.md."""
    symbols = sum(map(len, view.chunks))
    if not budget.fast or symbols * budget.longest < _CHEAP or _has_recurring_words(view, symbols):
        return Effort()
    seeds = max(20_000, 20 * budget.pieces, symbols // 25)
    return Effort(seed_pieces=min(seeds, Effort.seed_pieces), em_iterations=1)


def _has_recurring_words(view: View, symbols: int) -> bool:
    """Trainers visit each distinct word once, so such a view is cheap at any length."""
    if not view.word_marker:
        return False
    words = {word for chunk in view.chunks for word in chunk.split(view.word_marker)}
    return 2 * sum(map(len, words)) < symbols
