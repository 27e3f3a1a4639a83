"""Train one model, and score it."""

import copy
import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from toksweep.confirm.batches import BATCH_SIZE, Minibatch, Span, units
from toksweep.confirm.model import Transformer

_LEARNING_RATE = 0.006  # The rate for a width of 64. It is scaled by 64 / width.
_WEIGHT_DECAY = 0.1
_WARM_UP_SHARE = 0.05
_SCORED_POSITIONS = 2048
_PADDING = -1


def train(
    model: Transformer, epochs: Sequence[Sequence[Minibatch]], stopping: Sequence[Span]
) -> dict[str, list[float]]:
    """Run all epochs, and leave the model with the weights that did best on `stopping`.

    Returns the bits per unit of each epoch, on the training text and on the stopping text.
    """
    steps, optimizer = sum(map(len, epochs)), new_optimizer(model)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)
    )
    curves: dict[str, list[float]] = {"training": [], "stopping": []}
    best = model.state_dict()
    for batches in epochs:
        total = 0.0
        for batch in batches:
            total += learn_from(batch, model, optimizer)
            schedule.step()
        curves["training"].append(total / sum(map(units, batches)))
        curves["stopping"].append(symbol_bits(model, stopping).sum().item() / units(stopping))
        if curves["stopping"][-1] == min(curves["stopping"]):
            best = copy.deepcopy(model.state_dict())
    model.load_state_dict(best)
    return curves


def new_optimizer(model: Transformer) -> torch.optim.Optimizer:
    rate = _LEARNING_RATE * 64 / model.embedding.embedding_dim
    return torch.optim.AdamW(
        model.parameters(), rate, (0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
    )


def learn_from(batch: Minibatch, model: Transformer, optimizer: torch.optim.Optimizer) -> float:
    """Take one optimizer step, and return the batch's total loss in bits before that step."""
    bits = _bits(model, batch).sum()
    optimizer.zero_grad()
    (bits / BATCH_SIZE).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
    optimizer.step()
    return bits.item()


def symbol_bits(model: Transformer, spans: Sequence[Span]) -> Tensor:
    """The bits that the model needs for each predicted symbol, in order."""
    rows = max(1, _SCORED_POSITIONS // max(len(span.symbols) for span in spans))
    with torch.no_grad():
        bits = [_bits(model, spans[n : n + rows]) for n in range(0, len(spans), rows)]
    return torch.cat(bits).cpu().double()


def _bits(model: Transformer, batch: Sequence[Span]) -> Tensor:
    device = model.embedding.weight.device
    padded = pad_sequence([s.symbols for s in batch], batch_first=True, padding_value=_PADDING)
    given = torch.tensor([[span.given] for span in batch])
    predicted = (padded != _PADDING) & (torch.arange(padded.shape[1]) >= given)
    padded, wanted = padded.to(device), predicted[:, 1:].to(device)
    logits = model(padded[:, :-1].clamp(min=0), wanted)
    return functional.cross_entropy(logits, padded[:, 1:][wanted], reduction="none") / math.log(2)
