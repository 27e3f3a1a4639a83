"""What every strategy does: show text to a trainer, and turn its answer into entries."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from toksweep.store.inventory import Inventory
from toksweep.train.libraries import ALGORITHMS
from toksweep.train.strategies.notation import Notation
from toksweep.train.vocabulary import BARRIER, Scores, View, Vocabulary
from toksweep.units import Language
from toksweep.units.components import Component


class Strategy(ABC):
    """The defaults suit a strategy whose trainer sees characters."""

    algorithms: ClassVar[Sequence[str]] = ALGORITHMS
    spells_all_bytes: ClassVar[bool] = False
    pre_tokenizer: ClassVar[Component | None] = None

    def __init__(self, language: Language, inventory: Inventory) -> None:
        self.language = language
        self.inventory = inventory

    @abstractmethod
    def make_notation(self) -> Notation: ...

    @cached_property
    def notation(self) -> Notation:
        return self.make_notation()

    def same_as(self, *, has_spaces: bool) -> str | None:
        """The strategy whose view this one's equals on such a corpus, if any."""
        return None

    def view(self, stretches: Sequence[str]) -> View:
        return View(self.notation.write(stretches))

    def required(self, algorithm: str, view: View) -> list[str]:
        """The entries needed before anything is learned, special tokens and bytes aside."""
        return sorted(self.characters | view.symbols)

    def compile(self, learned: Vocabulary, required: Sequence[str], longest: int) -> Vocabulary:
        """The vocabulary to save, with no piece of more than `longest` units where it can tell."""
        if isinstance(learned, Scores):
            return Scores(dict.fromkeys(required, learned.lowest) | learned.of)
        return learned

    @property
    def characters(self) -> frozenset[str]:
        written = "".join(self.notation.write(list(self.inventory.alphabet)))
        return frozenset(written + self.notation.markers) - {BARRIER}
