"""Byte-pair encoding: join the most frequent pair of neighbours, again and again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import ClassVar, Self

from tokenizers import models, trainers

from toksweep.training.algorithms import Vocabulary
from toksweep.training.libraries import huggingface, sentencepiece
from toksweep.training.view import FIRST_STAND_IN, Atoms, Budget, View
from toksweep.units.components import Component


@dataclass(frozen=True)
class Merges(Vocabulary):
    pairs: Sequence[tuple[str, str]]  # in order of priority

    libraries: ClassVar[Sequence[str]] = ("tokenizers", "sentencepiece")
    sentencepiece_type: ClassVar[str | None] = "BPE"
    nests = True

    @classmethod
    def train(cls, library: str, view: View, budget: Budget) -> Self:
        if library == "sentencepiece":
            # SentencePiece joins any two neighbours that spell a piece, so each split is a merge.
            pieces = sentencepiece.scores(view, budget, model_type="bpe")
            splits = ((piece[:i], piece[i:]) for piece in pieces for i in range(1, len(piece)))
            return cls([(a, b) for a, b in splits if a in pieces and b in pieces])
        trainer = trainers.BpeTrainer(
            vocab_size=len(view.symbols) + budget.pieces,
            max_token_length=budget.longest + 1,  # This bound is exclusive.
            show_progress=False,
        )
        return cls([(a, b) for a, b in huggingface.fit(models.BPE(), trainer, view)["merges"]])

    @classmethod
    def untrained(cls, view: View) -> Self:
        return cls([])

    @property
    def pieces(self) -> list[str]:
        return list(dict.fromkeys(left + right for left, right in self.pairs))

    def keeping(self, wanted: Callable[[str], bool]) -> Self:
        return type(self)([(a, b) for a, b in self.pairs if all(map(wanted, (a + b, a, b)))])

    def respelled(self, spelling: Mapping[int, str]) -> Self:
        return type(self)([(a.translate(spelling), b.translate(spelling)) for a, b in self.pairs])

    def model(
        self,
        fixed: Sequence[str],
        required: Sequence[str],
        unknown: str | None,
        byte_fallback: bool,
    ) -> Component:
        entries = dict.fromkeys([*fixed, *required, *self.pieces])
        return {
            "type": "BPE",
            "dropout": None,
            "unk_token": unknown,
            "continuing_subword_prefix": None,
            "end_of_word_suffix": None,
            "fuse_unk": True,
            "byte_fallback": byte_fallback,
            "vocab": {entry: n for n, entry in enumerate(entries)},
            # Versions before 0.20 cannot read merges as pairs. No entry holds a space.
            "merges": [f"{left} {right}" for left, right in self.pairs],
        }

    @staticmethod
    def scored_entries(model: Component) -> list[tuple[str, float]]:
        """SentencePiece makes the piece with the best score first."""
        pieces = dict.fromkeys(merge.replace(" ", "") for merge in model["merges"])
        rank = {piece: n for n, piece in enumerate(pieces, 1)}
        return [(entry, -float(rank.get(entry, 0))) for entry in model["vocab"]]

    @classmethod
    def entries_for(cls, atoms: Atoms) -> list[str]:
        return _building_merges(atoms).pieces

    def spelled_out(self, atoms: Atoms, parts: Sequence[str]) -> Self:
        """Complete every unit before the first learned merge, so `A:5` never takes from `A:50`."""
        learned = self.respelled(str.maketrans(dict(atoms.spelling))).pairs
        return type(self)([*_building_merges(atoms).pairs, *learned])


@lru_cache(maxsize=1)
def _building_merges(atoms: Atoms) -> Merges:
    """Run BPE on distinct units until each is one piece, so that they share what parts they can.

    Each unit has its marker at one end, so no merge can reach from one unit into the next.
    Endings are joined first, and so the trainer sees each as one symbol.
    """
    units, endings = atoms.units, atoms.endings
    taken = set("".join(units))
    free = (symbol for symbol in map(chr, count(FIRST_STAND_IN)) if symbol not in taken)
    symbols = dict(zip(endings, free, strict=False))
    view = View([unit[:-2] + symbols[unit[-2:]] for unit in units] if endings else units)
    learned = Merges.learn("tokenizers", view, Budget(pieces=view.length, longest=view.length))
    spelling = {ord(symbol): ending for ending, symbol in symbols.items()}
    return Merges([*((e[0], e[1]) for e in endings), *learned.respelled(spelling).pairs])


ALGORITHM = Merges
