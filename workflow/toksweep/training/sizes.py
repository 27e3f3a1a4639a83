"""Choose vocabulary sizes that suit a corpus."""

from toksweep.config.objectives import HOLD_AT_ANY_SIZE, LM_BITS
from toksweep.config.schema import Config
from toksweep.store.corpus import Inventory
from toksweep.training.algorithms import algorithm_named
from toksweep.training.strategies import STRATEGIES

_HEADROOM = 1.25
_HIGHEST_ANCHOR = 65_536
_SMALLEST_FOR_TEXT = 1024


def smallest_size(strategy: str, algorithm: str, config: Config, inventory: Inventory) -> int:
    """The smallest vocabulary size for this strategy and algorithm, with no learned pieces.

    It is estimated from the corpus's alphabet and known units, without reading the text.
    """
    return STRATEGIES[strategy](config, inventory, algorithm_named(algorithm)).smallest


def auto_sizes(least: int, most: int) -> list[int]:
    """Three consecutive powers of two, starting a little above `least`: 512, 1024, 2048 for 300.

    If all three are below `most`, the first power of two that is at least `most` is added.
    """
    smallest = 1 << int(least * _HEADROOM).bit_length()
    sizes = [smallest, 2 * smallest, 4 * smallest]
    return sizes if most <= sizes[-1] else [*sizes, 1 << (most - 1).bit_length()]


def grid_sizes(config: Config, inventory: Inventory) -> list[int]:
    """The vocabulary sizes to start with when `sweep.vocab_sizes` is `auto` or `grid`.

    Every strategy is trained at the same sizes. They are therefore chosen for the strategy with the
    largest minimum vocabulary.
    """
    strategies = config.sweep.strategies
    least = max(_entry_for_each_symbol(strategy, config, inventory) for strategy in strategies)
    most = max(
        smallest_size(strategy, algorithm, config, inventory)
        for strategy in strategies
        for algorithm in STRATEGIES[strategy].algorithms
    )
    if config.units.kind == "text":
        # For ordinary text the best size varies widely and the loss changes slowly with size, so
        # space the sizes far apart.
        smallest = max(1 << most.bit_length(), _SMALLEST_FOR_TEXT)
        return [smallest, 4 * smallest, 16 * smallest]
    return auto_sizes(least, most)


def is_size_free(config: Config) -> bool:
    """Whether toksweep may choose the vocabulary size freely.

    It may if `sweep.vocab_sizes` is `auto` and nothing in `select.require` depends on the size.
    """
    on_size = config.select.require.keys() - {*HOLD_AT_ANY_SIZE, LM_BITS}
    return config.sweep.vocab_sizes == "auto" and not on_size


def anchor_size(config: Config, inventory: Inventory) -> int:
    """The vocabulary size from which on Unigram is always trained from scratch.

    A smaller vocabulary may be made by pruning a larger one, which is faster. This threshold
    ignores which sizes the sweep tries, so adding a size to a sweep does not change its other
    tokenizers.
    """
    # Return early: the atomic strategy may not have a placeholder character for so many units.
    if len(inventory.known) >= _HIGHEST_ANCHOR:
        return _HIGHEST_ANCHOR
    least = _entry_for_each_symbol("atomic", config, inventory)
    return min(auto_sizes(least, least)[-1], _HIGHEST_ANCHOR)


def _entry_for_each_symbol(strategy: str, config: Config, inventory: Inventory) -> int:
    """Roughly the smallest possible size of a Unigram vocabulary with this strategy.

    The count covers special tokens, bytes and characters, plus the known units if the strategy is
    atomic. It omits entries such as `g‸` (a character plus an end-of-unit marker), so that the
    sweep's sizes do not depend on how units are marked.
    """
    its = STRATEGIES[strategy](config, inventory, algorithm_named("unigram"))
    units = len(inventory.known) if strategy == "atomic" else 0
    return len(its.fixed) + len(its.characters) + units
