"""What every strategy does: show text to an algorithm, and turn its answer into entries."""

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
from toksweep.units import Language, stretches_of
from toksweep.units.components import BYTE_ENTRIES, WHITESPACE, Component
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.roles import with_task_tokens


class Strategy(ABC):
    """The defaults suit a strategy whose algorithm sees characters."""

    splits_words: ClassVar[bool] = False
    spells_all_bytes: ClassVar[bool] = False
    algorithms: ClassVar[Sequence[str]]  # those that suit the two facts above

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
        """`has_copies` says that lines were repeated to give their group more weight."""
        self.config = config
        self.language = config.language.as_written_in(marked)
        if self.spells_all_bytes:  # No text is unknown to it, so it gets no unknown token unasked.
            tokens = with_task_tokens(config.special_tokens, config.model.task)
            self.language = replace(self.language, special_tokens=tokens)
        self.inventory = inventory
        self.algorithm = algorithm
        self._marked, self._has_copies = marked, has_copies

    @cached_property
    def stretches(self) -> list[str]:
        takes_spaces = self.language.collapses or self.notation.around_special_tokens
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
    def same_as(language: Language, *, has_spaces: bool) -> str | None:
        """The strategy whose view this one's equals on such a corpus, if any."""
        return None

    @cached_property
    def view(self) -> View:
        return View(self.notation.write(self.stretches))

    @property
    def widest_view(self) -> View:
        """The text, split only where no piece at all may cross."""
        return self.view

    @cached_property
    def learnable(self) -> Learnable:
        # A copy must not make a string recur. Copies cannot be told from the corpus's own repeats.
        text = self._view_of(list(set(self._marked))) if self._has_copies else self.widest_view
        return Learnable(text, self._view_of_units_and_short_strings)

    def _view_of_units_and_short_strings(self) -> View:
        words = [*self.inventory.known, *short_strings(self.stretches)]
        separator = JOINT if self.language.delimiter else GAP
        # Each word stands as it does at the start of a line, and as it does within one.
        return self._view_of([before + word for word in words for before in ("", separator)])

    def _view_of(self, marked: Sequence[str]) -> View:
        return type(self)(self.config, self.inventory, self.algorithm, marked).widest_view

    @property
    def characters(self) -> frozenset[str]:
        written = "".join(self.notation.write(list(self.inventory.alphabet)))
        rare = "" if self.byte_fallback else self.notation.rare_markers
        if not self.algorithm.has_byte_fallback:  # No setting could keep whitespace otherwise.
            rare += WHITESPACE.replace(" ", "")
        return frozenset(written + self.notation.markers + rare)

    @property
    def byte_fallback(self) -> bool:
        wanted = self.config.byte_fallback and not self.spells_all_bytes
        return wanted and self.algorithm.has_byte_fallback

    @property
    def fixed(self) -> list[str]:
        """The first entries. Bytes are ordinary ones, because special ones vanish on decode."""
        return [*self.language.special_tokens, *(BYTE_ENTRIES if self.byte_fallback else ())]

    @cached_property
    def required(self) -> list[str]:
        """The other entries that are needed before anything is learned."""
        return sorted(self.characters | self.view.symbols)

    @cached_property
    def smallest(self) -> int:
        return len({*self.fixed, *self.required})

    def pieces_to_learn(self, size: int) -> int:
        return size - self.smallest

    @property
    def nests(self) -> bool:
        """Whether each size is the start of every larger one."""
        return self.algorithm.nests

    def learn(self, library: str, budget: Budget) -> Vocabulary:
        return self.learnable.learn(self.algorithm, library, self.view, budget)

    def compile(self, learned: Vocabulary, size: int) -> Vocabulary:
        """Turn what was learned from the view into the vocabulary to save."""
        return learned
