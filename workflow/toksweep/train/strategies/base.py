"""What every strategy does: show text to a trainer, and turn its answer into entries."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from toksweep.config.choices import ALGORITHMS
from toksweep.config.schema import Config
from toksweep.store.inventory import Inventory
from toksweep.train.algorithms import Vocabulary, algorithm_named
from toksweep.train.strategies.notation import Notation
from toksweep.train.view import BARRIER, View
from toksweep.units import Language
from toksweep.units.components import Component


class Strategy(ABC):
    """The defaults suit a strategy whose trainer sees characters."""

    algorithms: ClassVar[Sequence[str]]
    spells_all_bytes: ClassVar[bool] = False
    pre_tokenizer: ClassVar[Component | None] = None

    def __init_subclass__(cls) -> None:
        cls.algorithms = [name for name in ALGORITHMS if cls.suits(algorithm_named(name))]

    def __init__(self, config: Config, inventory: Inventory, algorithm: type[Vocabulary]) -> None:
        self.config = config
        self.language = config.language
        self.inventory = inventory
        self.algorithm = algorithm

    @classmethod
    def suits(cls, algorithm: type[Vocabulary]) -> bool:
        if algorithm.needs_words and cls.pre_tokenizer is None:
            return False
        return algorithm.works_on_bytes or not cls.spells_all_bytes

    @abstractmethod
    def make_notation(self) -> Notation: ...

    @cached_property
    def notation(self) -> Notation:
        return self.make_notation()

    @staticmethod
    def same_as(language: Language, *, has_spaces: bool) -> str | None:
        """The strategy whose view this one's equals on such a corpus, if any."""
        return None

    def view(self, stretches: Sequence[str]) -> View:
        return View(self.notation.write(stretches))

    def required(self, view: View) -> list[str]:
        """The entries needed before anything is learned, special tokens and bytes aside."""
        return sorted(self.characters | view.symbols)

    def compile(self, learned: Vocabulary) -> Vocabulary:
        """Turn what was learned from the view into the vocabulary to save."""
        return learned

    @property
    def characters(self) -> frozenset[str]:
        written = "".join(self.notation.write(list(self.inventory.alphabet)))
        return frozenset(written + self.notation.markers) - {BARRIER}
