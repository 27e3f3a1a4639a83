"""The training budget of the user's model, and the n-gram order that stands in for that model."""

from toksweep.config.schema import Model

POSITIONS_PER_UNIT = 4


def train_tokens(model: Model, training_units: int) -> int:
    """The token positions in all of training."""
    return model.train_tokens or POSITIONS_PER_UNIT * training_units


def ngram_order(train_tokens: int, training_units: int, model_units: int) -> int:
    """A briefly trained model resembles a low order; docs/study.md has the evidence.

    `model_units` is the part of the `training_units` that the n-gram model is fitted on.
    """
    positions_per_unit = train_tokens / max(model_units or training_units, 1)
    if positions_per_unit < 3:
        return 2
    return 3 if positions_per_unit < 6 else 4
