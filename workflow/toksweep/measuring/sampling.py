"""Sample the held-out lines to measure, when there is more text than `training.measure_mb`."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from toksweep.corpus.splitting import line_hash
from toksweep.reading.sources import Record
from toksweep.store.corpus import Line

Text = TypeVar("Text", Line, Record)

# Lines with the same `together` label are drawn together, so that translations stay comparable. If
# a label has more lines than this, as the windows of a genome do, they are drawn in blocks of this
# size. Otherwise one genome could fill the whole sample.
_LINES_DRAWN_AS_ONE = 64
_COUNTED_LABELS = 200_000


@dataclass(frozen=True)
class Sample(Generic[Text]):
    """A sample of lines or records.

    `pooled` is a random sample of the whole text, and gives the overall metrics. `extra` holds more
    lines from small groups, such as rare languages, and counts only in those groups' own metrics.
    """

    pooled: list[Text]
    extra: list[Text] = field(default_factory=list)


class _Drawn(NamedTuple):
    number: float
    size: int
    group: str


def sample(
    lines: Iterable[Text], megabytes: float, seed: int, mix: Mapping[str, float] | None = None
) -> Sample[Text]:
    """Draw a seeded sample of about `megabytes` of text.

    Each line gets a random number, and the lines with the lowest numbers are taken. The lines are
    read once, and at most a few times `megabytes` of them are held in memory. `mix` maps each group
    of lines, such as a language, to the share of the sample's bytes that it should have.
    """
    budget, held = megabytes * 1e6, 0
    kept: list[tuple[_Drawn, Text]] = []
    highest: dict[str, float] = {}  # For each group, the highest number that may still be taken.
    for number, line in _numbered(lines, seed):
        if number <= highest.get(line.group, 1):
            kept.append((_Drawn(number, size := len(line.text.encode()), line.group), line))
            if (held := held + size) > 2 * budget:
                highest, held = _highest_by_group([drawn for drawn, _ in kept], budget, mix), 0
                kept = [pair for pair in kept if pair[0].number <= highest[pair[0].group]]
    draws = [drawn for drawn, _ in kept]
    pooled, highest = _highest_pooled(draws, budget, mix), _highest_by_group(draws, budget, mix)
    return Sample(
        [line for drawn, line in kept if drawn.number <= pooled[drawn.group]],
        [
            line
            for drawn, line in kept
            if pooled[drawn.group] < drawn.number <= highest[drawn.group]
        ],
    )


def _numbered(lines: Iterable[Text], seed: int) -> Iterator[tuple[float, Text]]:
    """Pair each line with a random number from 0 to 1.

    Lines that must be sampled together, such as translations of one sentence, get the same number.
    """
    rng = random.Random(seed)
    seen: Counter[tuple[str, str]] = Counter()
    for line in lines:
        if not line.together:
            yield rng.random(), line
            continue
        # Bound the memory. At worst, two blocks of one label then get the same number.
        if len(seen) > _COUNTED_LABELS:
            seen.clear()
        block = seen[line.together, line.group] // _LINES_DRAWN_AS_ONE
        seen[line.together, line.group] += 1
        yield line_hash(f"{block} {line.together}", seed) / 2**64, line


def _highest_pooled(
    draws: Sequence[_Drawn], budget: float, mix: Mapping[str, float] | None
) -> dict[str, float]:
    """For each group of lines: the cutoff for the sample that gives the overall metrics.

    Every line has a random number, and is taken if that number is at most its group's cutoff.
    """
    by_group = _by_group(draws)
    if not mix:
        return dict.fromkeys(by_group, _highest_taken(draws, budget))
    # To keep the shares, the sample ends when the first group runs out of text.
    shares = _shares_among(by_group, mix)
    total = min([budget, *(sum(d.size for d in its) / shares[g] for g, its in by_group.items())])
    return {group: _highest_taken(its, total * shares[group]) for group, its in by_group.items()}


def _highest_by_group(
    draws: Sequence[_Drawn], budget: float, mix: Mapping[str, float] | None
) -> dict[str, float]:
    """For each group of lines: the cutoff for the sample that gives that group's own metrics.

    Every line has a random number, and is taken if that number is at most its group's cutoff. A
    group keeps the lines that it has in the overall sample. A small group gets more, until it has
    an equal share of the `budget` bytes.
    """
    by_group = _by_group(draws)
    pooled = 0 if mix else _highest_taken(draws, budget)
    shares = _shares_among(by_group, mix) if mix else {}
    return {
        group: max(
            pooled, _highest_taken(its, budget * max(shares.get(group, 0), 1 / len(by_group)))
        )
        for group, its in by_group.items()
    }


def _by_group(draws: Sequence[_Drawn]) -> dict[str, list[_Drawn]]:
    by_group = defaultdict(list)
    for drawn in draws:
        by_group[drawn.group].append(drawn)
    return by_group


def _shares_among(groups: Collection[str], mix: Mapping[str, float]) -> dict[str, float]:
    total = sum(mix[group] for group in groups)
    return {group: mix[group] / total for group in groups}


def _highest_taken(draws: Sequence[_Drawn], budget: float) -> float:
    """The cutoff at which a sample holds `budget` bytes, or 1 if there is too little text.

    Every line has a random number from 0 to 1, and is taken if that number is at most the cutoff.
    """
    for drawn in sorted(draws):
        if (budget := budget - drawn.size) <= 0:
            return drawn.number
    return 1.0
