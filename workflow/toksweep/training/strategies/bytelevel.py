"""The byte-level strategy of most large models: split into words by a regex, then merge bytes."""

from collections import Counter
from functools import cached_property
from itertools import chain

from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import TIDY_SPACES, Notation, respell
from toksweep.training.view import BARRIER, View
from toksweep.units.components import BYTE_LETTERS, Component, in_byte_letters, in_turn, split_at
from toksweep.units.preprocess import only_in_oniguruma
from toksweep.units.word_patterns import means_the_same_in_rust, pattern_of, word_finder

# No prefix space is added, because tokenizers 1.0 would ignore the decoder step that removes it.
_BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": False,
}


class ByteLevel(Strategy):
    spells_all_bytes = True
    splits_words = True

    def make_notation(self) -> Notation:
        syntax = self.syntax
        # Collapsing whitespace removes the spaces beside special tokens, so the decoder puts one
        # back on each side.
        space, tidying = (" ", TIDY_SPACES) if syntax.collapses else ("", [])
        # Write special tokens in the byte alphabet too, or the decoder would garble them.
        spellings = {t: in_byte_letters(space + t + space) for t in syntax.special_tokens}
        respelling = [respell(token, new) for token, new in spellings.items() if new != token]
        return Notation(syntax, writes=(), decoder=[*respelling, _BYTE_LEVEL, *tidying])

    @property
    def word_pattern(self) -> str:
        return pattern_of(self.config.sweep.word_pattern)

    @property
    def saved_pattern(self) -> str:
        """The regex with which the saved tokenizer splits text."""
        return self.word_pattern

    @property
    def pre_tokenizer(self) -> Component:
        pattern = self.saved_pattern
        if not means_the_same_in_rust(pattern):
            pattern = only_in_oniguruma(pattern)
        return in_turn(split_at(pattern, "Isolated"), _BYTE_LEVEL)

    @cached_property
    def view(self) -> View:
        return self.split_by(self.word_pattern)

    def split_by(self, pattern: str) -> View:
        """The training text split into words by the regex, and written in the byte alphabet."""
        lines = self.notation.write(self.stretches)
        counts = Counter(chain.from_iterable(map(word_finder(pattern), lines)))
        return View([(in_byte_letters(word) + BARRIER) * n for word, n in counts.items()])

    @property
    def characters(self) -> frozenset[str]:
        return frozenset(BYTE_LETTERS)
