"""An algorithm is a kind of vocabulary: how it is learned, by which libraries, and how it is saved.

Each name in config/choices.py is a module here, whose ALGORITHM is a subclass of `Vocabulary`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar, Self

from toksweep.train.view import Budget, View
from toksweep.units.components import Component


class Vocabulary(ABC):
    """Subclasses are dataclasses of plain values, so that they can be stored as JSON."""

    libraries: ClassVar[Sequence[str]]
    sentencepiece_type: ClassVar[str | None] = None  # its name in a .model file, if it has one
    needs_words: ClassVar[bool] = False  # whether the text must be split before it is encoded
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
    def model(
        self, fixed: Sequence[str], required: Sequence[str], unknown: str, byte_fallback: bool
    ) -> Component:
        """The model of a tokenizer.json, whose entries are the fixed, required and learned ones."""

    @staticmethod
    def exceptions(model: Component) -> list[str]:
        """Sentences on where other libraries, or other versions, read this model differently."""
        return []

    @staticmethod
    def scored_entries(model: Component) -> list[tuple[str, float]]:
        """The entries of a saved model, scored for SentencePiece, if it has this algorithm."""
        raise NotImplementedError

    # An algorithm that does not need words also says how it keeps units whole.

    @classmethod
    def holding(cls, units: Sequence[str]) -> Self:
        """The least vocabulary in which each of these units is one token."""
        raise NotImplementedError

    def spelled_out(self, atoms: Mapping[str, str], units: Any) -> Self:
        """Spell each symbol as its atom, and add `units`, so that no token can cut an atom."""
        raise NotImplementedError


def algorithm_named(name: str) -> type[Vocabulary]:
    algorithm: type[Vocabulary] = import_module(f"{__name__}.{name}").ALGORITHM
    return algorithm


def algorithm_of(model: Component) -> type[Vocabulary]:
    """The algorithm that saved this model."""
    return algorithm_named(model["type"].lower())
