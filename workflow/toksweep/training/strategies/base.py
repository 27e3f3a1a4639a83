"""The base class of strategies, which prepare training text and finish the learned vocabulary."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from toksweep.config.choices import ALGORITHMS
from toksweep.config.schema import Config
from toksweep.store.corpus import Inventory
from toksweep.training.algorithms import Vocabulary, algorithm_named
from toksweep.training.learnable import Learnable, short_strings
from toksweep.training.strategies.notation import Notation
from toksweep.training.view import Budget, View
from toksweep.units import UnitSyntax, stretches_of
from toksweep.units.components import BYTE_ENTRIES, WHITESPACE, Component
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.roles import with_task_tokens


class Strategy(ABC):
    """Decides what text a trainer sees, and how the saved tokenizer rewrites and splits text.

    The default methods suit a strategy that trains on characters.
    """

    splits_words: ClassVar[bool] = False
    spells_all_bytes: ClassVar[bool] = False
    # The algorithms that are compatible with the two flags above.
    algorithms: ClassVar[Sequence[str]]

    def __init_subclass__(cls) -> None:
        cls.algorithms = [name for name in ALGORITHMS if cls._suits(algorithm_named(name))]

    @classmethod
    def _suits(cls, algorithm: type[Vocabulary]) -> bool:
        if algorithm.longest_word and not cls.splits_words:
            return False
        return algorithm.works_on_bytes or not cls.spells_all_bytes

    def __init__(
        self,
        config: Config,
        inventory: Inventory,
        algorithm: type[Vocabulary],
        marked: Sequence[str] = (),
        *,
        has_copies: bool = False,
    ) -> None:
        """Set up the strategy for `marked`, the training lines with their unit boundaries marked.

        `has_copies` is True if the setting `corpus.balance` duplicated some of the lines.
        """
        self.config = config
        self.syntax = config.syntax.as_written_in(marked)
        # A byte-level tokenizer can encode any text, so it gets no unknown token by default.
        if self.spells_all_bytes:
            tokens = with_task_tokens(config.special_tokens, config.model.task)
            self.syntax = replace(self.syntax, special_tokens=tokens)
        self.inventory = inventory
        self.algorithm = algorithm
        self._marked, self._has_copies = marked, has_copies

    @cached_property
    def stretches(self) -> list[str]:
        """The training text, split at special tokens, with the special tokens removed."""
        takes_spaces = self.syntax.collapses or self.notation.around_special_tokens
        return stretches_of(self._marked, with_spaces=not takes_spaces)

    @abstractmethod
    def make_notation(self) -> Notation: ...

    @cached_property
    def notation(self) -> Notation:
        return self.make_notation()

    @property
    def pre_tokenizer(self) -> Component | None:
        return None

    @staticmethod
    def same_as(syntax: UnitSyntax, *, has_spaces: bool) -> str | None:
        """The name of another strategy that gives the same tokenizers for these units, or None."""
        return None

    @cached_property
    def view(self) -> View:
        """The text that the trainer sees."""
        return View(self.notation.write(self.stretches))

    @property
    def widest_view(self) -> View:
        """The training text, split only at the boundaries that no saved token can cross.

        This differs from `self.view` only in the superword strategy, whose tokens may span words.
        """
        return self.view

    @cached_property
    def learnable(self) -> Learnable:
        # Lines that corpus.balance copied must not count as repeats. They cannot be told from the
        # corpus's own duplicates, so count each distinct line once.
        text = self._view_of(list(set(self._marked))) if self._has_copies else self.widest_view
        return Learnable(text, self._view_of_units_and_short_strings)

    def _view_of_units_and_short_strings(self) -> View:
        words = [*self.inventory.known, *short_strings(self.stretches)]
        separator = JOINT if self.syntax.delimiter else GAP
        # Include each word twice: as written at the start of a line, and after a separator.
        return self._view_of([before + word for word in words for before in ("", separator)])

    def _view_of(self, marked: Sequence[str]) -> View:
        return type(self)(self.config, self.inventory, self.algorithm, marked).widest_view

    @property
    def characters(self) -> frozenset[str]:
        """The single characters that need an entry: the corpus's alphabet and the markers."""
        written = "".join(self.notation.write(list(self.inventory.alphabet)))
        rare = "" if self.byte_fallback else self.notation.rare_markers
        # This algorithm has no byte fallback, so every whitespace character needs an entry.
        if not self.algorithm.has_byte_fallback:
            rare += WHITESPACE.replace(" ", "")
        return frozenset(written + self.notation.markers + rare)

    @property
    def byte_fallback(self) -> bool:
        wanted = self.config.byte_fallback and not self.spells_all_bytes
        return wanted and self.algorithm.has_byte_fallback

    @property
    def fixed(self) -> list[str]:
        """The entries with the lowest ids: the special tokens, then any byte-fallback tokens.

        Byte tokens are not flagged as special, because decoding can drop special tokens.
        """
        return [*self.syntax.special_tokens, *(BYTE_ENTRIES if self.byte_fallback else ())]

    @cached_property
    def required(self) -> list[str]:
        """The entries needed at any size, such as the alphabet, except special and byte tokens."""
        return sorted(self.characters | self.view.symbols)

    @cached_property
    def smallest(self) -> int:
        """The smallest possible vocabulary size, which leaves no room for learned pieces."""
        return len({*self.fixed, *self.required})

    def pieces_to_learn(self, size: int) -> int:
        return size - self.smallest

    @property
    def nests(self) -> bool:
        """Whether a smaller vocabulary is always a prefix of a larger one, as in plain BPE."""
        return self.algorithm.nests

    def learn(self, library: str, budget: Budget) -> Vocabulary:
        return self.learnable.learn(self.algorithm, library, self.view, budget)

    def compile(self, learned: Vocabulary, size: int) -> Vocabulary:
        """Convert the vocabulary that the trainer learned into the vocabulary to save."""
        return learned
