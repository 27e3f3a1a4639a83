"""What the verdict says about the winner. Each function gives a sentence only if it has news."""

from collections.abc import Iterable, Iterator

from toksweep.config.objectives import LM_BITS, NGRAM_BITS
from toksweep.selection.choose import Ranking, figure, is_unit_by_unit
from toksweep.selection.differences import Comparer
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary
from toksweep.verdict.wording import more_or_fewer, percent

_NOTICEABLE = 0.01  # A smaller share of the bits is not worth acting on.


def about_baseline(baseline: Row, comparer: Comparer) -> str:
    """The comparer's objective is the kind of bits to compare."""
    winner, bits = comparer.winner, comparer.objective
    difference = comparer.against(baseline)
    noise = " (within the noise)" if difference.lead and difference.is_real is False else ""
    is_better = difference.lead < 0 and not noise
    faults = []
    if cut := baseline.figures.get("split_rate"):
        faults.append(f"cuts {percent(cut)} of the units")
    if baseline.is_lossy:
        faults.append(f"alters {percent(1 - baseline['roundtrip'])} of the lines")
    name = f"{baseline.variant} ({baseline.vocab_size:,} entries)"
    opening = f"{name} beats the winner: it" if is_better else f"Against the winner, {name}"
    return (
        f"{opening} needs {more_or_fewer(baseline[bits], winner[bits], 'bits')}{noise} and "
        f"{more_or_fewer(baseline['fertility'], winner['fertility'], 'tokens')}"
        f"{'; it ' * bool(faults)}{' and '.join(faults)}."
    )


def about_spanning(ranking: Ranking, winner: Row) -> Iterator[str]:
    """What tokens that span units gain over one token for each unit."""
    # Where a trained model chose the winner, its bits count, and only finalists have them.
    bits = LM_BITS if ranking.preferred or ranking.select.objective == LM_BITS else NGRAM_BITS
    plain = _fewest(bits, filter(is_unit_by_unit, ranking.candidates))
    spanning = [row for row in ranking.qualified if row.figures.get("training_span_rate")]
    best = winner if winner in spanning else _fewest(bits, spanning)
    if not plain:
        if winner["fertility"] < 1:
            tokens = more_or_fewer(winner["fertility"], 1, "tokens")
            yield f"By spanning units, it needs {tokens} than one for each unit."
    elif best:
        gain = (
            f"{more_or_fewer(best[bits], plain[bits], 'bits')} and "
            f"{more_or_fewer(best['fertility'], plain['fertility'], 'tokens')}"
        )
        if best == winner:
            yield f"Against one token for each unit, spanning units gives {gain}."
        elif best[bits] < (1 - _NOTICEABLE) * min(plain[bits], winner[bits]):
            yield f"Against one token for each unit, {best.variant} spans units for {gain}."
        else:
            yield "There is nothing to learn by merging units: that saves few bits or none."


def about_constraints(ranking: Ranking, winner: Row) -> Iterator[str]:
    """What the constraints cost, if it is more than a tie."""
    best, objective = ranking.candidates[0], ranking.select.objective
    allowed = ranking.qualified[0].loss(objective)
    if allowed - best.loss(objective) > ranking.select.tolerance * abs(allowed):
        yield (
            f"The constraints rule out {best.variant} ({ranking.objection(best)}), which "
            f"{_advantage(best, winner, objective)}."
        )


def about_objective(for_model: Row | None, winner: Row) -> Iterator[str]:
    """What the user's own objective costs the model."""
    if for_model and for_model[NGRAM_BITS] < (1 - _NOTICEABLE) * winner[NGRAM_BITS]:
        bits = more_or_fewer(for_model[NGRAM_BITS], winner[NGRAM_BITS], "bits")
        yield f"A model should need {bits} with {for_model.variant}, the pick by {NGRAM_BITS}."


def about_context(winner: Row, context: int | None) -> Iterator[str]:
    if context and (overflow := winner.figures.get("overflow_rate")):
        yield f"{percent(overflow)} of held-out records do not fit in {context:,} tokens."


def about_unknown_units(summary: Summary | None) -> Iterator[str]:
    if summary and summary.unknown_types:
        yield (
            f"It does not know {summary.unknown_types:,} of the corpus's "
            f"{summary.distinct_units:,} unit types. To train it on all lines, give "
            "toksweep best the option --refit."
        )


def _fewest(bits: str, rows: Iterable[Row]) -> Row | None:
    return min((row for row in rows if row.has(bits)), key=lambda row: row[bits], default=None)


def _advantage(row: Row, winner: Row, objective: str) -> str:
    if "bits" in objective:
        return f"needs {more_or_fewer(row[objective], winner[objective], 'bits')}"
    return f"has a better {objective} ({figure(row[objective])})"
