"""An algorithm is a kind of vocabulary: how it is learned, by which libraries, and how it is saved.

Each name in config/choices.py is a module here, whose ALGORITHM is a subclass of `Vocabulary`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import ClassVar, Self

from toksweep.training.view import Atoms, Budget, View
from toksweep.units.components import Component


class Vocabulary(ABC):
    """Subclasses are dataclasses of plain values, so that they can be stored as JSON."""

    libraries: ClassVar[Sequence[str]]
    sentencepiece_type: ClassVar[str | None] = None  # its name in a .model file, if it has one
    nests: ClassVar[bool] = False  # whether `cut` gives just what training for that size would
    longest_word: ClassVar[int | None] = None  # set if text must be split into words to encode it
    has_byte_fallback: ClassVar[bool] = True
    works_on_bytes: ClassVar[bool] = True

    @classmethod
    def learn(cls, library: str, view: View, budget: Budget) -> Self:
        """Learn the same vocabulary every time, and never more pieces than the budget has."""
        if not budget.pieces or budget.longest < 2 or all(len(c) < 2 for c in view.chunks):
            return cls.untrained(view)  # The libraries treat these cases as errors.
        return cls.train(library, view, budget).cut(budget.pieces)

    def cut(self, pieces: int) -> Self:
        """Keep the single symbols, and the best of the longer pieces."""
        kept = set([piece for piece in self.pieces if len(piece) > 1][:pieces])
        return self.keeping(lambda piece: len(piece) == 1 or piece in kept)

    @classmethod
    @abstractmethod
    def train(cls, library: str, view: View, budget: Budget) -> Self: ...

    @classmethod
    @abstractmethod
    def untrained(cls, view: View) -> Self:
        """The vocabulary of single symbols."""

    @property
    @abstractmethod
    def pieces(self) -> list[str]:
        """The best piece comes first."""

    @abstractmethod
    def keeping(self, wanted: Callable[[str], bool]) -> Self: ...

    @abstractmethod
    def respelled(self, spelling: Mapping[int, str]) -> Self:
        """The vocabulary with some symbols replaced, as by `str.translate`."""

    @abstractmethod
    def model(
        self,
        fixed: Sequence[str],
        required: Sequence[str],
        unknown: str | None,
        byte_fallback: bool,
    ) -> Component:
        """The model of a tokenizer.json, whose entries are the fixed, required and learned ones."""

    @classmethod
    def is_worth_deriving(cls, view: View, budget: Budget) -> bool:
        """Whether pruning a larger vocabulary saves real time over training this one."""
        return False

    def pruned(self, view: View, budget: Budget) -> Self:
        """A smaller vocabulary that is derived from this one."""
        return self.cut(budget.pieces)

    def with_exact_sums(self) -> Self:
        """The vocabulary with any scores rounded, so that every library adds them up alike."""
        return self

    @staticmethod
    def exceptions(model: Component) -> list[str]:
        """Sentences on where other libraries, or other versions, read this model differently."""
        return []

    @staticmethod
    def scored_entries(model: Component) -> list[tuple[str, float]]:
        """The entries of a saved model, scored for SentencePiece, if it has this algorithm."""
        raise NotImplementedError

    # Only an algorithm that the atomic strategy can use, one with no `longest_word`, needs the next
    # three.

    @classmethod
    def entries_for(cls, atoms: Atoms) -> list[str]:
        """The entries, beyond single characters, that make each unit and ending one token."""
        raise NotImplementedError

    @classmethod
    def parts_of(cls, atoms: Atoms) -> list[str]:
        """Optional entries for spelling unknown units, the best first, if it needs any."""
        return []

    def spelled_out(self, atoms: Atoms, parts: Sequence[str]) -> Self:
        """Spell each symbol as its atom, in such a way that no token can cut a unit."""
        raise NotImplementedError


def algorithm_named(name: str) -> type[Vocabulary]:
    algorithm: type[Vocabulary] = import_module(f"{__name__}.{name}").ALGORITHM
    return algorithm


def algorithm_of(model: Component) -> type[Vocabulary]:
    """The algorithm that saved this model."""
    return algorithm_named(model["type"].lower())
