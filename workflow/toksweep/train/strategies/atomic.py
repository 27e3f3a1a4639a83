"""Train on one stand-in character per unit, then spell the pieces out again.

An *atom* is what one stand-in stands for: a known unit with its marker, or a lone separator.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from toksweep.train.libraries.huggingface import bpe
from toksweep.train.strategies.base import Strategy
from toksweep.train.strategies.notation import Notation, spaces_as, units_as
from toksweep.train.vocabulary import BARRIER, Budget, Merges, Scores, View, Vocabulary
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

    def required(self, algorithm: str, view: View) -> list[str]:
        characters = self.characters.union(*self.stand_ins)
        whole = self._building_merges.pieces if algorithm == "bpe" else self._units
        return [*sorted(characters), *whole]

    def compile(self, learned: Vocabulary, required: Sequence[str], longest: int) -> Vocabulary:
        separators = {self.stand_ins[atom] for atom in self._separators}
        learned = learned.keeping(lambda piece: sum(s not in separators for s in piece) <= longest)
        spelled = {ord(stand_in): atom for atom, stand_in in self.stand_ins.items()}
        if isinstance(learned, Merges):
            # Every unit is complete before the first learned merge, so `A:5` never takes
            # the start of `A:50`.
            pairs = [(a.translate(spelled), b.translate(spelled)) for a, b in learned.pairs]
            return Merges([*self._building_merges.pairs, *pairs])
        # A path that cuts a known unit pays for a character. That must cost more than
        # the longest piece could save over its atoms one by one.
        most_atoms = max(map(len, learned.of), default=1)
        floor = round(learned.lowest * (most_atoms + 2), 3)
        return Scores(
            dict.fromkeys(required, floor)
            | dict.fromkeys(self.stand_ins, learned.lowest)
            | {piece.translate(spelled): score for piece, score in learned.of.items()}
        )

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
    def _building_merges(self) -> Merges:
        """BPE run to exhaustion on the distinct units, which share what parts they can.

        Each starts with the marker, so no merge can reach from one unit into the next.
        """
        units = View(self._units)
        return bpe(units, Budget(pieces=units.length, longest=units.length))
