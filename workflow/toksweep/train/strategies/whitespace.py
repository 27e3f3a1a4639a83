"""Split at whitespace, as most tokenizers do: no token spans a space."""

from collections.abc import Sequence

from toksweep.train.strategies.base import Strategy
from toksweep.train.strategies.notation import Notation, spaces_as
from toksweep.train.view import View
from toksweep.units.components import split_at
from toksweep.units.markers import SPACE


class Whitespace(Strategy):
    pre_tokenizer = split_at(SPACE, "MergedWithNext")

    def make_notation(self) -> Notation:
        return spaces_as(SPACE, self.language, self.inventory.alphabet)

    def view(self, stretches: Sequence[str]) -> View:
        return View(self.notation.write(stretches), word_marker=SPACE)
