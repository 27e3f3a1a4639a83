"""Split at every unit boundary: no token spans units, though one may cut a unit."""

from toksweep.train.strategies.base import Strategy
from toksweep.train.strategies.notation import Notation, spaces_as
from toksweep.train.view import BARRIER
from toksweep.units import Language
from toksweep.units.components import split_at
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.markers import SPACE


class Presplit(Strategy):
    pre_tokenizer = split_at(BARRIER, "Removed")

    def make_notation(self) -> Notation:
        # A separator goes with the unit after it.
        marks = [(JOINT, BARRIER + self.language.delimiter), (GAP, BARRIER + " ")]
        changes = [(old, new) for old, new in marks if old != new]
        return spaces_as(SPACE, self.language, self.inventory.alphabet, changes)

    @staticmethod
    def same_as(language: Language, *, has_spaces: bool) -> str | None:
        return "whitespace" if language.spaced else None
