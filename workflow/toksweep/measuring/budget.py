"""The training budget of the user's model, and the n-gram order that stands in for that model."""

from toksweep.config.schema import Model

POSITIONS_PER_UNIT = 4


def train_tokens(model: Model, training_units: int) -> int:
    """The token positions in all of training."""
    return model.train_tokens or POSITIONS_PER_UNIT * training_units


def ngram_order(train_tokens: int, training_units: int, model_units: int) -> int:
    """The whole positions for each unit, from 2 to 4: a briefly trained model is like a low order.

    The units are `model_units`, the part of the training split that the n-gram model is fitted on.
    Format 1 did not count them. docs/study.md has the evidence for this rule.
    """
    positions_per_unit = train_tokens // max(model_units or training_units, 1)
    return min(max(positions_per_unit, 2), 4)
