"""Train one tokenizer on text in memory, with no sweep around it."""

from collections.abc import Iterable

from toksweep.config.schema import Config
from toksweep.corpus.in_memory import marked_lines
from toksweep.errors import InputError
from toksweep.train.family import DoesNotFitError, Family, build
from toksweep.train.strategies import STRATEGIES


def train_tokenizer(config: Config, records: Iterable[str], size: int) -> str:
    """The text of a tokenizer.json, by the grid's first strategy, algorithm and library."""
    grid = config.sweep
    family = Family(grid.strategies[0], grid.algorithms[0], grid.libraries[0])
    if family.algorithm not in STRATEGIES[family.strategy].algorithms:
        raise InputError(f"There is no {family.strategy} tokenizer with {family.algorithm}.")
    marked, inventory = marked_lines(config, records)
    try:
        return build(family.variant(size), config, inventory, marked).json
    except DoesNotFitError as error:
        raise InputError(f"vocab_size: {size} is {error}.") from None
