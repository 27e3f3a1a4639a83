"""How hard a Unigram trainer works. Both libraries take the same settings."""

from dataclasses import dataclass

from toksweep.trainers.vocabulary import Budget, View

# Symbols of distinct text times the longest piece. Below this, full effort costs little.
_CHEAP = 500_000


@dataclass(frozen=True)
class Effort:
    seed_pieces: int = 1_000_000
    em_iterations: int = 2


def unigram_effort(view: View, budget: Budget) -> Effort:
    """The libraries' defaults, or for `fast` fewer seeds and half the EM steps.

    Too few seeds cost up to 15% in bits, and a lower shrinking factor 3%; see docs/performance.md.
    """
    symbols = sum(map(len, view.chunks))
    # Words repeat, so a view that is split into them is cheap at any length.
    if not budget.fast or view.word_marker or symbols * budget.longest < _CHEAP:
        return Effort()
    seeds = max(20_000, 20 * budget.pieces, symbols // 25)
    return Effort(seed_pieces=min(seeds, Effort.seed_pieces), em_iterations=1)
