"""The text that every finalist's model sees, chosen before any tokenizing."""

import random
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from toksweep.config.schema import Config
from toksweep.corpus.cutting import BOUNDARY
from toksweep.corpus.splitting import line_hash
from toksweep.errors import InputError
from toksweep.store.corpus import Prepared
from toksweep.units import Language, units_of

_STOPPING_SHARE = 10  # One training line in this many is set aside.


@dataclass(frozen=True)
class Passage:
    """A line or, where models are matched in text, a part of one that fits the context."""

    text: str
    units: int
    starts_line: bool
    ends_line: bool


@dataclass(frozen=True)
class Passages:
    training: list[Passage]
    stopping: list[Passage]  # These come from the training split, and pick the best epoch.
    scored: list[Passage]  # These come from the validation split.


def make_passages(config: Config, corpus: Prepared) -> Passages:
    by_text = config.confirm.match == "text"
    most_units = config.confirm.context_units if by_text else sys.maxsize

    def cut(lines: Iterable[str], budget: int) -> list[Passage]:
        taken: list[Passage] = []
        for line in lines:
            if budget <= 0:
                break
            passages = list(_cut(line, config.language, most_units))
            budget -= total_units(passages)
            taken += passages
        return taken

    lines = corpus.training_lines() if by_text else [line.marked for line in corpus.model_lines()]
    distinct = sorted(set(lines), key=lambda line: line_hash(line, config.seed + 1))
    if len(distinct) < 2:
        raise InputError("confirm: the training split has one distinct line. Add text.")
    stopping = set(distinct[: max(1, len(distinct) // _STOPPING_SHARE)])
    rng, budget = random.Random(config.seed), config.confirm.train_units
    rng.shuffle(lines)
    total = corpus.summary.split_lines["validation"]
    thinned = islice(corpus.lines("validation"), 0, None, total // budget + 1)
    held_out = [line.marked for line in thinned]
    rng.shuffle(held_out)
    return Passages(
        training=cut((line for line in lines if line not in stopping), budget),
        stopping=cut((line for line in lines if line in stopping), budget // _STOPPING_SHARE),
        scored=cut(held_out, budget // 2),
    )


def total_units(passages: Iterable[Passage]) -> int:
    return sum(passage.units for passage in passages)


def _cut(marked: str, language: Language, most_units: int) -> Iterator[Passage]:
    """A line in the fewest passages of about equal length."""
    boundaries = [match.start() for match in BOUNDARY.finditer(marked)]
    count = len(boundaries) // most_units + 1
    cuts = [boundaries[(len(boundaries) + 1) * n // count - 1] for n in range(1, count)]
    for start, end in zip([0, *(cut + 1 for cut in cuts)], [*cuts, len(marked)], strict=True):
        part = marked[start:end]
        yield Passage(language.unmark(part), len(units_of(part)), start == 0, end == len(marked))
