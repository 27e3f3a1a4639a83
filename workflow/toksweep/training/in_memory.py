"""Train one tokenizer on text in memory, with no sweep around it."""

from collections.abc import Iterable

from toksweep.config.schema import Config
from toksweep.corpus.census import check_known_units
from toksweep.corpus.in_memory import marked_lines
from toksweep.errors import InputError
from toksweep.training.family import DoesNotFitError, Trainer
from toksweep.training.names import only
from toksweep.training.plan import family_of, why_impossible


def train_tokenizer(config: Config, records: Iterable[str], size: int) -> str:
    """Train one tokenizer with the config's first algorithm and library, and return its JSON."""
    grid = config.sweep
    # If the config lists several strategies, prefer atomic: it suits a fixed set of units best.
    strategies = sorted(grid.strategies, key=lambda strategy: strategy != "atomic")
    families = [family_of(name, grid.algorithms[0], grid.libraries[0]) for name in strategies]
    family = next((each for each in families if not why_impossible(each)), families[0])
    if why := why_impossible(family):
        raise InputError(f"cannot train {why}. Use algorithm='bpe', or strategy='whitespace'.")
    # List only this size, so that the trainer does not train a larger one for a size search.
    config = only(family.variant(size), config)
    marked, inventory = marked_lines(config, records)
    check_known_units(config, inventory)
    try:
        return Trainer(family, config, inventory, marked).build(size).json
    except DoesNotFitError as error:
        raise InputError(f"vocab_size: {size} is {error}.") from None
