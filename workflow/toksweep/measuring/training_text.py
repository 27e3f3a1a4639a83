"""Fit the models that price held-out tokens, from one encoding of the training text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass

import numpy as np

from toksweep.measuring.batch import Encoded, Floats, batches_of
from toksweep.measuring.code_length import TokenModel
from toksweep.measuring.encoders import Encoder, TokenizersEncoder
from toksweep.measuring.metrics import TRAINING_METRICS, ngram_sum
from toksweep.measuring.ngram import ORDERS, NgramModel
from toksweep.measuring.tally import Counts, Segmented
from toksweep.measuring.words import Words, is_cut_back, word_settings
from toksweep.store.corpus import Line, line_batches
from toksweep.units import Language


@dataclass(frozen=True)
class Fitted:
    bigrams: TokenModel
    ngrams: NgramModel | None
    figures: Mapping[str, float]  # The TRAINING_METRICS, for one of our own files.

    def line_bits(self, encoded: Encoded) -> Counts:
        bits, bigram_bits = self.bigrams.line_bits(encoded.ids, encoded.lengths)
        counts = {"bits": bits, "bigram_bits": bigram_bits}
        if self.ngrams:
            by_order = self.ngrams.line_bits(encoded.ids, encoded.lengths)
            counts |= dict(zip(map(ngram_sum, ORDERS), by_order, strict=True))
        return counts


class TrainingText:
    """The `sample` is held in memory, and all models are fitted on it.

    If there is a `whole` text, the unigram and bigram models read that instead, a batch at a time.
    """

    def __init__(
        self,
        sample: Iterable[Line],
        language: Language,
        known: Set[str],
        whole: Callable[[], Iterable[Line]] | None = None,
    ) -> None:
        self._language, self._whole = language, whole
        repeats = _repeats(sample)
        self._batches = list(batches_of(repeats, language, known))
        self._repeats = [np.array([repeats[n] for n in b.lines], float) for b in self._batches]
        self._words: list[Words] = []
        self._earlier: tuple[TokenizersEncoder, list[Encoded]] | None = None

    def fit(self, encoder: Encoder, *, ours: bool) -> Fitted:
        if ours and isinstance(encoder, TokenizersEncoder):
            encoded = self._encode_words(encoder)
        else:
            encoded = [Encoded.of(encoder.encode_lines(b.lines, b.language)) for b in self._batches]
        size = len(encoder.entries)
        counted = zip(encoded, self._repeats, strict=True)
        bigrams = TokenModel(size, self._stream(encoder, self._whole()) if self._whole else counted)
        if not encoded:
            return Fitted(bigrams, None, {})
        ids = np.concatenate([batch.ids for batch in encoded])
        lengths = np.concatenate([batch.lengths for batch in encoded])
        ngrams = NgramModel(ids, lengths, size, np.concatenate(self._repeats))
        return Fitted(bigrams, ngrams, self._figures(encoder, encoded) if ours else {})

    def _encode_words(self, encoder: TokenizersEncoder) -> list[Encoded]:
        earlier, its_tokens = self._earlier or (None, [])
        if earlier and is_cut_back(encoder, earlier):
            return [Words.from_tokens(earlier, tokens).encode(encoder) for tokens in its_tokens]
        if not earlier or word_settings(encoder) != word_settings(earlier):
            steps = self._language.preprocess
            self._words = [
                Words.of(
                    encoder.without_steps(steps) if batch.lines[0].preprocessed else encoder,
                    [line.text for line in batch.lines],
                )
                for batch in self._batches
            ]
        encoded = [words.encode(encoder) for words in self._words]
        self._earlier = encoder, encoded
        return encoded

    def _stream(self, encoder: Encoder, lines: Iterable[Line]) -> Iterator[tuple[Encoded, Floats]]:
        for repeats in map(_repeats, line_batches(lines)):
            encoded = Encoded.of(encoder.encode_lines(list(repeats), self._language))
            yield encoded, np.fromiter(repeats.values(), np.float64)

    def _figures(self, encoder: Encoder, encoded: list[Encoded]) -> dict[str, float]:
        sums: dict[str, float] = {}
        for batch, tokens, repeats in zip(self._batches, encoded, self._repeats, strict=True):
            segmented = Segmented(encoder.for_line(batch.lines[0], batch.language), batch, tokens)
            for name, counts in segmented.cut_counts().items():
                sums[name] = sums.get(name, 0.0) + float(counts @ repeats)
        return {name: ratio.of(sums) for name, ratio in TRAINING_METRICS.items()}


def _repeats(lines: Iterable[Line]) -> Counter[Line]:
    """Each distinct line is encoded only once, whatever its labels."""
    return Counter(Line(*line[:3]) if line.group or line.together else line for line in lines)
