"""The tokenization algorithms: BPE, Unigram and WordPiece.

Each algorithm named in config/choices.py has a module here. The module's ALGORITHM is a subclass of
`Vocabulary` that says which libraries can train it, and how it is trained and saved.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import ClassVar, Self

from toksweep.training.view import Atoms, Budget, View
from toksweep.units.components import Component


class Vocabulary(ABC):
    """The pieces that one algorithm has learned, and the methods to train, shrink and save them.

    A piece is a learned token: a string of the symbols (characters) of the training text.
    Subclasses are dataclasses of plain values, so that they can be stored as JSON.
    """

    libraries: ClassVar[Sequence[str]]
    # The model type in a .model file, if there is one.
    sentencepiece_type: ClassVar[str | None] = None
    # Whether cutting back a larger vocabulary gives the same result as training a smaller one.
    nests: ClassVar[bool] = False
    # The most characters in a word, if the algorithm can only encode text that is split into words.
    longest_word: ClassVar[int | None] = None
    has_byte_fallback: ClassVar[bool] = True
    works_on_bytes: ClassVar[bool] = True

    @classmethod
    def learn(cls, library: str, view: View, budget: Budget) -> Self:
        """Train a vocabulary of at most `budget.pieces` pieces. Every run gives the same result."""
        if not budget.pieces or budget.longest < 2 or all(len(c) < 2 for c in view.chunks):
            return cls.untrained(view)  # The libraries raise an error if there is nothing to learn.
        return cls.train(library, view, budget).cut(budget.pieces)

    def cut(self, pieces: int) -> Self:
        """Keep all single symbols, and at most `pieces` longer pieces, the best first."""
        kept = set([piece for piece in self.pieces if len(piece) > 1][:pieces])
        return self.keeping(lambda piece: len(piece) == 1 or piece in kept)

    @classmethod
    @abstractmethod
    def train(cls, library: str, view: View, budget: Budget) -> Self: ...

    @classmethod
    @abstractmethod
    def untrained(cls, view: View) -> Self:
        """A vocabulary with no learned pieces, which encodes the text one symbol at a time."""

    @property
    @abstractmethod
    def pieces(self) -> list[str]:
        """The pieces of the vocabulary, from the best to the worst."""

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
        """The `model` section of a tokenizer.json for this vocabulary.

        Ids go first to the `fixed` entries (special tokens and bytes), then to the `required`
        entries (such as the alphabet), and last to the learned pieces.
        """

    @classmethod
    def is_worth_deriving(cls, view: View, budget: Budget) -> bool:
        """Whether pruning a larger vocabulary down to this budget is much faster than training."""
        return False

    def pruned(self, view: View, budget: Budget) -> Self:
        """Shrink this vocabulary to the budget, as a faster alternative to training again."""
        return self.cut(budget.pieces)

    def with_exact_sums(self) -> Self:
        """Round any scores so that their sums are exact, and thus equal in every library."""
        return self

    @staticmethod
    def exceptions(model: Component) -> list[str]:
        """Notes for the user on cases in which other libraries or versions encode differently."""
        return []

    @staticmethod
    def scored_entries(model: Component) -> list[tuple[str, float]]:
        """Each entry of a saved model, with the score that it gets in a SentencePiece file."""
        raise NotImplementedError

    # Only the atomic strategy calls the next three methods. It never uses an algorithm that has a
    # `longest_word`, so those algorithms need not implement them.

    @classmethod
    def entries_for(cls, atoms: Atoms) -> list[str]:
        """The multi-character entries needed to encode each known unit as a single token.

        If a marker such as `‸` ends each unit, every character also gets an entry like `g‸`.
        """
        raise NotImplementedError

    @classmethod
    def parts_of(cls, atoms: Atoms) -> list[str]:
        """Optional fragments of units, best first, that encode unseen units in fewer tokens."""
        return []

    def spelled_out(self, atoms: Atoms, parts: Sequence[str]) -> Self:
        """Turn a vocabulary that was trained on placeholder characters into one for real text.

        In training, each unit or separator was written as one character, and `atoms` maps these
        back. The result never cuts a known unit. `parts` are extra entries from `parts_of`.
        """
        raise NotImplementedError


def algorithm_named(name: str) -> type[Vocabulary]:
    algorithm: type[Vocabulary] = import_module(f"{__name__}.{name}").ALGORITHM
    return algorithm


def algorithm_of(model: Component) -> type[Vocabulary]:
    """The algorithm class for the `model` section of a tokenizer.json."""
    return algorithm_named(model["type"].lower())
