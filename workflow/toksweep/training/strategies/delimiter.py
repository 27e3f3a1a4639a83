"""The delimiter strategy: write spaces as an ordinary character, and do not split the text.

A token may then cover several units, but it may also end in the middle of a unit.
"""

from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import Notation, spaces_as
from toksweep.units import UnitSyntax
from toksweep.units.markers import UNIT

_CANDIDATES = ";|~¦§"


class Delimiter(Strategy):
    def make_notation(self) -> Notation:
        syntax, alphabet = self.syntax, self.inventory.alphabet
        taken = {*alphabet, *"".join(syntax.special_tokens), *syntax.delimiter}
        marker = next((c for c in _CANDIDATES if c not in taken), UNIT)
        # Only spaces are replaced. Leaving the user's delimiter alone keeps the offsets exact.
        return spaces_as(marker, syntax, alphabet)

    @staticmethod
    def same_as(syntax: UnitSyntax, *, has_spaces: bool) -> str | None:
        return None if has_spaces or syntax.delimiter else "whitespace"
