"""Split at every unit boundary: no token spans units, though one may cut a unit."""

from dataclasses import replace
from functools import cached_property

from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import Notation, spaces_as
from toksweep.training.view import BARRIER, View
from toksweep.units import Language
from toksweep.units.components import Component, split_at
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.markers import SPACE


class Presplit(Strategy):
    """A separator goes with the unit after it."""

    splits_words = True

    def make_notation(self) -> Notation:
        if self._delimiter:
            return self._plain
        marks = [(JOINT, BARRIER + self.language.delimiter), (GAP, BARRIER + " ")]
        changes = [(old, new) for old, new in marks if old != new]
        return replace(self._plain, writes=[*changes, *self._plain.writes], marks_units=True)

    @property
    def pre_tokenizer(self) -> Component:
        if self._delimiter:
            return split_at(self._delimiter, "MergedWithNext")
        return split_at(BARRIER, "Removed")

    @cached_property
    def view(self) -> View:
        lines, delimiter = self.notation.write(self.stretches), self._delimiter
        return View(
            [s.replace(delimiter, BARRIER + delimiter) for s in lines] if delimiter else lines
        )

    @cached_property
    def _plain(self) -> Notation:
        return spaces_as(SPACE, self.config, self.inventory.alphabet)

    @cached_property
    def _delimiter(self) -> str:
        """The written delimiter, if the text is split at it. Replacing it would lose offsets."""
        return self._plain.write([JOINT])[0].removeprefix(SPACE)

    @staticmethod
    def same_as(language: Language, *, has_spaces: bool) -> str | None:
        return "whitespace" if language.spaced else None
