"""Encode the training text, and fit the n-gram model that predicts the held-out tokens."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass

import numpy as np

from toksweep.measuring.metrics.counting import Counts, Segmented
from toksweep.measuring.metrics.definitions import TRAINING_METRICS, ngram_sum, rounded
from toksweep.measuring.metrics.ngram import ORDERS, NgramModel
from toksweep.measuring.tokens.batch import Encoded, Floats, batches_of
from toksweep.measuring.tokens.encoders import Encoder, Ids, TokenizersEncoder
from toksweep.measuring.tokens.words import Words, is_cut_back, word_settings
from toksweep.processes import may_use_threads
from toksweep.store.corpus import Line
from toksweep.units import UnitSyntax

_BATCHES_FOR_RATES_OF_TEXT = 4  # That is about 2 MB.


@dataclass(frozen=True)
class Fitted:
    """An n-gram model of the tokenized training text, and statistics of that text's tokens."""

    model: NgramModel
    # The TRAINING_METRICS. Only tokenizers trained from scratch have them.
    figures: Mapping[str, float]
    counts: Floats | None = None  # How often each id occurs.

    @property
    def tokens_per_entry(self) -> float | None:
        """How often an entry occurs in the training text on average, leaving out unused entries."""
        if self.counts is None or not self.counts.any():
            return None
        return rounded(float(self.counts.sum() / np.count_nonzero(self.counts)))

    def line_bits(self, encoded: Encoded) -> Counts:
        """The bits that each line costs, under the unigram, the bigram and each n-gram order."""
        tokens = encoded.ids, encoded.lengths
        rows = [*self.model.textbook_line_bits(*tokens), *self.model.line_bits(*tokens)]
        return dict(zip(("bits", "bigram_bits", *map(ngram_sum, ORDERS)), rows, strict=True))


class TrainingText:
    """The text that the n-gram model is fitted on. It is held in memory."""

    def __init__(
        self, sample: Iterable[Line], syntax: UnitSyntax, known: Set[str], *, is_text: bool = False
    ) -> None:
        """`is_text` is true for prose or code, and false for text made of a fixed set of units."""
        self._syntax, self._is_text = syntax, is_text
        repeats = _repeats(sample)
        self._batches = list(batches_of(repeats, syntax, known))
        self._repeats = [np.array([repeats[n] for n in b.lines], float) for b in self._batches]
        self._words: list[Words] = []
        self._settings_of_words: list[object] = []
        self._earlier: tuple[TokenizersEncoder, list[Encoded]] | None = None

    def fit(self, encoder: Encoder, *, ours: bool, with_figures: bool = True) -> Fitted:
        """Encode the text and fit the model. `ours` says that the sweep trained this tokenizer."""
        if ours and isinstance(encoder, TokenizersEncoder):
            encoded = self._encode_words(encoder)
        else:
            encoded = self._encode_lines(encoder)
        ids = np.concatenate([batch.ids for batch in encoded])
        lengths = np.concatenate([batch.lengths for batch in encoded])
        size, repeats = len(encoder.entries), np.concatenate(self._repeats)
        counts = np.bincount(ids, np.repeat(repeats, lengths), size).astype(np.float64)
        figures = self._figures(encoder, encoded) if ours and with_figures else {}
        return Fitted(NgramModel(ids, lengths, size, repeats), figures, counts)

    def _encode_lines(self, encoder: Encoder) -> list[Encoded]:
        return [Encoded.of(encoder.encode_lines(b.lines, b.syntax)) for b in self._batches]

    def _encode_words(self, encoder: TokenizersEncoder) -> list[Encoded]:
        earlier, its_tokens = self._earlier or (None, [])
        known: dict[str, Ids] = {}
        if earlier and is_cut_back(encoder, earlier):
            return [Words.from_tokens(earlier, t).encode(encoder, known) for t in its_tokens]
        is_bpe = encoder.file["model"]["type"] == "BPE"
        if is_bpe and may_use_threads() and not encoder.has_named_word_pattern:
            # Splitting the lines into words uses one thread. With several threads, BPE encodes the
            # whole lines in no more time than that.
            self._earlier = encoder, self._encode_lines(encoder)
            return self._earlier[1]
        if word_settings(encoder) != self._settings_of_words:
            steps = self._syntax.preprocess
            self._words = [
                Words.of(
                    encoder.without_steps(steps) if batch.lines[0].preprocessed else encoder,
                    [line.text for line in batch.lines],
                )
                for batch in self._batches
            ]
            self._settings_of_words = word_settings(encoder)
        encoded = [words.encode(encoder, known) for words in self._words]
        self._earlier = encoder, encoded
        return encoded

    def _figures(self, encoder: Encoder, encoded: list[Encoded]) -> dict[str, float]:
        sums: dict[str, float] = {}
        batches = list(zip(self._batches, encoded, self._repeats, strict=True))
        # For prose, a few batches are enough. For a closed set of units every line is checked,
        # because a single cut in a rare unit rules the variant out.
        step = max(len(batches) // _BATCHES_FOR_RATES_OF_TEXT, 1) if self._is_text else 1
        for batch, tokens, repeats in batches[::step]:
            segmented = Segmented(encoder.for_line(batch.lines[0], batch.syntax), batch, tokens)
            for name, counts in segmented.cut_counts().items():
                sums[name] = sums.get(name, 0.0) + float(counts @ repeats)
        return {name: ratio.of(sums) for name, ratio in TRAINING_METRICS.items()}


def _repeats(lines: Iterable[Line]) -> Counter[Line]:
    """Count the lines, ignoring their labels, so that each distinct line is encoded only once."""
    return Counter(Line(*line[:3]) if line.group or line.together else line for line in lines)
