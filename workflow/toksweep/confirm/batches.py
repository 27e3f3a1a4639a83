"""Pack tokenized lines into the windows that a model reads."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

BATCH_SIZE = 512  # positions


@dataclass(frozen=True)
class Span:
    """The token ids (`symbols`) of one line, or of one window cut from several joined lines.

    The first `given` tokens are only context, and the model predicts the rest. `units` is the
    number of units that the predicted tokens stand for.
    """

    symbols: Tensor
    units: float
    given: int = 1


Minibatch = list[Span]


def packed_epochs(
    lines: Sequence[Span], positions: int, context: int, epochs: int, rng: random.Random
) -> list[list[Minibatch]]:
    """The training batches of each epoch. Over all epochs, they predict `positions` tokens."""
    windows = training_windows(lines, positions, context, rng)
    rows = max(1, BATCH_SIZE // context)
    batches = [windows[start : start + rows] for start in range(0, len(windows), rows)]
    edges = sorted({len(batches) * epoch // epochs for epoch in range(epochs + 1)})
    return [batches[start:end] for start, end in pairwise(edges)]


def training_windows(
    lines: Sequence[Span], positions: int, context: int, rng: random.Random
) -> list[Span]:
    """Cut training windows from repeated, shuffled passes over the lines.

    Together, the windows predict exactly `positions` symbols.
    """
    symbols = sum(len(line.symbols) - 1 for line in lines)
    passes = [joined(rng.sample(lines, len(lines))) for _ in range(positions // symbols + 1)]
    stream = joined(passes).symbols[: positions + 1]
    windows = [stream[start : start + context + 1] for start in range(0, positions, context)]
    units_per_symbol = units(lines) / symbols
    return [Span(window, (len(window) - 1) * units_per_symbol) for window in windows]


def scoring_windows(lines: Sequence[Span], context: int) -> list[Span]:
    """Cut the lines into windows for scoring, so that each token is predicted exactly once.

    The windows overlap by half, so that a token near a cut still has context before it.
    """
    stream = joined(lines)
    end = len(stream.symbols)
    windows = []
    for first, stop in pairwise([1, *range(context + 1, end, context // 2), end]):
        start = max(0, stop - context - 1)
        share = (stop - first) / (end - 1)
        windows.append(Span(stream.symbols[start:stop], share * stream.units, first - start))
    return windows


def joined(lines: Sequence[Span]) -> Span:
    """Join lines into one sequence, with a single separator token between each two lines."""
    parts = [lines[0].symbols[:1], *(line.symbols[1:] for line in lines)]
    return Span(torch.cat(parts), units(lines))


def units(spans: Sequence[Span]) -> float:
    return sum(span.units for span in spans)
