"""Run a Unigram file's model in SentencePiece, which is several times as fast as `tokenizers`.

Both take the segmentation with the best total score, and of equal ones the first that they find.
One adds in single precision and the other in double, so they agree only while no sum is rounded.
"""

from collections.abc import Callable, Sequence

import numpy as np

from toksweep.measuring.batch import Encoded
from toksweep.measuring.encoders import Ids
from toksweep.training.algorithms.unigram import SCORE_STEP
from toksweep.training.libraries import sentencepiece_schema as schema
from toksweep.units.components import Component

_LOWEST_EXACT_SUM = -(2**24) * SCORE_STEP  # Single precision has 24 binary digits.
_LONGEST_ENTRY = 1999  # At four bytes a character, SentencePiece takes no more.


def suits_sentencepiece(model: Component) -> bool:
    return model["type"] == "Unigram" and all(
        score <= 0 and not score % SCORE_STEP and "\0" not in entry and len(entry) <= _LONGEST_ENTRY
        for entry, score in model["vocab"]
    )


def in_sentencepiece(
    model: Component, words: Sequence[str], otherwise: Callable[[str], Ids]
) -> list[Ids]:
    """The ids of each word. One with an unknown character or too low a sum is left `otherwise`."""
    from sentencepiece import SentencePieceProcessor

    proto = schema.empty_model()
    for entry, score in model["vocab"]:
        proto.pieces.add(piece=entry, score=score)
    proto.pieces.add(piece="no entry has a space", type=schema.UNKNOWN)
    spec = proto.normalizer_spec
    spec.add_dummy_prefix = spec.remove_extra_whitespaces = spec.escape_whitespaces = False
    processor = SentencePieceProcessor(model_proto=proto.SerializeToString())
    by_word: list[Ids] = processor.encode(list(words), num_threads=1)

    scores = np.array([*(score for _, score in model["vocab"]), _LOWEST_EXACT_SUM])
    encoded = Encoded.of(by_word)
    word_of_token = np.repeat(np.arange(len(words)), encoded.lengths)
    sums = np.bincount(word_of_token, scores[encoded.ids])
    for n in np.flatnonzero(sums <= _LOWEST_EXACT_SUM).tolist():
        by_word[n] = otherwise(words[n])
    return by_word
