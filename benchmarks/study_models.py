"""Train confirm's transformer on one variant, so that one run gives every budget.

For that the learning rate is flat after a warm-up, and a running average of the weights is scored.
"""

import copy
import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from study_variants import Candidate, Encoded
from toksweep.config.schema import Confirm
from toksweep.confirm.batches import BATCH_SIZE, Span, joined, scoring_windows, training_windows
from toksweep.confirm.model import Transformer
from toksweep.confirm.training import learn_from, new_optimizer, symbol_bits
from toksweep.measuring.tokens.batch import Ints

_WARM_UP_STEPS = 20
_AVERAGED_SHARE = 0.1  # The average reaches back about this share of the steps so far.


def held_out_bits(
    candidate: Candidate, budgets: Sequence[int], seed: int = 0
) -> Iterator[tuple[float, float]]:
    """Bits per unit on the validation and on the test split, at each of the budgets.

    It stops once the validation bits rise, since the model then only overfits further.
    """
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    settings, rng, units = Confirm(), random.Random(seed), candidate.splits["train"].units
    used = np.unique(np.concatenate([split.ids for split in candidate.splits.values()]))
    lines = {name: _lines(split, used, rng) for name, split in candidate.splits.items()}
    # Entries that no split uses would only cost time. One last symbol stands for them all, and
    # starts with the half count that each of them would have had.
    unused = torch.full([(candidate.vocab_size - len(used)) // 2], len(used) + 1)
    model = Transformer(len(used) + 2, settings.width, settings.layers)
    model.start_from_frequencies(torch.cat([joined(lines["train"]).symbols[1:], unused]))
    average, optimizer = copy.deepcopy(model), new_optimizer(model)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / _WARM_UP_STEPS)
    )

    def score(split: str) -> float:
        bits = symbol_bits(average, scoring_windows(lines[split], settings.context_units)).sum()
        return bits.item() / candidate.splits[split].units + candidate.lost_bits_per_unit

    stops = [round(budget * units / BATCH_SIZE) for budget in budgets]
    windows = training_windows(lines["train"], stops[-1] * BATCH_SIZE, settings.context_units, rng)
    rows, fewest = BATCH_SIZE // settings.context_units, np.inf
    for step in range(stops[-1]):
        learn_from(windows[step * rows : (step + 1) * rows], model, optimizer)
        schedule.step()
        for old, new in zip(average.parameters(), model.parameters(), strict=True):
            old.data.lerp_(new.data, 1 / (1 + _AVERAGED_SHARE * step))
        if step + 1 in stops:
            if (bits := score("validation")) > fewest:
                return
            fewest = bits
            yield bits, score("test")


def _lines(split: Encoded, used: Ints, rng: random.Random) -> list[Span]:
    """A split's lines in a random order, with each token numbered by its place in `used`."""
    edge = torch.tensor([len(used)])
    lines = torch.from_numpy(np.searchsorted(used, split.ids)).split(split.lengths.tolist())
    samples = [Span(torch.cat([edge, line, edge]), split.units / len(lines)) for line in lines]
    return rng.sample(samples, len(samples))
