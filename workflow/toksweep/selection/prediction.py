"""Predict the loss that the user's model would reach with each variant, for ranking the variants.

docs/choosing.md explains the rule, and docs/study.md has the evidence.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from toksweep.config.objectives import COMPUTE, NGRAM_BITS, NGRAM_BITS_PER_BYTE, PREDICTED_LOSS
from toksweep.config.scale import Scale
from toksweep.config.schema import Config
from toksweep.measuring.metrics.definitions import rounded
from toksweep.selection.choose import breaches, without_model
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary

_LOSS_FOR_COMPUTE = 0.05  # Loss falls as compute to the power of -0.05 (Kaplan et al. 2020).


def scale_of(config: Config, summary: Summary) -> Scale:
    """The size and training tokens of the user's model, guessed from the corpus if not given."""
    return Scale.of(config.model, summary.training_units, summary.model_units)


def with_predictions(rows: Sequence[Row], config: Config, scale: Scale) -> list[Row]:
    """Add `relative_compute` and `predicted_loss` to each measured leaderboard row.

    Variants that differ only in vocabulary size must be passed together, because the prediction for
    one size depends on the other sizes.
    """
    families: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        if row.has(NGRAM_BITS):
            families[row.variant if row.is_baseline else row.family].append(row)
    costed = {row.variant: row for row in with_compute(rows, scale)}
    for family in families.values():
        sizes = [costed[row.variant] for row in family]
        for row, loss in zip(sizes, predicted_losses(sizes, config, scale), strict=True):
            costed[row.variant] = replace(row, figures={**row.figures, PREDICTED_LOSS: loss})
    return list(costed.values())


def predicted_losses(sizes: Sequence[Row], config: Config, scale: Scale) -> list[float]:
    """Predict the loss of the user's model for variants that differ only in vocabulary size.

    Only the ratios between predicted losses are meaningful.

    A prediction combines the n-gram model's bits on held-out text with the compute that a variant
    needs. The more text the user's model trains on beyond this corpus, the more compute counts.

    On prose or code, the n-gram model underrates large vocabularies, because it sees too few
    examples of each entry. So differences in bits between sizes are scaled down by `scale.trust`,
    which is near 0 if the user's model sees far more text than the n-gram model did. Differences
    between kinds of tokenizer still count in full.
    """
    is_text = config.units.kind == "text"
    bits = NGRAM_BITS_PER_BYTE if is_text else NGRAM_BITS

    def loss(row: Row, weight_of_bits: float) -> float:
        compute = scale.compute(row.vocab_size or 0, row["fertility"]) / scale.parameters
        return float(
            row[bits] ** weight_of_bits * compute ** (_LOSS_FOR_COMPUTE * (1 - scale.trust))
        )

    select, weight_for_size = without_model(config.select), scale.trust if is_text else 1
    allowed = [row for row in sizes if not any(breaches(row, select))] or sizes
    at_its_best = min(loss(row, 1) for row in allowed)
    best_size = min(loss(row, weight_for_size) for row in allowed)
    return [rounded(at_its_best * loss(row, weight_for_size) / (best_size or 1)) for row in sizes]


def with_compute(rows: Sequence[Row], scale: Scale) -> list[Row]:
    """Add each measured row's compute, as a multiple of the cheapest variant's."""
    measured = [row for row in rows if row.status == "ok"]
    costs = {r.variant: scale.compute(r.vocab_size or 0, r["fertility"]) for r in measured}
    own = [costs[row.variant] for row in measured if not row.is_baseline]
    cheapest = min(own or costs.values(), default=0)
    return [
        replace(row, figures={**row.figures, COMPUTE: rounded(costs[row.variant] / cheapest)})
        if cheapest and row.variant in costs
        else row
        for row in rows
    ]
