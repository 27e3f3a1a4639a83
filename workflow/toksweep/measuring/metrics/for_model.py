"""The figures that depend on the user's model, computed from stored results alone."""

from collections.abc import Mapping

import numpy as np

from toksweep.config.objectives import EFFECTIVE_FERTILITY, NGRAM_BITS, NGRAM_BITS_PER_BYTE
from toksweep.config.scale import WIDTH_PER_LAYER, Scale
from toksweep.config.schema import Config, Model
from toksweep.measuring.metrics.definitions import rounded
from toksweep.measuring.metrics.order import SIGHTINGS_TO_LEARN, TextSize, order_of, order_weights
from toksweep.store.summary import Summary
from toksweep.store.variant import Measured, Scores, Sightings
from toksweep.units.roles import added_length

PERCENTILES = (50, 95, 99)


def figures_for(
    measured: Measured, config: Config, summary: Summary, group: str | None = None
) -> dict[str, float]:
    """Return a variant's stored metrics, plus those that depend on the model in `config.model`.

    If `group` is given, the metrics cover only that group of lines, such as one language.
    """
    scores = measured if group is None else measured.groups[group]
    figures, model = dict(scores.figures), config.model
    if scores.ngram_bits:
        text = TextSize(summary.training_units, summary.model_units, summary.known_units)
        order = order_of(measured, config, text)
        figures |= ngram_figures(scores, order) | {"ngram_order": order}
    if scores.sightings:
        figures |= {count: int(figures[count]) for count in ("added", "unreachable")}
        budget = further_tokens(model, summary.training_units)
        figures |= _learning_figures(scores.sightings, figures, budget)
    if scores.lengths:
        figures |= length_figures(scores.lengths, config)
    if model.parameters:
        figures["embedding_share"] = embedding_share(measured.vocab_size, model.parameters)
    return figures


def further_tokens(model: Model, training_units: int) -> int:
    """The number of tokens on which a pretrained model will be trained further.

    `model.parameters` is ignored, because a model's size says nothing about its further training.
    """
    return Scale.of(Model(train_tokens=model.train_tokens), training_units).tokens


def ngram_figures(scores: Scores, order: float) -> dict[str, float]:
    """The n-gram model's bits per unit and per byte, at an order that may be fractional."""
    bits = rounded(sum(share * scores.ngram_bits[n] for n, share in order_weights(order).items()))
    return {NGRAM_BITS: bits, NGRAM_BITS_PER_BYTE: rounded(bits * scores.units / scores.bytes)}


def embedding_share(vocab_size: int, parameters: int) -> float:
    """The share of a transformer's parameters that its embedding table takes.

    The model's width is found from `parameters = 12 * layers * width ** 2 + vocab_size * width`,
    where `layers = width / WIDTH_PER_LAYER`.
    """
    roots = np.roots([12 / WIDTH_PER_LAYER, 0, vocab_size, -float(parameters)])
    # The other two roots are complex, and their real parts are negative.
    return round(float(vocab_size * roots.real.max() / parameters), 9)


def _learning_figures(
    sightings: Sightings, stored: Mapping[str, float], budget: int
) -> dict[str, float]:
    """Work out `rare_entries` and the effective fertility of an extended pretrained tokenizer.

    An added entry is rare if it would occur too seldom in `budget` training tokens for a model to
    learn it. The effective fertility is the tokens per unit, after adding back the tokens that were
    saved by using rare entries or by dropping text.
    """
    least = SIGHTINGS_TO_LEARN * sightings.tokens / budget
    rare = [(entries, saved) for count, entries, saved in sightings.by_count if count < least]
    unsaved = sum(saved for _, saved in rare) / max(sightings.tokens, 1)
    return {
        "rare_entries": sum(entries for entries, _ in rare),
        EFFECTIVE_FERTILITY: rounded(
            stored["fertility"] * (1 + unsaved) + stored["lost_bytes_per_unit"]
        ),
    }


def length_figures(histogram: Mapping[int, int], config: Config) -> dict[str, float]:
    """Percentiles of the records' lengths in tokens, and the share that overflows the context.

    `histogram` says how many records have each length.
    """
    model = config.model
    tokens, records = np.array(sorted(histogram.items())).T
    lengths = tokens + added_length(config.syntax.special_tokens, model.task)
    total = records.sum()
    # The p-th percentile is the shortest length that p% of the records fit in.
    places = np.searchsorted(100 * np.cumsum(records), np.array(PERCENTILES) * total)
    figures: dict[str, float] = {
        f"length_p{p}": int(lengths[place]) for p, place in zip(PERCENTILES, places, strict=True)
    }
    if model.context:
        figures["overflow_rate"] = rounded(records[lengths > model.context].sum() / total)
    return figures
