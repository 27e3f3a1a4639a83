"""The presplit strategy: split at every unit boundary, so that no token spans two units."""

from functools import cached_property

from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import Notation, Pattern, decoder_of, escapes, spaces_as
from toksweep.training.view import BARRIER, View
from toksweep.units import UnitSyntax
from toksweep.units.components import Component, in_python, literal, replace_text, split_at
from toksweep.units.kinds import GAP, JOINT
from toksweep.units.markers import SPACE, UNIT


class Presplit(Strategy):
    """Learns tokens inside units. A separator is attached to the unit that follows it."""

    splits_words = True

    def make_notation(self) -> Notation:
        syntax, alphabet = self.syntax, self.inventory.alphabet
        if syntax.kind == "delimited":
            return spaces_as(SPACE, syntax, alphabet)
        # Units may touch with no separator, so insert a marker between them. The pre-tokenizer
        # splits at the marker and removes it.
        writes, unescapes = escapes(UNIT, syntax, alphabet)
        writes += [
            (" ", SPACE),
            (JOINT, UNIT),
            (Pattern(r"(?<=\S)(?=[\s])"), UNIT),
            (GAP, SPACE),
        ]
        decoder = decoder_of(syntax, [replace_text(SPACE, " ")], unescapes)
        return Notation(syntax, writes, decoder, SPACE, marks_units=True)

    @property
    def pre_tokenizer(self) -> Component:
        if self.notation.marks_units:
            return split_at(UNIT, "Removed")
        return split_at(self._separator, "MergedWithNext")

    @cached_property
    def view(self) -> View:
        lines = self.notation.write(self.stretches)
        if self.notation.marks_units:
            return View([line.replace(UNIT, BARRIER) for line in lines])
        separator = in_python(self._separator)
        return View([separator.sub(BARRIER + r"\g<0>", line) for line in lines])

    @cached_property
    def _separator(self) -> str:
        """A regex for the separators between units.

        The text is split at separators, because replacing them would lose character offsets.
        """
        if self.syntax.spaced:
            return rf"[\s{SPACE}]+"
        # Write a literal backslash as \x5C, so that `in_python` cannot misread it as part of \s.
        delimiter = literal(self.notation.write([JOINT])[0]).replace("\\\\", r"\x5C")
        return rf"{delimiter}|[\s{SPACE}]{{2,}}|[\s]"  # A single space may be within a unit.

    @staticmethod
    def same_as(syntax: UnitSyntax, *, has_spaces: bool) -> str | None:
        return "whitespace" if syntax.spaced else None
