"""Replace the separators by an ordinary character and do not split: tokens may fall anywhere."""

from toksweep.train.strategies.base import Strategy
from toksweep.train.strategies.notation import Notation, spaces_as, units_as
from toksweep.units import Language
from toksweep.units.markers import UNIT

_CANDIDATES = ";|~¦§"


class Delimiter(Strategy):
    def make_notation(self) -> Notation:
        language, alphabet = self.language, self.inventory.alphabet
        taken = {*alphabet, *"".join(language.special_tokens), *language.delimiter}
        marker = next((c for c in _CANDIDATES if c not in taken), UNIT)
        return (units_as if language.delimiter else spaces_as)(marker, language, alphabet)

    @staticmethod
    def same_as(language: Language, *, has_spaces: bool) -> str | None:
        return None if has_spaces or language.delimiter else "whitespace"
