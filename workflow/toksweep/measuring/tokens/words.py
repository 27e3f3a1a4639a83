"""Encode the training text quickly with tokenizers that differ only in vocabulary size.

Such tokenizers share a normalizer and a pre-tokenizer, so the text is split into words only once.
Each tokenizer then encodes only the distinct words. If there is no pre-tokenizer, each line is one
word.

BPE has a further shortcut. A smaller vocabulary can start from the tokens of a larger one, and
split those. There are far fewer distinct tokens than distinct words.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from toksweep.measuring.tokens.batch import Encoded, Ints
from toksweep.measuring.tokens.encoders import Ids, TokenizersEncoder
from toksweep.training.algorithms.unigram import SCORE_STEP
from toksweep.units.components import Component

_WORTH_LOADING_AGAIN = 50_000  # characters
_LONGEST_LIKELY_TO_RECUR = 32  # characters
_LOWEST_EXACT_SUM = -(2**24) * SCORE_STEP  # Single precision has 24 binary digits.
_LONGEST_ENTRY = 1999  # SentencePiece's limit on the length of a piece, at four bytes a character.


@dataclass(frozen=True)
class Words:
    """Lines that are split into words, with each distinct word stored once."""

    distinct: Sequence[str | int]  # A special token is given as its id.
    sequence: Ints  # The words of all lines in order, as indexes into `distinct`.
    line_ends: Ints  # Where each line ends in `sequence`.

    @classmethod
    def of(cls, encoder: TokenizersEncoder, lines: Sequence[str]) -> "Words":
        with encoder.clock.running():
            by_line = list(map(encoder.words, lines))
        words = list(chain.from_iterable(by_line))
        places = {word: place for place, word in enumerate(dict.fromkeys(words))}
        sequence = np.fromiter(map(places.__getitem__, words), np.int64)
        return cls(list(places), sequence, np.cumsum([len(line) for line in by_line]))

    @classmethod
    def from_tokens(cls, encoder: TokenizersEncoder, encoded: Encoded) -> "Words":
        """Treat each token of a BPE tokenizer as a word, for a smaller tokenizer to split further.

        This is valid only if the smaller tokenizer is the same one with its later merges removed.
        """
        is_used = np.bincount(encoded.ids) > 0
        used, sequence = np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[encoded.ids]
        fixed = _fixed_ids(encoder)
        distinct = [i if i in fixed else encoder.entries[i] for i in used.tolist()]
        return cls(distinct, sequence, np.cumsum(encoded.lengths))

    def encode(self, encoder: TokenizersEncoder, known: dict[str, Ids] | None = None) -> Encoded:
        """The tokens of the lines. `known` carries the ids of words from one batch to the next."""
        known = {} if known is None else known
        new = [word for word in self.distinct if isinstance(word, str) and word not in known]
        with encoder.clock.running():
            known.update(zip(new, _ids(encoder, new), strict=True))
        once = Encoded.of([[w] if isinstance(w, int) else known[w] for w in self.distinct])
        for word in new:
            if len(word) > _LONGEST_LIKELY_TO_RECUR:
                del known[word]
        lengths = once.lengths[self.sequence]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        shift = (np.cumsum(once.lengths) - once.lengths)[self.sequence] - starts[:-1]
        ids = once.ids[np.arange(starts[-1]) + np.repeat(shift, lengths)]
        return Encoded(ids, np.diff(starts[self.line_ends], prepend=0))


def _ids(encoder: TokenizersEncoder, words: Sequence[str]) -> list[Ids]:
    model, tokenize = encoder.file["model"], encoder.tokenizer.model.tokenize

    def in_tokenizers(word: str) -> Ids:
        return [token.id for token in tokenize(word)]

    if sum(map(len, words)) > _WORTH_LOADING_AGAIN and suits_sentencepiece(model):
        return in_sentencepiece(model, words, otherwise=in_tokenizers)
    return list(map(in_tokenizers, words))


def suits_sentencepiece(model: Component) -> bool:
    """Whether this is a Unigram model that SentencePiece can load, with exactly the same scores."""
    return model["type"] == "Unigram" and all(
        score <= 0 and not score % SCORE_STEP and "\0" not in entry and len(entry) <= _LONGEST_ENTRY
        for entry, score in model["vocab"]
    )


def in_sentencepiece(
    model: Component, words: Sequence[str], otherwise: Callable[[str], Ids]
) -> list[Ids]:
    """Encode words with a Unigram model in SentencePiece, several times as fast as `tokenizers`.

    Both libraries take the segmentation with the best total score, and break ties alike. But
    SentencePiece adds the scores in single precision, so it may round a very negative total. A word
    with such a total, or with an unknown character, is encoded by the function `otherwise` instead.
    """
    from sentencepiece import SentencePieceProcessor
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    proto = ModelProto()
    for entry, score in model["vocab"]:
        proto.pieces.add(piece=entry, score=score)
    proto.pieces.add(piece="no entry has a space", type=ModelProto.SentencePiece.UNKNOWN)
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


def word_settings(encoder: TokenizersEncoder) -> list[object]:
    """The settings that decide how a tokenizer splits a text into words."""
    return [encoder.file[part] for part in ("added_tokens", "normalizer", "pre_tokenizer")]


def is_cut_back(smaller: TokenizersEncoder, larger: TokenizersEncoder) -> bool:
    """Whether `smaller` is the BPE tokenizer `larger` with its later merges removed.

    If so, each token of `smaller` lies within one token of `larger`. That is because BPE applies
    merges in order: `larger` first makes the tokens of `smaller`, and then merges them further.
    """
    ours, theirs = smaller.file["model"], larger.file["model"]
    if ours["type"] != "BPE" or _starting_point(smaller) != _starting_point(larger):
        return False
    reachable = [m for m in theirs["merges"] if all(p in ours["vocab"] for p in m.split(" "))]
    return bool(reachable[: len(ours["merges"])] == ours["merges"])


def _starting_point(encoder: TokenizersEncoder) -> list[object]:
    """Everything that decides a BPE tokenizer's tokens before the first merge."""
    options = {k: v for k, v in encoder.file["model"].items() if k not in ("vocab", "merges")}
    characters = {entry for entry in encoder.entries if len(entry) == 1}
    fixed = {i: encoder.entries[i] for i in _fixed_ids(encoder)}
    return [*word_settings(encoder), options, characters, fixed]


def _fixed_ids(encoder: TokenizersEncoder) -> set[int]:
    """The ids of the byte-fallback tokens and the added tokens.

    These ids must be copied as they are: BPE would read a name such as `<0x41>` as ordinary text.
    """
    return {*encoder.spelling.fallback_ids, *(t["id"] for t in encoder.file["added_tokens"])}
