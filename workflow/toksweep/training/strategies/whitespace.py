"""Split at whitespace, as most tokenizers do: no token spans a space."""

from functools import cached_property

from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import Notation, spaces_as
from toksweep.training.view import View
from toksweep.units.components import Component, split_at
from toksweep.units.markers import SPACE


class Whitespace(Strategy):
    splits_words = True

    def make_notation(self) -> Notation:
        return spaces_as(SPACE, self.config, self.inventory.alphabet)

    @property
    def pre_tokenizer(self) -> Component:
        return split_at(SPACE, "MergedWithNext")

    @cached_property
    def view(self) -> View:
        return View(self.notation.write(self.stretches), word_marker=SPACE)
