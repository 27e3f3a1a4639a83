"""Score the token boundaries inside words against true boundaries, such as morphemes.

The user gives the true boundaries in the setting `corpus.gold`.
"""

from itertools import accumulate

import numpy as np

from toksweep.config.objectives import BOUNDARY_METRICS
from toksweep.measuring.metrics.counting import Segmented
from toksweep.measuring.metrics.definitions import rounded
from toksweep.measuring.tokens.batch import Batch, Encoded, Floats, Ints, batches_of
from toksweep.measuring.tokens.encoders import Encoder
from toksweep.store.corpus import Gold, Line
from toksweep.units import UnitSyntax


class TrueBoundaries:
    """Scores tokenizers against the true boundaries, such as morphemes, in `corpus.gold`.

    Use one object for all tokenizers, so that the words are prepared only once.
    """

    def __init__(self, gold: Gold, syntax: UnitSyntax) -> None:
        self._steps = syntax.preprocess
        spaced = UnitSyntax(delimiter=syntax.delimiter)
        # Many tokenizers split the first word of a text differently. So each word is written twice,
        # and the second copy is scored. Any other first word might have a character that the
        # tokenizer lacks.
        texts = ((syntax.delimiter or " ").join(["".join(parts)] * 2) for parts in gold.words)
        lines = (Line(text, spaced.mark(text)) for text in texts)
        self._batches: list[tuple[Batch, Ints, Ints, Floats]] = []
        words = iter(gold.words)
        for batch in batches_of(lines, spaced, frozenset()):
            edges = [[*accumulate(len(p.encode()) for p in next(words))] for _ in batch.lines]
            ends = batch.origins[1:] - 1
            starts = ends - np.array([its[-1] for its in edges])
            true = [
                start + edge for start, its in zip(starts, edges, strict=True) for edge in its[:-1]
            ]
            self._batches.append((batch, starts, ends, np.array(true, np.float64)))

    def figures(self, encoder: Encoder) -> dict[str, float]:
        """The precision, recall and F1 of the tokenizer's boundaries inside the words.

        A boundary between two bytes of one character counts as wrong.
        """
        encoder = encoder.without_steps(self._steps)
        right = made = wanted = 0
        for batch, starts, ends, true in self._batches:
            tokens = Segmented(encoder, batch, Encoded.of(encoder.encode(batch.texts))).tokens
            edges, line = np.concatenate([tokens.start, tokens.end]), np.tile(tokens.line, 2)
            inside = np.unique(edges[(starts[line] < edges) & (edges < ends[line])])
            right += int(np.isin(inside, true).sum())
            made, wanted = made + len(inside), wanted + len(true)
        scores = (right / max(made, 1), right / wanted, 2 * right / (made + wanted))
        return dict(zip(BOUNDARY_METRICS, map(rounded, scores), strict=True))
