"""A quicker way to the ids that one of our own files gives, for the training text.

The sizes of a family share a normalizer and a pre-tokenizer, so those run once. Each size then
runs only its model, and only on the distinct words. Without a pre-tokenizer, a word is a line.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from toksweep.measure.batch import Encoded, Ints
from toksweep.measure.encoders import TokenizersEncoder


@dataclass(frozen=True)
class Words:
    distinct: Sequence[str | int]  # A special token stands as its id.
    sequence: Ints  # The lines' words end to end, as places in `distinct`.
    line_ends: Ints  # Where each line ends in `sequence`.

    @classmethod
    def of(cls, encoder: TokenizersEncoder, lines: Sequence[str]) -> "Words":
        with encoder.clock.running():
            by_line = [encoder.words(line) for line in lines]
        words = list(chain.from_iterable(by_line))
        places = {word: place for place, word in enumerate(dict.fromkeys(words))}
        sequence = np.fromiter(map(places.__getitem__, words), np.int64)
        return cls(list(places), sequence, np.cumsum([len(line) for line in by_line]))

    def encode(self, encoder: TokenizersEncoder) -> Encoded:
        tokenize = encoder.tokenizer.model.tokenize
        with encoder.clock.running():
            once = Encoded.of(
                [
                    [word] if isinstance(word, int) else [token.id for token in tokenize(word)]
                    for word in self.distinct
                ]
            )
        lengths = once.lengths[self.sequence]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        shift = (np.cumsum(once.lengths) - once.lengths)[self.sequence] - starts[:-1]
        ids = once.ids[np.arange(starts[-1]) + np.repeat(shift, lengths)]
        return Encoded(ids, np.diff(starts[self.line_ends], prepend=0))


def word_settings(encoder: TokenizersEncoder) -> list[object]:
    """Two files that agree on these have the same words."""
    return [encoder.file[part] for part in ("added_tokens", "normalizer", "pre_tokenizer")]
