"""How many token positions each finalist trains for."""

from toksweep.config.schema import Config
from toksweep.confirm.passages import Passages, total_units

# A check may take this many positions for each of confirm.train_units, however long the budget.
_MOST_EPOCHS = 16


def training_positions(config: Config, passages: Passages, corpus_units: int) -> int:
    """The user's budget, scaled down as far as the text is, and bounded so that a check ends."""
    settings, wanted = config.confirm, config.model.train_tokens
    units = total_units(passages.training)
    if wanted is None:
        return settings.epochs * units
    if units >= settings.train_units:
        # A sample must not be repeated more often than the user's model repeats the corpus.
        wanted = min(wanted, max(units, wanted * units // max(corpus_units, units)))
    return min(wanted, max(settings.epochs, _MOST_EPOCHS) * settings.train_units)
