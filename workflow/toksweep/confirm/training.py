"""Train and score one model. Batches and steps are counted in text, not in tokens."""

import copy
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from toksweep.confirm.model import Transformer

_BATCH_UNITS = 512
_LEARNING_RATE = 0.006  # at width 64
_WEIGHT_DECAY = 0.1
_SORTED_BATCHES = 16
_PADDING = -1


@dataclass(frozen=True)
class Sample:
    """A passage as symbols. The first only starts it; each of the others is predicted."""

    symbols: Tensor
    units: int


@dataclass(frozen=True)
class Trained:
    bits_per_unit: float
    best_epoch: int
    curves: dict[str, list[float]]  # bits per unit after each epoch


def train_and_score(
    model: Transformer,
    training: Sequence[Sample],
    stopping: Sequence[Sample],
    scored: Sequence[Sample],
    *,
    epochs: int,
    seed: int,
) -> Trained:
    """Every model sees all epochs; the weights that did best on `stopping` are scored."""
    model.start_from_frequencies(torch.cat([sample.symbols[1:] for sample in training]))
    rng = random.Random(seed)
    schedule = [_batches(training, rng) for _ in range(epochs)]
    steps = sum(map(len, schedule))
    rate = _LEARNING_RATE * 64 / model.embedding.embedding_dim
    optimizer = torch.optim.AdamW(
        model.parameters(), rate, (0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
    )
    decay = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * steps), 1 - step / steps)
    )
    curves: dict[str, list[float]] = {"training": [], "stopping": []}
    best = model.state_dict()
    for batches in schedule:
        total = 0.0
        for batch in batches:
            bits = _bits(model, batch)
            optimizer.zero_grad()
            (bits / _BATCH_UNITS).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
            decay.step()
            total += bits.item()
        curves["training"].append(total / _units(training))
        curves["stopping"].append(_bits_per_unit(model, stopping))
        if curves["stopping"][-1] == min(curves["stopping"]):
            best = copy.deepcopy(model.state_dict())
    model.load_state_dict(best)
    best_epoch = curves["stopping"].index(min(curves["stopping"])) + 1
    return Trained(_bits_per_unit(model, scored), best_epoch, curves)


def _batches(samples: Sequence[Sample], rng: random.Random) -> list[list[Sample]]:
    """Shuffled batches of passages of like length. They depend on the text and the seed alone."""
    size = max(1, round(_BATCH_UNITS * len(samples) / _units(samples)))
    shuffled = rng.sample(samples, len(samples))
    batches = []
    for start in range(0, len(shuffled), size * _SORTED_BATCHES):
        pool = sorted(shuffled[start : start + size * _SORTED_BATCHES], key=lambda s: s.units)
        batches += [pool[n : n + size] for n in range(0, len(pool), size)]
    return rng.sample(batches, len(batches))


def _bits(model: Transformer, batch: Sequence[Sample]) -> Tensor:
    padded = pad_sequence([s.symbols for s in batch], batch_first=True, padding_value=_PADDING)
    padded = padded.to(model.embedding.weight.device)
    targets = padded[:, 1:]
    wanted = targets != _PADDING
    logits = model(padded[:, :-1].clamp(min=0), wanted)
    return functional.cross_entropy(logits, targets[wanted], reduction="sum") / math.log(2)


def _bits_per_unit(model: Transformer, samples: Sequence[Sample]) -> float:
    with torch.no_grad():
        bits = sum(_bits(model, batch).item() for batch in _batches(samples, random.Random(0)))
    return bits / _units(samples)


def _units(samples: Sequence[Sample]) -> int:
    return sum(sample.units for sample in samples)
