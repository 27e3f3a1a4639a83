"""Which held-out lines are measured, when there is more text than `training.measure_mb`."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from toksweep.measuring.batch import Floats, Ints
from toksweep.store.corpus import Line

# Related rows are drawn as one, so that translations stay comparable. A longer run of them, such
# as the windows of a genome, is drawn in stretches, or a sample might hold one genome only.
_LINES_DRAWN_AS_ONE = 64


@dataclass(frozen=True)
class Sample:
    """The `pooled` lines are a fair sample, and give the figures of the whole split.

    The `extra` lines top up small groups, and count only in their own group's figures.
    """

    pooled: list[Line]
    extra: list[Line]


def sample(lines: Callable[[], Iterable[Line]], megabytes: float, seed: int) -> Sample:
    """Each line gets a random number, and the lowest are taken until there is enough text."""
    draws, sizes, groups = _scan(lines(), random.Random(seed))
    budget, count = megabytes * 1e6, groups.max(initial=0) + 1
    pooled = draws <= _highest_taken(draws, sizes, budget)
    enough = [
        _highest_taken(draws[groups == group], sizes[groups == group], budget / count)
        for group in range(count)
    ]
    for_group = draws <= np.array(enough)[groups]
    taken = Sample([], [])
    for line, is_pooled, is_extra in zip(lines(), pooled, for_group, strict=True):
        if is_pooled or is_extra:
            (taken.pooled if is_pooled else taken.extra).append(line)
    return taken


def _scan(lines: Iterable[Line], rng: random.Random) -> tuple[Floats, Ints, Ints]:
    """Each line's random number, its size in bytes, and the number of its group."""
    draws, sizes, groups = [], [], []
    numbers: dict[str, int] = {}
    seen: Counter[tuple[str, str]] = Counter()
    shared: dict[tuple[str, int], float] = defaultdict(rng.random)
    for line in lines:
        if line.together:
            draws.append(
                shared[line.together, seen[line.together, line.group] // _LINES_DRAWN_AS_ONE]
            )
            seen[line.together, line.group] += 1
        else:
            draws.append(rng.random())
        sizes.append(len(line.text.encode()))
        groups.append(numbers.setdefault(line.group, len(numbers)))
    return np.array(draws), np.array(sizes, np.int64), np.array(groups, np.int64)


def _highest_taken(draws: Floats, sizes: Ints, budget: float) -> float:
    order = np.argsort(draws, kind="stable")
    last = np.searchsorted(np.cumsum(sizes[order]), budget)
    return float(draws[order[last]]) if last < len(draws) else 1.0
