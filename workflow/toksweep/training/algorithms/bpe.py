"""Byte-pair encoding (BPE): repeatedly merge the most frequent pair of adjacent tokens."""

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
    """A BPE vocabulary, stored as its list of merges."""

    pairs: Sequence[tuple[str, str]]  # in order of priority

    libraries: ClassVar[Sequence[str]] = ("tokenizers", "sentencepiece")
    sentencepiece_type: ClassVar[str | None] = "BPE"
    nests = True

    @classmethod
    def train(cls, library: str, view: View, budget: Budget) -> Self:
        if library == "sentencepiece":
            # SentencePiece has no list of merges: it joins any two adjacent tokens that form a
            # piece. So every way to split a piece into two other pieces becomes a merge.
            pieces = sentencepiece.scores(view, budget, model_type="bpe")
            return cls(
                [
                    (piece[:i], piece[i:])
                    for piece in pieces
                    for i in range(1, len(piece))
                    if piece[:i] in pieces and piece[i:] in pieces
                ]
            )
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
        return type(self)(
            [(a, b) for a, b in self.pairs if wanted(a + b) and wanted(a) and wanted(b)]
        )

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
            # Write each merge as "left right", because tokenizers before 0.20 cannot read pairs.
            # This is safe because no entry contains a space.
            "merges": [f"{left} {right}" for left, right in self.pairs],
        }

    @staticmethod
    def scored_entries(model: Component) -> list[tuple[str, float]]:
        """Give earlier merges higher scores, because SentencePiece merges by highest score."""
        pieces = dict.fromkeys(merge.replace(" ", "") for merge in model["merges"])
        rank = {piece: n for n, piece in enumerate(pieces, 1)}
        return [(entry, -float(rank.get(entry, 0))) for entry in model["vocab"]]

    @classmethod
    def entries_for(cls, atoms: Atoms) -> list[str]:
        return _building_merges(atoms).pieces

    def spelled_out(self, atoms: Atoms, parts: Sequence[str]) -> Self:
        """Put the merges that build whole units before the learned merges that join units.

        Otherwise a merge that was learned for `A:5` could take the start of the unit `A:50`.
        """
        learned = self.respelled(str.maketrans(dict(atoms.spelling))).pairs
        return type(self)([*_building_merges(atoms).pairs, *learned])


@lru_cache(maxsize=1)
def _building_merges(atoms: Atoms) -> Merges:
    """The BPE merges that build each known unit from its characters.

    They come from running BPE on the list of distinct units until each unit is one token.

    Every unit starts or ends with a marker character (`▁mg` or `mg‸`), so these merges never join
    two units. An end marker is merged first: `g` and `‸` become `g‸` before any other merge.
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
