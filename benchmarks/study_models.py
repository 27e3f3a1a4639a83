"""Train many copies of confirm's transformer as one batched model, each on its own tokens.

One run gives every budget: the learning rate is flat after a warm-up, and what is scored is a
running average of the weights.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call, stack_module_state
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from study_design import BUDGETS, CONTEXT, Scale
from study_variants import Candidate, Encoded
from toksweep.confirm.model import Transformer
from toksweep.measure.batch import Floats

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_LEARNING_RATE = 0.006  # This suits a width of 64, and a wider model gets less in proportion.
_WEIGHT_DECAY = 0.1
_WARM_UP_STEPS = 30
_AVERAGED_SHARE = 0.1  # The average reaches back about this share of the steps so far.
_EAGER_STEPS = 3
_UNSCORED = -100


def held_out_bits(runs: Sequence[tuple[Candidate, int]], scale: Scale) -> Floats:
    """Bits per unit by run (a candidate and a seed), budget, and split: validation, then test."""
    torch.set_float32_matmul_precision("high")
    units, rows = runs[0][0].splits["train"].units, scale.batch_rows
    stops = [math.ceil(budget * units / (rows * CONTEXT)) for budget in BUDGETS]
    streams = torch.stack([_shuffled(c, seed, stops[-1] * rows * CONTEXT + 1) for c, seed in runs])
    batches = streams.unfold(1, CONTEXT + 1, CONTEXT).unflatten(1, (-1, rows))
    held_out = {split: _scoring_windows(runs, split) for split in ("validation", "test")}
    models = Stack(runs, scale, batches)
    bits = np.zeros((len(runs), len(BUDGETS), len(held_out)))
    with sdpa_kernel(SDPBackend.MATH):
        for n, stop in enumerate(stops):
            models.train_until(stop)
            for m, (split, windows) in enumerate(held_out.items()):
                bits[:, n, m] = models.score(windows) / runs[0][0].splits[split].units
    bits += np.array([c.lost_bits_per_unit for c, _ in runs])[:, None, None]
    return bits


class Stack:
    """Independent models, whose weights are stacked along a first dimension."""

    def __init__(self, runs: Sequence[tuple[Candidate, int]], scale: Scale, batches: Tensor):
        symbols = 64 * (max(candidate.vocab_size for candidate, _ in runs) // 64 + 1)
        models = [_new_model(candidate, seed, symbols, scale) for candidate, seed in runs]
        self._template, self._batches = models[0], batches
        self._weights = stack_module_state(list(models))[0]
        self._average = {name: w.detach().clone() for name, w in self._weights.items()}
        self._peak_rate = _LEARNING_RATE * 64 / scale.width
        # A CUDA graph can only follow values that live on the device.
        self._rate, self._step = torch.zeros((), device=DEVICE), torch.zeros((), device=DEVICE)
        groups = [
            {"params": [w], "weight_decay": _WEIGHT_DECAY * (w.dim() > 2)}
            for w in self._weights.values()
        ]
        self._optimizer = torch.optim.AdamW(
            groups, self._rate, (0.9, 0.98), fused=True, capturable=DEVICE == "cuda"
        )
        self._advance: Callable[[], None] = self._one_step

    def train_until(self, stop: int) -> None:
        for step in range(int(self._step), stop):
            if step == _EAGER_STEPS and DEVICE == "cuda":
                # Launching the kernels one by one would take longer than running them.
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    self._one_step()
                self._advance = graph.replay
            self._advance()

    def score(self, windows: Tensor) -> Floats:
        """Each averaged model's bits for the second halves of its windows."""
        total = torch.zeros(len(windows), device=DEVICE)
        with torch.no_grad():
            for part in windows.split(32, dim=1):
                losses = self._losses(self._average, part)
                total += losses[:, :, CONTEXT // 2 :].sum((1, 2))
        return (total.double() / math.log(2)).cpu().numpy()

    def _one_step(self) -> None:
        batch = self._batches.index_select(1, self._step.long()[None])[:, 0]
        self._step += 1
        self._rate.copy_(self._peak_rate * (self._step / _WARM_UP_STEPS).clamp(max=1))
        self._optimizer.zero_grad()
        self._losses(self._weights, batch).mean((1, 2)).sum().backward()
        with torch.no_grad():
            gradients = [w.grad for w in self._weights.values() if w.grad is not None]
            norms = torch.stack([g.flatten(1).norm(dim=1) for g in gradients]).norm(dim=0)
            clip = 1 / norms.clamp(min=1)
            for gradient in gradients:
                gradient *= clip.view(-1, *[1] * (gradient.dim() - 1))
            self._optimizer.step()
            newest = 1 / (1 + _AVERAGED_SHARE * (self._step - 1))
            for name, weights in self._weights.items():
                self._average[name].lerp_(weights, newest)

    def _losses(self, weights: dict[str, Tensor], windows: Tensor) -> Tensor:
        def forward(own: dict[str, Tensor], inputs: Tensor) -> Tensor:
            logits: Tensor = functional_call(self._template, own, (inputs,))
            return logits

        logits = torch.vmap(forward)(weights, windows[..., :-1].clamp(min=0))
        targets = windows[..., 1:]
        losses = functional.cross_entropy(
            logits.flatten(0, 2), targets.flatten(), ignore_index=_UNSCORED, reduction="none"
        )
        return losses.view(targets.shape)


def _new_model(candidate: Candidate, seed: int, symbols: int, scale: Scale) -> Transformer:
    torch.manual_seed(seed)
    with torch.device(DEVICE):
        model = Transformer(symbols, scale.width, scale.layers)
    model.start_from_frequencies(_stream(candidate, "train"))
    # All models of a stack have as many symbols as the largest. The spare ones get no probability.
    model.output.get_parameter("1.bias").data[candidate.vocab_size + 1 :] = -1e4
    return model


def _stream(candidate: Candidate, split: str) -> Tensor:
    """A split's lines end to end, each closed by the symbol that follows the vocabulary."""
    encoded: Encoded = candidate.splits[split]
    stream = np.insert(encoded.ids, np.cumsum(encoded.lengths), candidate.vocab_size)
    return torch.from_numpy(stream).to(DEVICE)


def _shuffled(candidate: Candidate, seed: int, length: int, split: str = "train") -> Tensor:
    """`length` symbols from passes over a split, with its lines in a new order each time."""
    stream = _stream(candidate, split)
    lengths = torch.from_numpy(candidate.splits[split].lengths + 1).to(DEVICE)
    torch.manual_seed(seed)
    passes = range(math.ceil(length / len(stream)))
    order = torch.cat([torch.randperm(len(lengths), device=DEVICE) for _ in passes])
    shifts = lengths.cumsum(0)[order] - lengths[order].cumsum(0)
    return stream[
        shifts.repeat_interleave(lengths[order])[:length] + torch.arange(length, device=DEVICE)
    ]


def _scoring_windows(runs: Sequence[tuple[Candidate, int]], split: str) -> Tensor:
    """Windows that overlap by half. The stream's own end is the context of its start.

    The lines are shuffled, because a model could otherwise copy from neighbours in a sorted file.
    """
    half = CONTEXT // 2
    streams = [_shuffled(c, 0, len(_stream(c, split)), split) for c, _ in runs]
    length = half * math.ceil(max(map(len, streams)) / half)
    padded = [
        functional.pad(torch.cat([s[-half - 1 :], s]), (0, length - len(s)), value=_UNSCORED)
        for s in streams
    ]
    return torch.stack(padded).unfold(1, CONTEXT + 1, half)
