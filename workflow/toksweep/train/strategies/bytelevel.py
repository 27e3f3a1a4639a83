"""GPT-2's scheme: split into words by its pattern, and merge their bytes."""

from collections.abc import Sequence
from typing import ClassVar

from tokenizers.pre_tokenizers import ByteLevel as StockByteLevel

from toksweep.train.strategies.base import Strategy
from toksweep.train.strategies.notation import TIDY_SPACES, Notation, respell_special_tokens
from toksweep.train.view import BARRIER, View
from toksweep.units.components import Component

# No prefix space: tokenizers 1.0 would ignore the decoder step that takes it off again.
_BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": True,
}


class ByteLevel(Strategy):
    spells_all_bytes = True
    pre_tokenizer: ClassVar[Component | None] = _BYTE_LEVEL

    def make_notation(self) -> Notation:
        as_bytes = StockByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str
        spaced = respell_special_tokens(self.language, lambda token: as_bytes(f" {token} ")[0][0])
        return Notation(self.language, False, (), "", "", [*spaced, _BYTE_LEVEL, *TIDY_SPACES])

    def view(self, stretches: Sequence[str]) -> View:
        words = StockByteLevel(add_prefix_space=False).pre_tokenize_str
        lines = self.notation.write(stretches)
        return View([BARRIER.join(word for word, _ in words(line)) for line in lines])

    @property
    def characters(self) -> frozenset[str]:
        return frozenset(StockByteLevel.alphabet())
