"""Train one variant: a strategy's view, through a trainer, to the text of a tokenizer.json."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from toksweep.config.schema import Config
from toksweep.store.inventory import Inventory
from toksweep.train.libraries import train
from toksweep.train.strategies import STRATEGIES
from toksweep.train.strategies.tokenizer_file import fixed_entries, tokenizer_json
from toksweep.train.vocabulary import Budget
from toksweep.units import stretches_of, units_of

_LONGEST_PIECE = 512  # SentencePiece allows no more


class DoesNotFitError(Exception):
    """The size is below what the strategy needs before it learns anything."""

    def __init__(self, variant: "Variant", smallest: int) -> None:
        advice = ", or raise units.min_count" if variant.strategy == "atomic" else ""
        super().__init__(f"too small: use a size of at least {smallest}{advice}")
        self.smallest = smallest


@dataclass(frozen=True)
class Variant:
    strategy: str
    algorithm: str
    library: str
    size: int

    @property
    def name(self) -> str:
        return f"{self.strategy}-{self.algorithm}-{self.library}-{self.size}"

    @classmethod
    def named(cls, name: str) -> "Variant":
        strategy, algorithm, library, size = name.split("-")
        return cls(strategy, algorithm, library, int(size))


@dataclass(frozen=True)
class Built:
    json: str
    train_seconds: float
    train_cpu_seconds: float


def build(variant: Variant, config: Config, inventory: Inventory, marked: Sequence[str]) -> Built:
    strategy = STRATEGIES[variant.strategy](config.language, inventory)
    stretches = stretches_of(marked)
    view = strategy.view(stretches)
    fixed = fixed_entries(strategy, config.byte_fallback)
    required = strategy.required(variant.algorithm, view)
    smallest = len({*fixed, *required})
    if variant.size < smallest:
        raise DoesNotFitError(variant, smallest)

    most_units = config.sweep.max_token_units
    units = sum(len(units_of(stretch)) for stretch in stretches)
    longest = max(most_units, round(most_units * view.length / max(units, 1)))
    budget = Budget(
        pieces=variant.size - smallest,
        longest=min(longest, _LONGEST_PIECE),
        fast=config.training.effort == "fast",
    )
    started, cpu_started = time.perf_counter(), time.process_time()
    learned = train(variant.library, variant.algorithm, view, budget)
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    vocabulary = strategy.compile(learned, required, most_units)
    return Built(tokenizer_json(strategy, fixed, required, vocabulary), seconds, cpu_seconds)
