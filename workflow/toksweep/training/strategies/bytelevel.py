"""GPT-2's scheme: split into words by its pattern, and merge their bytes."""

from functools import cached_property

from tokenizers.pre_tokenizers import ByteLevel as StockByteLevel

from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import TIDY_SPACES, Notation, respell_special_tokens
from toksweep.training.view import BARRIER, View
from toksweep.units.components import Component

# There is no prefix space, because tokenizers 1.0 would ignore
# the decoder step that takes it off again.
_BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": True,
}


class ByteLevel(Strategy):
    spells_all_bytes = True
    splits_words = True

    def make_notation(self) -> Notation:
        as_bytes = StockByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str
        spaced = respell_special_tokens(self.language, lambda token: as_bytes(f" {token} ")[0][0])
        return Notation(self.config, writes=(), decoder=[*spaced, _BYTE_LEVEL, *TIDY_SPACES])

    @property
    def pre_tokenizer(self) -> Component:
        return _BYTE_LEVEL

    @cached_property
    def view(self) -> View:
        words = StockByteLevel(add_prefix_space=False).pre_tokenize_str
        lines = self.notation.write(self.stretches)
        return View([BARRIER.join(word for word, _ in words(line)) for line in lines])

    @property
    def characters(self) -> frozenset[str]:
        return frozenset(StockByteLevel.alphabet())
