"""Unigram: start from many pieces, and prune those that add least to the text's likelihood."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from tokenizers import models, trainers

from toksweep.training.algorithms import Vocabulary
from toksweep.training.algorithms.bpe import Merges
from toksweep.training.libraries import huggingface, sentencepiece
from toksweep.training.libraries.aliases import aliases_for
from toksweep.training.view import Atoms, Budget, View
from toksweep.units.components import Component

# Training work is estimated as the length of the distinct text times the longest allowed piece.
# Below this value, training is fast enough without shortcuts.
_CHEAP = 500_000
# When the `tokenizers` trainer prunes a single symbol, it adds it back afterwards. The symbol's
# score is then the lowest score plus a random multiple of this step.
_PUT_BACK_STEP = 1e-4
SCORE_STEP = 2**-10  # Multiples of a power of two add up with no rounding.
_SEED_TOTAL = 10_000_000  # SentencePiece takes seed pieces with counts, not probabilities.


@dataclass(frozen=True)
class ScoredPieces(Vocabulary):
    """A Unigram vocabulary: pieces with their log probabilities."""

    of: dict[str, float]  # the log probability of each piece and single symbol
    # The score of entries that are missing from `of`; by default the lowest score in `of`.
    floor: float | None = None

    libraries = ("tokenizers", "sentencepiece")
    sentencepiece_type = "UNIGRAM"
    works_on_bytes = False

    @classmethod
    def train(cls, library: str, view: View, budget: Budget) -> Self:
        train = _with_sentencepiece if library == "sentencepiece" else _with_tokenizers
        return cls._rounded(train(view, budget, unigram_effort(view, budget)))

    @classmethod
    def is_worth_deriving(cls, view: View, budget: Budget) -> bool:
        return budget.pieces > 0 and view.distinct_length * budget.longest >= _CHEAP

    def pruned(self, view: View, budget: Budget) -> Self:
        """Continue training from the current pieces until they fit the smaller budget.

        This always uses SentencePiece, because `tokenizers` cannot start from given pieces.
        """
        if sum(len(piece) > 1 for piece in self.of) <= budget.pieces:
            return self
        counts = {piece: math.ceil(math.exp(self.of[piece]) * _SEED_TOTAL) for piece in self.pieces}
        return self._rounded(_with_sentencepiece(view, budget, _DERIVED, counts)).cut(budget.pieces)

    @classmethod
    def untrained(cls, view: View) -> Self:
        counts = Counter("".join(view.chunks.elements()))
        return cls._rounded({symbol: math.log(n / view.length) for symbol, n in counts.items()})

    @classmethod
    def _rounded(cls, scores: dict[str, float]) -> Self:
        """Round the scores to three decimals, because later digits differ from run to run."""
        return cls({piece: round(score, 3) for piece, score in scores.items()})

    def with_exact_sums(self) -> Self:
        def stepped(score: float) -> float:
            return round(score / SCORE_STEP) * SCORE_STEP

        scores = {piece: stepped(score) for piece, score in self.of.items()}
        return type(self)(scores, self.floor and stepped(self.floor))

    @property
    def pieces(self) -> list[str]:
        return sorted(self.of, key=lambda piece: (-self.of[piece], piece))

    @property
    def lowest(self) -> float:
        return min([-1.0, *self.of.values()])

    def keeping(self, wanted: Callable[[str], bool]) -> Self:
        return type(self)({piece: score for piece, score in self.of.items() if wanted(piece)})

    def respelled(self, spelling: Mapping[int, str]) -> Self:
        """Replace symbols in each piece. If two pieces become equal, keep the higher score."""
        return type(self)({p.translate(spelling): self.of[p] for p in reversed(self.pieces)})

    def model(
        self,
        fixed: Sequence[str],
        required: Sequence[str],
        unknown: str | None,
        byte_fallback: bool,
    ) -> Component:
        entries = list(dict.fromkeys([*fixed, *required, *self.pieces]))
        scores = dict.fromkeys(required, self.floor or self.lowest) | self.of
        return {
            "type": "Unigram",
            "unk_id": entries.index(unknown) if unknown else None,
            "vocab": [[entry, scores.get(entry, 0.0)] for entry in entries],
            "byte_fallback": byte_fallback,
        }

    @staticmethod
    def exceptions(model: Component) -> list[str]:
        bytes_differ = (
            "tokenizers 0.13.3 gives the unknown token for a character that the vocabulary lacks, "
            "where later versions give its bytes."
        )
        ties = "Where two segmentations have the same score, another library may take the other."
        return [bytes_differ, ties] if model["byte_fallback"] else [ties]

    @staticmethod
    def scored_entries(model: Component) -> list[tuple[str, float]]:
        return [(entry, score) for entry, score in model["vocab"]]

    @classmethod
    def entries_for(cls, atoms: Atoms) -> list[str]:
        return [*atoms.endings, *atoms.units]

    @classmethod
    def parts_of(cls, atoms: Atoms) -> list[str]:
        """Fragments for encoding unseen units: the tokens that BPE makes on its way to each unit.

        These encode unseen units better than the pieces that Unigram would learn itself.
        """
        return Merges.entries_for(atoms)

    def spelled_out(self, atoms: Atoms, parts: Sequence[str]) -> Self:
        # A segmentation that cuts a known unit has to use a single character or a fragment. Score
        # those so low that even the longest learned piece cannot make up for using one.
        floor = round(self.lowest * (max(map(len, self.of), default=1) + 2), 3)
        spelling = str.maketrans(dict(atoms.spelling))
        scores = dict.fromkeys(atoms.spelling.values(), self.lowest)
        scores |= {piece.translate(spelling): score for piece, score in self.of.items()}
        # Of two segmentations with equally many tokens, prefer the one with commoner fragments.
        scores |= {part: round(floor - math.log(n) / 10, 3) for n, part in enumerate(parts, 2)}
        if atoms.endings:
            # Score the bare end-of-unit marker so low that it is used only as a last resort.
            scores[atoms.endings[0][-1]] = round(floor * (max(map(len, parts), default=1) + 2), 3)
        return type(self)(scores, floor)


@dataclass(frozen=True)
class Effort:
    """Speed settings of a Unigram trainer. The defaults are those of both libraries."""

    seed_pieces: int = 1_000_000
    em_iterations: int = 2
    shrinking: float = 0.75  # the share of the pieces that each round keeps


_FAST = Effort(em_iterations=1)
_DERIVED = Effort(em_iterations=1, shrinking=0.6)


def unigram_effort(view: View, budget: Budget) -> Effort:
    """Choose the trainer's settings, with fewer seed pieces and EM steps on slow inputs.

    docs/strategies.md describes the effect on time and quality.
    """
    symbols = sum(map(len, view.chunks))
    is_cheap = symbols * budget.longest < _CHEAP
    # Trainers process each distinct word only once, so text whose words repeat trains quickly.
    words_recur = 2 * view.distinct_length < symbols
    if budget.effort == "full" or is_cheap or words_recur:
        return Effort()
    seeds = max(20_000, 20 * budget.pieces, symbols // 25)
    # Single symbols count as seed pieces, so a large alphabet needs room of its own.
    if 2 * len(view.symbols) > seeds:
        seeds += len(view.symbols)
    quicker = _DERIVED if budget.effort == "derived" else _FAST
    return replace(quicker, seed_pieces=min(seeds, Effort.seed_pieces))


def _with_sentencepiece(
    view: View, budget: Budget, effort: Effort, seeds: dict[str, int] | None = None
) -> dict[str, float]:
    return sentencepiece.scores(
        view,
        budget,
        seeds,
        model_type="unigram",
        seed_sentencepiece_size=effort.seed_pieces,
        num_sub_iterations=effort.em_iterations,
        shrinking_factor=effort.shrinking,
    )


def _with_tokenizers(view: View, budget: Budget, effort: Effort) -> dict[str, float]:
    trainer = trainers.UnigramTrainer(
        vocab_size=len(view.symbols) + budget.pieces,
        max_piece_length=budget.longest,
        seed_size=effort.seed_pieces,
        n_sub_iterations=effort.em_iterations,
        shrinking_factor=effort.shrinking,
        show_progress=False,
    )
    aliases = aliases_for(view)
    learned = huggingface.fit(models.Unigram(), trainer, aliases.view)["vocab"]
    scores = {aliases.restore(piece): score for piece, score in learned}
    lowest = min(scores.values())
    put_back = lowest + _PUT_BACK_STEP * len(view.symbols)
    return {p: lowest if len(p) == 1 and s <= put_back else s for p, s in scores.items()}


ALGORITHM = ScoredPieces
