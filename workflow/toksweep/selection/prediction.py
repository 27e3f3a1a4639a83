"""The loss that the user's model should reach with each variant. The winner is ranked by it.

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
    return Scale.of(config.model, summary.training_units, summary.model_units)


def with_predictions(rows: Sequence[Row], config: Config, scale: Scale) -> list[Row]:
    """Add `relative_compute` and `predicted_loss` to each measured row.

    Pass all the sizes of a family together, because a size is judged against the others.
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
    """The predicted loss of each size of one family. Only ratios of these figures mean much.

    A model that trains on just this corpus is limited by the text, so the n-gram's bits predict
    its loss. A model that trains on far more text is limited by compute, so compute counts too.

    An n-gram that has seen a few megabytes of prose or code is short of examples for a large
    vocabulary, but such a model is not. So the bits count in full for how good the family is at its
    best, and only as far as the n-gram is trusted for which size is that best.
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
