"""The sizes that suit a corpus."""

from toksweep.config.objectives import HOLD_AT_ANY_SIZE, LM_BITS
from toksweep.config.schema import Config
from toksweep.store.corpus import Inventory
from toksweep.training.algorithms import algorithm_named
from toksweep.training.strategies import STRATEGIES

_HEADROOM = 1.25
_HIGHEST_ANCHOR = 65_536
_SMALLEST_FOR_TEXT = 1024


def smallest_size(strategy: str, algorithm: str, config: Config, inventory: Inventory) -> int:
    """What a family needs before it learns anything, as far as the inventory can tell."""
    return STRATEGIES[strategy](config, inventory, algorithm_named(algorithm)).smallest


def auto_sizes(least: int, most: int) -> list[int]:
    """Three powers of two that leave room above `least`, and a fourth if `most` is above them."""
    smallest = 1 << int(least * _HEADROOM).bit_length()
    sizes = [smallest, 2 * smallest, 4 * smallest]
    return sizes if most <= sizes[-1] else [*sizes, 1 << (most - 1).bit_length()]


def grid_sizes(config: Config, inventory: Inventory) -> list[int]:
    """The sizes of `auto` and `grid`. They follow the strategy in the grid that needs most."""
    strategies = config.sweep.strategies
    least = max(_entry_for_each_symbol(strategy, config, inventory) for strategy in strategies)
    most = max(
        smallest_size(strategy, algorithm, config, inventory)
        for strategy in strategies
        for algorithm in STRATEGIES[strategy].algorithms
    )
    if config.units.kind == "text":
        # The best size for text lies anywhere in a wide range, and its bits change slowly.
        smallest = max(1 << most.bit_length(), _SMALLEST_FOR_TEXT)
        return [smallest, 4 * smallest, 16 * smallest]
    return auto_sizes(least, most)


def is_size_free(config: Config) -> bool:
    """Whether each family may search for its best size, with no constraint that bears on it."""
    on_size = config.select.require.keys() - {*HOLD_AT_ANY_SIZE, LM_BITS}
    return config.sweep.vocab_sizes == "auto" and not on_size


def anchor_size(config: Config, inventory: Inventory) -> int:
    """The size that smaller ones are derived from. No setting of the grid can move it."""
    if len(inventory.known) >= _HIGHEST_ANCHOR:  # Atomic may not even have stand-ins for so many.
        return _HIGHEST_ANCHOR
    least = _entry_for_each_symbol("atomic", config, inventory)
    return min(auto_sizes(least, least)[-1], _HIGHEST_ANCHOR)


def _entry_for_each_symbol(strategy: str, config: Config, inventory: Inventory) -> int:
    """Roughly the entries that Unigram needs before it learns anything.

    The markers are not counted, so that a change of notation changes no size.
    """
    its = STRATEGIES[strategy](config, inventory, algorithm_named("unigram"))
    units = len(inventory.known) if strategy == "atomic" else 0
    return len(its.fixed) + len(its.characters) + units
