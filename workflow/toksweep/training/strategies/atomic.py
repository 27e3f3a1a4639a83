"""The atomic strategy: a token may cover several units, but never cuts a known unit.

An *atom* is a known unit with its marker, or a single separator character such as a space. Each
atom is replaced by one placeholder character (its *stand-in*) for training, so the trainer cannot
cut it. Afterwards the stand-ins in the learned pieces are replaced by the real text.
"""

from collections import Counter
from functools import cached_property, partial
from itertools import chain

from toksweep.training.algorithms import Vocabulary
from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import Notation
from toksweep.training.strategies.unit_notation import UnitNotation, unit_notation
from toksweep.training.view import BARRIER, FIRST_STAND_IN, Atoms, View
from toksweep.units import unit_counts
from toksweep.units.components import in_python
from toksweep.units.markers import SPACE

_PARTS_FOR_EACH_RARE_UNIT = 3
# Pieces to reserve for each recurring run of whitespace. One is not enough, because the trainer
# spends some pieces on the units next to the run.
_PIECES_FOR_EACH_RUN = 4
_RUN = in_python(rf"[\s{SPACE}]{{2,}}")


class Atomic(Strategy):
    """Trains on one placeholder character per unit, so that no token cuts a known unit."""

    @cached_property
    def writing(self) -> UnitNotation:
        """The rules that mark unit boundaries in the text, and a regex for one marked unit."""
        return unit_notation(self.syntax, self.inventory)

    def make_notation(self) -> Notation:
        return self.writing.notation

    @cached_property
    def separators(self) -> str:
        """Every character that can occur between units: separator markers and whitespace."""
        without_units = partial(in_python(self.writing.unit).sub, "")
        seen = set("".join(map(without_units, self._written))) - {*self.writing.separators}
        return self.writing.separators + "".join(sorted(seen))

    @cached_property
    def stand_ins(self) -> dict[str, str]:
        """The placeholder character that represents each known unit and separator in training."""
        atoms = [*self._units, *self.separators]
        return {atom: chr(FIRST_STAND_IN + n) for n, atom in enumerate(atoms)}

    @cached_property
    def view(self) -> View:
        atoms = in_python(f"{self.writing.unit}|(?s:.)").findall
        stand_in, lines = self.stand_ins.get, self._written
        # Replace each unknown unit by a BARRIER, so that no piece is learned across it.
        return View(["".join([stand_in(atom, BARRIER) for atom in atoms(line)]) for line in lines])

    @property
    def characters(self) -> frozenset[str]:
        return super().characters.union(*self.stand_ins)

    @cached_property
    def required(self) -> list[str]:
        return [*sorted(self.characters), *self.algorithm.entries_for(self.atoms)]

    def pieces_to_learn(self, size: int) -> int:
        """How many pieces the trainer should learn for a vocabulary of `size` entries.

        After the required entries, the remaining room is given out in this order:

        1. Learned pieces for runs of whitespace, so that an indent is not one token per space.
        2. Fragments of units, which encode unseen units. These are not part of the returned count.
        3. Other learned pieces. They come last because fragments help a language model more.
        """
        room = size - self.smallest
        for_runs = min(_PIECES_FOR_EACH_RUN * self._recurring_runs, room // 2)
        return max(for_runs, room - len(self._parts))

    def compile(self, learned: Vocabulary, size: int) -> Vocabulary:
        separators = {self.stand_ins[atom] for atom in self.separators}
        most = self.config.sweep.max_token_units
        learned = learned.keeping(lambda piece: sum(s not in separators for s in piece) <= most)
        parts = self._parts[: size - self.smallest - self.pieces_to_learn(size)]
        return learned.spelled_out(self.atoms, parts)

    @cached_property
    def atoms(self) -> Atoms:
        closing = self.writing.closing
        last = sorted(self.characters - {*self.separators, closing}) if closing else []
        spelling = {stand_in: atom for atom, stand_in in self.stand_ins.items()}
        return Atoms(spelling, self._units, [character + closing for character in last])

    @cached_property
    def _written(self) -> list[str]:
        return self.notation.write(self.stretches)

    @cached_property
    def _recurring_runs(self) -> int:
        counts = Counter(chain.from_iterable(map(_RUN.findall, self._written)))
        return sum(count > 1 for count in counts.values())

    @cached_property
    def _units(self) -> list[str]:
        return self.notation.write(self.inventory.known)

    @cached_property
    def _parts(self) -> list[str]:
        """Fragments of units that encode unknown units in fewer tokens, the best first."""
        # The number of rare units in training predicts how many unknown units new text will have.
        # Count each distinct line once: copies of a line all go to the same split, so they say
        # nothing about held-out text.
        counts = unit_counts(set(self.stretches))
        rare = sum(count <= self.config.units.min_count for count in counts.values())
        if not rare:
            return []
        parts = self.algorithm.parts_of(self.atoms)
        required = set(self.required)
        return [part for part in parts if part not in required][: _PARTS_FOR_EACH_RARE_UNIT * rare]
