"""Choose the text for the small language models, and how long they train on it.

Every tokenizer's models get the same text and the same number of training positions.
"""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from toksweep.config.schema import Config
from toksweep.corpus.splitting import line_hash
from toksweep.errors import InputError
from toksweep.measuring.sampling import sample
from toksweep.store.corpus import Prepared
from toksweep.units import units_of

_STOPPING_SHARE = 10  # One training line in this many is set aside.
# However large the user's budget, a model trains for at most this many times confirm.train_units
# positions, unless confirm.epochs is higher.
_MOST_EPOCHS = 16


@dataclass(frozen=True)
class Passage:
    """A line after preprocessing."""

    text: str
    units: int


@dataclass(frozen=True)
class Passages:
    training: list[Passage]
    stopping: list[Passage]  # Set aside from the training split, to pick the best epoch.
    scored: list[Passage]  # These come from the validation split.


def make_passages(config: Config, corpus: Prepared) -> Passages:
    def take(lines: Iterable[str], units: int) -> list[Passage]:
        taken: list[Passage] = []
        for line in lines:
            if units <= 0:
                break
            taken.append(Passage(config.syntax.unmark(line), len(units_of(line))))
            units -= taken[-1].units
        return taken

    lines = [line.marked for line in corpus.model_lines()]
    distinct = sorted(set(lines), key=lambda line: line_hash(line, config.seed + 1))
    if len(distinct) < 2:
        raise InputError("confirm: the training split has one distinct line. Add text.")
    stopping = set(distinct[: max(1, len(distinct) // _STOPPING_SHARE)])
    rng, most_units = random.Random(config.seed), config.confirm.train_units
    rng.shuffle(lines)
    validation = list(corpus.lines("validation"))
    if mix := corpus.summary.mixes.get("validation"):
        validation = sample(validation, config.training.measure_mb, config.seed, mix).pooled
    held_out = [line.marked for line in validation[:: len(validation) // most_units + 1]]
    rng.shuffle(held_out)
    return Passages(
        training=take((line for line in lines if line not in stopping), most_units),
        stopping=take((line for line in lines if line in stopping), most_units // _STOPPING_SHARE),
        scored=take(held_out, most_units // 2),
    )


def total_units(passages: Iterable[Passage]) -> int:
    return sum(passage.units for passage in passages)


def training_positions(config: Config, passages: Passages, corpus_units: int) -> int:
    """The number of token positions that each small model trains for.

    By default, this is `confirm.epochs` times the number of units in the training passages. If the
    user set `model.train_tokens`, that number is used instead. It is scaled down when the passages
    are only a sample of the corpus, and capped so that training ends soon.
    """
    settings, wanted = config.confirm, config.model.train_tokens
    units = total_units(passages.training)
    if wanted is None:
        return settings.epochs * units
    if units >= settings.train_units:
        # A sample must not be repeated more often than the user's model repeats the corpus.
        wanted = min(wanted, max(units, wanted * units // max(corpus_units, units)))
    return min(wanted, max(settings.epochs, _MOST_EPOCHS) * settings.train_units)
