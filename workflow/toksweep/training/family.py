"""Train one combination of strategy, algorithm and library (a family) at several sizes."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from toksweep.config.schema import Config
from toksweep.store.corpus import Inventory
from toksweep.training.algorithms import Vocabulary, algorithm_named
from toksweep.training.names import Family
from toksweep.training.sizes import anchor_size
from toksweep.training.strategies import STRATEGIES
from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.kmer import MOST_RUNS, Kmer
from toksweep.training.tokenizer_file import tokenizer_json
from toksweep.training.view import Budget
from toksweep.units import units_of

_LONGEST_PIECE = 512  # SentencePiece allows no more.
_SELDOM_EXCEEDED_SIZE = 65_536


class DoesNotFitError(Exception):
    """Raised when no tokenizer of the requested size can be built. The message gives the limit."""

    def __init__(self, reason: str, smallest: int) -> None:
        super().__init__(reason)
        self.smallest = smallest


@dataclass(frozen=True)
class Built:
    """The text of a trained tokenizer.json, and the time that training took."""

    json: str
    train_seconds: float
    train_cpu_seconds: float
    # True if the vocabulary was pruned from a larger one, which differs slightly from training it
    # directly.
    derived: bool = False


def stopwatch() -> Callable[[], tuple[float, float]]:
    """Start a timer. The returned function gives the wall-clock and CPU seconds since the start."""
    started, cpu_started = time.perf_counter(), time.process_time()
    return lambda: (time.perf_counter() - started, time.process_time() - cpu_started)


class Trainer:
    """Builds tokenizers of any size for one strategy, algorithm and library.

    Training done for one size is reused for others. The order in which sizes are requested affects
    the time taken, but never the resulting files.
    """

    def __init__(
        self,
        family: Family,
        config: Config,
        inventory: Inventory,
        marked: Sequence[str],
        learned: str = "",
    ) -> None:
        self._family, self._config, self._inventory = family, config, inventory
        self._marked = marked
        self._learned: dict[int, Vocabulary] = {
            int(size): algorithm_named(family.algorithm)(**fields)
            for size, fields in json.loads(learned or "{}").items()
        }

    @property
    def smallest(self) -> int:
        """The smallest possible vocabulary size, which leaves no room for learned pieces."""
        return self._strategy.smallest if self._family.has_sizes else 1

    @property
    def learned(self) -> str:
        """The vocabularies learned so far, as JSON. Pass it to a new Trainer to reuse them."""
        return json.dumps({size: vars(found) for size, found in sorted(self._learned.items())})

    def build(self, size: int) -> Built:
        """Build the tokenizer with this vocabulary size. For k-mers, `size` is k."""
        if not self._family.has_sizes:
            return self._build_kmers(size)
        if size < self.smallest:
            advice = ", or raise units.min_count" if self._family.strategy == "atomic" else ""
            reason = f"too small: use a size of at least {self.smallest}{advice}"
            raise DoesNotFitError(reason, self.smallest)
        elapsed = stopwatch()
        learned = self._cut_back(size) if self._strategy.nests else self._learn(size)
        seconds, cpu_seconds = elapsed()
        compiled = self._strategy.compile(learned, size)
        if self._config.training.effort == "derived":
            compiled = compiled.with_exact_sums()
        saved = tokenizer_json(self._strategy, compiled)
        return Built(saved, seconds, cpu_seconds, self._is_derived(size))

    def _cut_back(self, size: int) -> Vocabulary:
        if max(self._learned, default=0) < size:
            # Training to twice the size costs little more, and the size search often needs it.
            will_search = self._config.sweep.vocab_sizes == "auto"
            ahead = 2 * size if will_search and size < _SELDOM_EXCEEDED_SIZE else size
            self._learned = {ahead: self._learn(ahead)}
        return self._learned[max(self._learned)].cut(self._budget(size).pieces)

    def _learn(self, size: int) -> Vocabulary:
        if size not in self._learned:
            view, budget = self._strategy.view, self._budget(size)
            self._learned[size] = (
                self._learn(1 << size.bit_length()).pruned(view, budget)
                if self._is_derived(size)
                else self._strategy.learn(self._family.library, budget)
            )
        return self._learned[size]

    def _is_derived(self, size: int) -> bool:
        """Whether to get this size by pruning the vocabulary of the next larger power of two.

        The sweep's other sizes play no part, so adding a size never changes another tokenizer.
        """
        return (
            self._config.training.effort == "derived"
            and self._strategy.algorithm.is_worth_deriving(self._strategy.view, self._budget(size))
            and size < self._anchor
        )

    def _budget(self, size: int) -> Budget:
        pieces = self._strategy.pieces_to_learn(size)
        return Budget(pieces, self._longest, self._config.training.effort)

    @cached_property
    def _strategy(self) -> Strategy:
        return STRATEGIES[self._family.strategy](
            self._config,
            self._inventory,
            algorithm_named(self._family.algorithm),
            self._marked,
            has_copies=self._family.balance is not None,
        )

    @cached_property
    def _longest(self) -> int:
        """The maximum length of a piece, in characters of the text that the trainer sees.

        It is `sweep.max_token_units` times the mean length of a unit, within fixed bounds.
        """
        most_units = self._config.sweep.max_token_units
        units = sum(map(len, map(units_of, self._strategy.stretches)))
        longest = round(most_units * self._strategy.view.length / max(units, 1))
        return min(max(most_units, longest), _LONGEST_PIECE)

    @cached_property
    def _anchor(self) -> int:
        return anchor_size(self._config, self._inventory)

    def _build_kmers(self, k: int) -> Built:
        elapsed = stopwatch()
        strategy = Kmer(self._config, self._inventory, self._marked, k)
        vocabulary = strategy.vocabulary()
        if vocabulary is None:
            reason = (
                f"too large: over {MOST_RUNS:,} runs of {k} units. Use a smaller k, or fewer units"
            )
            raise DoesNotFitError(reason, self.smallest)
        seconds, cpu_seconds = elapsed()
        return Built(tokenizer_json(strategy, vocabulary), seconds, cpu_seconds)
