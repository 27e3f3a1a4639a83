"""Lay tokenized passages out for a model: packed into windows, or each on its own."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

BATCH_SIZE = 512  # In positions for packed windows, and in units for passages on their own.
_SORTED_BATCHES = 16


@dataclass(frozen=True)
class Sample:
    """One row of a batch. The first `given` symbols are context, and the others are predicted."""

    symbols: Tensor
    units: float
    given: int = 1


Batch = list[Sample]


def packed_epochs(
    lines: Sequence[Sample], positions: int, context: int, epochs: int, rng: random.Random
) -> list[list[Batch]]:
    """Batches that predict exactly `positions` symbols, in `epochs` parts of about equal size."""
    windows = training_windows(lines, positions, context, rng)
    rows = max(1, BATCH_SIZE // context)
    batches = [windows[start : start + rows] for start in range(0, len(windows), rows)]
    edges = sorted({len(batches) * epoch // epochs for epoch in range(epochs + 1)})
    return [batches[start:end] for start, end in pairwise(edges)]


def training_windows(
    lines: Sequence[Sample], positions: int, context: int, rng: random.Random
) -> list[Sample]:
    """Pass over the lines, in a new order each time, until the positions are spent."""
    symbols = sum(len(line.symbols) - 1 for line in lines)
    passes = [joined(rng.sample(lines, len(lines))) for _ in range(positions // symbols + 1)]
    stream = joined(passes).symbols[: positions + 1]
    windows = [stream[start : start + context + 1] for start in range(0, positions, context)]
    units_per_symbol = units(lines) / symbols
    return [Sample(window, (len(window) - 1) * units_per_symbol) for window in windows]


def scoring_windows(lines: Sequence[Sample], context: int) -> list[Sample]:
    """Windows that predict each symbol once. They overlap by half, so that none lacks context."""
    stream = joined(lines)
    end = len(stream.symbols)
    windows = []
    for first, stop in pairwise([1, *range(context + 1, end, context // 2), end]):
        start = max(0, stop - context - 1)
        share = (stop - first) / (end - 1)
        windows.append(Sample(stream.symbols[start:stop], share * stream.units, first - start))
    return windows


def passage_batches(passages: Sequence[Sample], rng: random.Random) -> list[Batch]:
    """One pass in batches of like length. They depend on the text and the seed, not on tokens."""
    rows = max(1, round(BATCH_SIZE * len(passages) / units(passages)))
    shuffled = rng.sample(passages, len(passages))
    batches = []
    for start in range(0, len(shuffled), rows * _SORTED_BATCHES):
        pool = sorted(shuffled[start : start + rows * _SORTED_BATCHES], key=lambda s: s.units)
        batches += [pool[n : n + rows] for n in range(0, len(pool), rows)]
    return rng.sample(batches, len(batches))


def joined(lines: Sequence[Sample]) -> Sample:
    """Lines end to end. The symbol that ends one line also starts the next."""
    parts = [lines[0].symbols[:1], *(line.symbols[1:] for line in lines)]
    return Sample(torch.cat(parts), units(lines))


def units(samples: Sequence[Sample]) -> float:
    return sum(sample.units for sample in samples)
