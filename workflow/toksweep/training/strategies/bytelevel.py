"""The scheme of most large models: split into words by a pattern, and merge their bytes."""

from collections import Counter
from functools import cached_property

from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import TIDY_SPACES, Notation, respell
from toksweep.training.view import BARRIER, View
from toksweep.units.components import BYTE_LETTERS, Component, in_byte_letters, in_turn, split_at

# There is no prefix space, because tokenizers 1.0 would ignore
# the decoder step that takes it off again.
_BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": False,
}

NUMBER = r"\p{N}{1,3}"
# The first alternative that matches is a word. Unlike GPT-2's pattern, this one leaves a letter
# its combining marks and joiners, so the words of Hindi or Sinhala stay whole.
WORD = "|".join(
    [
        r"[^\r\n\p{L}\p{N}]?\p{L}[\p{L}\p{M}\x{200C}\x{200D}]*",  # ` word`, `.append`, `'s`
        NUMBER,
        r" ?[^\s\p{L}\p{N}]+[\r\n]*",  # punctuation, with the line end after it
        r"\s*[\r\n]+",
        r"\s+(?!\S)",  # an indent, less the space that goes with the next word
        r"\s+",
    ]
)


def split_into_bytes(pattern: str) -> Component:
    return in_turn(split_at(pattern, "Isolated"), _BYTE_LEVEL)


class ByteLevel(Strategy):
    spells_all_bytes = True
    splits_words = True

    def make_notation(self) -> Notation:
        language = self.language
        # Collapsing strips the spaces beside special tokens, and one goes back on each side.
        space, tidying = (" ", TIDY_SPACES) if language.collapses else ("", [])
        # The decoder would read a special token's own characters as bytes.
        spellings = {t: in_byte_letters(space + t + space) for t in language.special_tokens}
        respelling = [respell(token, new) for token, new in spellings.items() if new != token]
        return Notation(language, writes=(), decoder=[*respelling, _BYTE_LEVEL, *tidying])

    @property
    def pre_tokenizer(self) -> Component:
        return split_into_bytes(WORD)

    @cached_property
    def view(self) -> View:
        return self.split_by(WORD)

    def split_by(self, pattern: str) -> View:
        split = Split(Regex(pattern), "isolated").pre_tokenize_str
        lines = self.notation.write(self.stretches)
        counts = Counter(word for line in lines for word, _ in split(line))
        return View([(in_byte_letters(word) + BARRIER) * n for word, n in counts.items()])

    @property
    def characters(self) -> frozenset[str]:
        return frozenset(BYTE_LETTERS)
