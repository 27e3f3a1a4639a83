"""What every strategy does: show text to an algorithm, and turn its answer into entries."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from toksweep.config.choices import ALGORITHMS
from toksweep.config.schema import Config
from toksweep.store.corpus import Inventory
from toksweep.training.algorithms import Vocabulary, algorithm_named
from toksweep.training.strategies.notation import Notation
from toksweep.training.view import Budget, View
from toksweep.units import Language, stretches_of
from toksweep.units.components import BYTE_ENTRIES, WHITESPACE, Component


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
    ) -> None:
        self.config = config
        self.language = config.language.as_written_in(marked)
        self.inventory = inventory
        self.algorithm = algorithm
        self._marked = marked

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
        return self.algorithm.learn(library, self.view, budget)

    def compile(self, learned: Vocabulary, size: int) -> Vocabulary:
        """Turn what was learned from the view into the vocabulary to save."""
        return learned
