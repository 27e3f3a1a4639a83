"""Train a family: a strategy's view, through an algorithm, to a tokenizer.json for each size."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass

from toksweep.config.schema import Config
from toksweep.store.inventory import Inventory
from toksweep.train.algorithms import algorithm_named
from toksweep.train.names import Family, Variant, only
from toksweep.train.strategies import STRATEGIES
from toksweep.train.tokenizer_file import fixed_entries, tokenizer_json
from toksweep.train.view import Budget
from toksweep.units import stretches_of, units_of

__all__ = ["Built", "DoesNotFitError", "Family", "Trainer", "Variant", "build", "only"]

_LONGEST_PIECE = 512  # SentencePiece allows no more.


class DoesNotFitError(Exception):
    """The size is below what the strategy needs before it learns anything."""

    def __init__(self, variant: Variant, smallest: int) -> None:
        advice = ", or raise units.min_count" if variant.strategy == "atomic" else ""
        super().__init__(f"too small: use a size of at least {smallest}{advice}")
        self.smallest = smallest


@dataclass(frozen=True)
class Built:
    json: str
    train_seconds: float
    train_cpu_seconds: float
    derived: bool = False  # whether it was pruned from a larger size


class Trainer:
    """Builds the sizes of one family. Their order changes the time taken, but never the bytes."""

    def __init__(
        self,
        family: Family,
        config: Config,
        inventory: Inventory,
        marked: Sequence[str],
        learned: str = "",
    ) -> None:
        self._family, self._config = family, config
        self._algorithm = algorithm_named(family.algorithm)
        self._strategy = STRATEGIES[family.strategy](config, inventory, self._algorithm)
        stretches = stretches_of(marked)
        self._view = self._strategy.view(stretches)
        self._required = self._strategy.required(self._view)
        self.smallest = len({*fixed_entries(self._strategy), *self._required})
        most_units = config.sweep.max_token_units
        units = sum(len(units_of(stretch)) for stretch in stretches)
        longest = max(most_units, round(most_units * self._view.length / max(units, 1)))
        self._longest = min(longest, _LONGEST_PIECE)
        stored = json.loads(learned or "{}")
        self._learned = {int(size): self._algorithm(**fields) for size, fields in stored.items()}

    @property
    def learned(self) -> str:
        """JSON text that spares a later Trainer of this family from training again."""
        return json.dumps({size: vars(found) for size, found in sorted(self._learned.items())})

    def build(self, size: int) -> Built:
        if size < self.smallest:
            raise DoesNotFitError(self._family.variant(size), self.smallest)
        started, cpu_started = time.perf_counter(), time.process_time()
        if size not in self._learned:
            budget = Budget(size - self.smallest, self._longest, self._config.training.effort)
            self._learned[size] = self._algorithm.learn(self._family.library, self._view, budget)
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
        vocabulary = self._strategy.compile(self._learned[size])
        saved = tokenizer_json(self._strategy, self._required, vocabulary)
        return Built(saved, seconds, cpu_seconds)


def build(variant: Variant, config: Config, inventory: Inventory, marked: Sequence[str]) -> Built:
    return Trainer(variant.family, config, inventory, marked).build(variant.size)
