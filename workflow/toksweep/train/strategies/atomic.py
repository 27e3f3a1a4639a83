"""Train on one stand-in character per unit, then spell the pieces out again.

An *atom* is what one stand-in stands for: a known unit with its marker, or a lone separator.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from toksweep.train.algorithms import Vocabulary
from toksweep.train.strategies.base import Strategy
from toksweep.train.strategies.notation import Notation, spaces_as, units_as
from toksweep.train.view import BARRIER, View
from toksweep.units.markers import SPACE, UNIT

_FIRST_STAND_IN = 0x10000


class Atomic(Strategy):
    def make_notation(self) -> Notation:
        if self.language.spaced:
            return spaces_as(SPACE, self.language, self.inventory.alphabet)
        return units_as(UNIT, self.language, self.inventory.alphabet)

    def view(self, stretches: Sequence[str]) -> View:
        marker = self.notation.prefix
        atoms = re.compile(f"{marker}[^{marker}{SPACE}]*|{SPACE}").findall
        stand_in = self.stand_ins.get
        lines = self.notation.write(stretches)
        # An unknown unit is a barrier, so that no piece is learned across it.
        return View(["".join([stand_in(atom, BARRIER) for atom in atoms(line)]) for line in lines])

    def required(self, view: View) -> list[str]:
        characters = self.characters.union(*self.stand_ins)
        return [*sorted(characters), *self._unit_vocabulary.pieces]

    def compile(self, learned: Vocabulary) -> Vocabulary:
        separators = {self.stand_ins[atom] for atom in self._separators}
        most = self.config.sweep.max_token_units
        learned = learned.keeping(lambda piece: sum(s not in separators for s in piece) <= most)
        atoms = {stand_in: atom for atom, stand_in in self.stand_ins.items()}
        return learned.spelled_out(atoms, self._unit_vocabulary)

    @cached_property
    def stand_ins(self) -> dict[str, str]:
        atoms = [*self._units, *self._separators]
        return {atom: chr(_FIRST_STAND_IN + n) for n, atom in enumerate(atoms)}

    @cached_property
    def _units(self) -> list[str]:
        return self.notation.write(self.inventory.known)

    @property
    def _separators(self) -> str:
        return "" if self.language.spaced else SPACE + UNIT

    @cached_property
    def _unit_vocabulary(self) -> Vocabulary:
        return self.algorithm.holding(self._units)
