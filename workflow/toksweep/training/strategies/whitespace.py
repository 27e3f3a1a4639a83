"""The whitespace strategy: split at whitespace, so that no token spans two words."""

from functools import cached_property

from toksweep.training.algorithms import Vocabulary
from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import Notation, spaces_as
from toksweep.training.view import BARRIER, View
from toksweep.units.components import Component, in_python, split_at
from toksweep.units.markers import SPACE

WORD = rf"{SPACE}?[^\s{SPACE}]+"
# Matches all whitespace but the marker that starts a word. It begins with a character class because
# Python then searches much faster.
_BETWEEN_WORDS = in_python(
    rf"[\s{SPACE}](?<!{SPACE}(?=[^\s{SPACE}]))(?:[\s]|{SPACE}(?![^\s{SPACE}]))*"
)


class Whitespace(Strategy):
    """Learns tokens inside words and inside runs of whitespace.

    In the training text, runs of whitespace keep plain spaces instead of `▁`. Trainers split at
    every `▁`, so they could not otherwise learn a token for an indent.
    """

    splits_words = True

    def make_notation(self) -> Notation:
        return spaces_as(SPACE, self.syntax, self.inventory.alphabet)

    @property
    def pre_tokenizer(self) -> Component:
        return split_at(WORD, "Isolated")

    @cached_property
    def view(self) -> View:
        lines = [
            _BETWEEN_WORDS.sub(lambda run: BARRIER + run[0].replace(SPACE, " ") + BARRIER, line)
            for line in self.notation.write(self.stretches)
        ]
        return View(lines, word_marker=SPACE)

    @cached_property
    def required(self) -> list[str]:
        return sorted(self.characters | (self.view.symbols - {" "}))

    def compile(self, learned: Vocabulary, size: int) -> Vocabulary:
        return learned.respelled({ord(" "): SPACE}) if " " in self.view.symbols else learned
