"""The figures that depend on the user's model. They need no tokenizer, only what was stored."""

import math
from collections.abc import Mapping

import numpy as np

from toksweep.config.objectives import EFFECTIVE_FERTILITY, NGRAM_BITS, NGRAM_BITS_PER_BYTE
from toksweep.config.scale import WIDTH_PER_LAYER, Scale
from toksweep.config.schema import Config, Model
from toksweep.measuring.metrics.definitions import rounded
from toksweep.store.summary import Summary
from toksweep.store.variant import Scores, Sightings
from toksweep.units.roles import added_length

SIGHTINGS_TO_LEARN = 100  # Gowda and May (2020) ask for so many of 95% of the entries.
PERCENTILES = (50, 95, 99)
_TOKENS_TO_LEARN_BIGRAMS = 100_000  # of a closed set, however large the corpus


def figures_for(
    scores: Scores, vocab_size: int, config: Config, summary: Summary
) -> dict[str, float]:
    """The stored figures of a split or a group, and those that follow for this model."""
    figures, model = dict(scores.figures), config.model
    if scores.ngram_bits:
        order = order_for(config, summary.training_units, summary.model_units, summary.known_units)
        figures |= ngram_figures(scores, order) | {"ngram_order": order}
    if scores.sightings:
        figures |= {count: int(figures[count]) for count in ("added", "unreachable")}
        budget = further_tokens(model, summary.training_units)
        figures |= _learning_figures(scores.sightings, figures, budget)
    if scores.lengths:
        figures |= length_figures(scores.lengths, model)
    if model.parameters:
        figures["embedding_share"] = embedding_share(vocab_size, model.parameters)
    return figures


def order_for(config: Config, training_units: int, model_units: int, known_units: int) -> float:
    """The n-gram order, from 2 to 4, that ranks variants as the user's model would.

    The more positions a model trains for on each unit, the more context it learns to use. That
    takes longer on text than on a closed set, which has fewer runs. docs/study.md has the evidence.
    """
    tokens = max(Scale.of(config.model, training_units).tokens, 1)
    per_unit = tokens / max(model_units or training_units, 1)
    if config.units.kind == "text":
        order = 2 + (per_unit - 1) / 4.3
    else:
        order = max(int(per_unit), 2 + math.log(tokens / _TOKENS_TO_LEARN_BIGRAMS, 4))
        if tokens < SIGHTINGS_TO_LEARN * known_units:  # It is still learning the units themselves.
            order = min(order, 3)
    order = min(4, max(2, round(order, 1)))
    return int(order) if order == int(order) else order


def order_weights(order: float) -> dict[int, float]:
    """The bits of an order such as 2.3 lie between those of its whole neighbours."""
    whole, part = int(order), order % 1
    return {whole: 1 - part, whole + 1: part} if part else {whole: 1}


def further_tokens(model: Model, training_units: int) -> int:
    """The tokens of a pretrained model's further training, of which its size says nothing."""
    return Scale.of(Model(train_tokens=model.train_tokens), training_units).tokens


def ngram_figures(scores: Scores, order: float) -> dict[str, float]:
    bits = rounded(sum(share * scores.ngram_bits[n] for n, share in order_weights(order).items()))
    return {NGRAM_BITS: bits, NGRAM_BITS_PER_BYTE: rounded(bits * scores.units / scores.bytes)}


def embedding_share(vocab_size: int, parameters: int) -> float:
    """The share of a transformer that one table of embeddings takes, at the width that fits.

    The width solves: parameters = 12 * layers * width ** 2 + vocab_size * width.
    """
    roots = np.roots([12 / WIDTH_PER_LAYER, 0, vocab_size, -float(parameters)])
    # The other two roots are complex, and their real parts are negative.
    return round(float(vocab_size * roots.real.max() / parameters), 9)


def _learning_figures(
    sightings: Sightings, stored: Mapping[str, float], budget: int
) -> dict[str, float]:
    """Neither an entry that training would see too seldom nor losing text saves any tokens."""
    least = SIGHTINGS_TO_LEARN * sightings.tokens / budget
    rare = [(entries, saved) for count, entries, saved in sightings.by_count if count < least]
    unsaved = sum(saved for _, saved in rare) / max(sightings.tokens, 1)
    return {
        "rare_entries": sum(entries for entries, _ in rare),
        EFFECTIVE_FERTILITY: rounded(
            stored["fertility"] * (1 + unsaved) + stored["lost_bytes_per_unit"]
        ),
    }


def length_figures(histogram: Mapping[int, int], model: Model) -> dict[str, float]:
    tokens, records = np.array(sorted(histogram.items())).T
    lengths, total = tokens + added_length(model.task), records.sum()
    # A percentile is the shortest length that so many of a hundred records fit in.
    places = np.searchsorted(100 * np.cumsum(records), np.array(PERCENTILES) * total)
    figures: dict[str, float] = {
        f"length_p{p}": int(lengths[place]) for p, place in zip(PERCENTILES, places, strict=True)
    }
    if model.context:
        figures["overflow_rate"] = rounded(records[lengths > model.context].sum() / total)
    return figures
