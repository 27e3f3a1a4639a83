"""The n-gram order, from 2 to 4, that ranks variants as the user's model would.

docs/choosing.md has the rule, and docs/study.md the evidence.
"""

import math
from dataclasses import dataclass

from toksweep.config.scale import POSITIONS_PER_UNIT, Scale
from toksweep.config.schema import Config
from toksweep.store.variant import Measured

SIGHTINGS_TO_LEARN = 100  # Gowda and May (2020) ask for so many of 95% of the entries.
_TOKENS_TO_LEARN_BIGRAMS = 100_000  # of a closed set, however large the corpus
_POSITIONS_FOR_AN_ORDER = 5  # for each unit of prose or code
_MEMORISED_BELOW = 0.6  # tokens for each entry, over the passes


@dataclass(frozen=True)
class TextSize:
    training_units: int
    fitted_units: int  # Those that the n-gram is fitted on. 0 stands for all.
    known_units: int


def order_of(measured: Measured, config: Config, text: TextSize) -> float:
    return order_for(config, text, measured.figures["fertility"], measured.tokens_per_entry)


def order_for(
    config: Config, text: TextSize, fertility: float, tokens_per_entry: float | None
) -> float:
    """The more positions a model trains for on each unit, the more context it learns to use."""
    tokens = max(Scale.of(config.model, text.training_units).tokens, 1)
    per_unit = tokens / max(text.fitted_units or text.training_units, 1)
    if config.units.kind == "text":
        # A budget beyond the default is spent on more text, which the n-gram knows nothing about.
        order = _on_text(min(per_unit, POSITIONS_PER_UNIT), fertility, tokens_per_entry)
    else:
        order = _on_a_closed_set(per_unit, tokens, text.known_units)
    order = min(4, max(2, round(order, 3)))
    return int(order) if order == int(order) else order


def order_weights(order: float) -> dict[int, float]:
    """The bits of an order such as 2.3 lie between those of its whole neighbours."""
    whole, part = int(order), order % 1
    return {whole: 1 - part, whole + 1: part} if part else {whole: 1}


def _on_text(per_unit: float, fertility: float, tokens_per_entry: float | None) -> float:
    """With few tokens for each entry and many passes, a model memorises before it uses context."""
    order = 2 + (per_unit - 1) / _POSITIONS_FOR_AN_ORDER
    if not tokens_per_entry or not fertility:  # The tokenizer dropped all of the text.
        return order
    passes = per_unit / fertility
    return min(order, 2 + math.log(tokens_per_entry / passes / _MEMORISED_BELOW, 16))


def _on_a_closed_set(per_unit: float, tokens: int, known_units: int) -> float:
    """A closed set reaches a high order sooner than prose does.

    The order stays at 3 or below until there are 100 tokens for each known unit.
    """
    order = max(int(per_unit), 2 + math.log(tokens / _TOKENS_TO_LEARN_BIGRAMS, 4))
    return order if tokens >= SIGHTINGS_TO_LEARN * known_units else min(order, 3)
