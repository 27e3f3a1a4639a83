"""WordPiece: learn pieces as BPE does, and encode each word by its longest match first.

The WordPiece trainer of `tokenizers` is its BPE trainer with `##` before word-internal pieces, and
it assigns their ids in an order that changes from run to run. toksweep puts a marker at the start
of each word instead. That also tells word-initial pieces apart, and it is reproducible.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from toksweep.training.algorithms.bpe import Merges
from toksweep.units.components import Component


@dataclass(frozen=True)
class WordPieces(Merges):
    libraries = ("tokenizers",)
    sentencepiece_type = None
    has_byte_fallback = False
    works_on_bytes = False  # tokenizers 1.0 cannot load a byte-level WordPiece model.
    longest_word = 100  # Matching takes time that grows with the square of a word's length.

    def model(
        self,
        fixed: Sequence[str],
        required: Sequence[str],
        unknown: str | None,
        byte_fallback: bool,
    ) -> Component:
        entries = dict.fromkeys([*fixed, *required, *self.pieces])
        return {
            "type": "WordPiece",
            "unk_token": unknown,
            "continuing_subword_prefix": "",
            "max_input_chars_per_word": self.longest_word,
            "vocab": {entry: n for n, entry in enumerate(entries)},
        }

    @staticmethod
    def exceptions(model: Component) -> list[str]:
        return ["WordPiece gives one unknown token for a word with a character that it lacks."]


ALGORITHM = WordPieces
