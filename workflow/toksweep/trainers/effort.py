"""How hard a Unigram trainer works. Both libraries take the same three settings."""

from dataclasses import dataclass

from toksweep.trainers.vocabulary import Budget, View


@dataclass(frozen=True)
class Effort:
    seed_pieces: int = 1_000_000
    shrinking_factor: float = 0.75
    em_iterations: int = 2


def unigram_effort(view: View, budget: Budget) -> Effort:
    if not budget.fast:
        return Effort()
    return Effort(seed_pieces=min(1_000_000, max(20 * budget.pieces, view.length // 10)))
