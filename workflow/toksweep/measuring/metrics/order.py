"""Choose the n-gram order, from 2 to 4, that ranks tokenizers as the user's model would.

docs/choosing.md has the rule, and docs/study.md the evidence.
"""

import math
from dataclasses import dataclass

from toksweep.config.scale import POSITIONS_PER_UNIT, Scale
from toksweep.config.schema import Config
from toksweep.store.variant import Measured

# Gowda and May (2020) advise that 95% of the entries occur at least this often in training.
SIGHTINGS_TO_LEARN = 100
# The training tokens after which a model of a closed set of units acts like a bigram model.
_TOKENS_TO_LEARN_BIGRAMS = 100_000
# On prose or code, the order rises by 1 for this many training positions per unit of the corpus.
_POSITIONS_FOR_AN_ORDER = 5
# A model memorises its text if the mean number of times that a vocabulary entry occurs in it,
# divided by the number of passes over the text, is below this value.
_MEMORISED_BELOW = 0.6


@dataclass(frozen=True)
class TextSize:
    """The size of the training text, in units."""

    training_units: int
    fitted_units: int  # The training units that the n-gram is fitted on, or 0 for all of them.
    known_units: int


def order_of(measured: Measured, config: Config, text: TextSize) -> float:
    """The n-gram order at which to score this measured tokenizer."""
    return order_for(config, text, measured.figures["fertility"], measured.tokens_per_entry)


def order_for(
    config: Config, text: TextSize, fertility: float, tokens_per_entry: float | None
) -> float:
    """The n-gram order that best imitates the user's model. The order may be fractional.

    The longer a model trains on a corpus, the more context it learns to use, so the higher the
    order.
    """
    tokens = max(Scale.of(config.model, text.training_units).tokens, 1)
    per_unit = tokens / max(text.fitted_units or text.training_units, 1)
    if config.units.kind == "text":
        # Assume that a budget above the default goes on new text, and not on more passes over this
        # text. So it does not raise the order.
        order = _on_text(min(per_unit, POSITIONS_PER_UNIT), fertility, tokens_per_entry)
    else:
        order = _on_a_closed_set(per_unit, tokens, text.known_units)
    order = min(4, max(2, round(order, 3)))
    return int(order) if order == int(order) else order


def order_weights(order: float) -> dict[int, float]:
    """The weights for interpolating between whole orders: 2.3 gives `{2: 0.7, 3: 0.3}`."""
    whole, part = int(order), order % 1
    return {whole: 1 - part, whole + 1: part} if part else {whole: 1}


def _on_text(per_unit: float, fertility: float, tokens_per_entry: float | None) -> float:
    """The n-gram order for prose or code.

    The order rises with `per_unit`, the number of training tokens for each unit of the corpus. It
    is capped when a model would make many passes over a text in which each vocabulary entry is
    rare. Such a model memorises the text before it learns to use context.
    """
    order = 2 + (per_unit - 1) / _POSITIONS_FOR_AN_ORDER
    if not tokens_per_entry or not fertility:  # The tokenizer dropped all of the text.
        return order
    passes = per_unit / fertility
    return min(order, 2 + math.log(tokens_per_entry / passes / _MEMORISED_BELOW, 16))


def _on_a_closed_set(per_unit: float, tokens: int, known_units: int) -> float:
    """The n-gram order for text made of a fixed set of units, such as the atoms of molecules.

    The order rises with the amount of training, and faster than it does for prose. It stays at 3 or
    below until there are 100 training tokens for each known unit.
    """
    order = max(int(per_unit), 2 + math.log(tokens / _TOKENS_TO_LEARN_BIGRAMS, 4))
    return order if tokens >= SIGHTINGS_TO_LEARN * known_units else min(order, 3)
