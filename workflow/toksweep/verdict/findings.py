"""What the verdict says about the winner. Each function gives a sentence only if it has news."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from toksweep.config.objectives import LM_BITS, NGRAM_BITS
from toksweep.config.schema import Bounds, Select
from toksweep.selection.choose import Ranking, choose, is_unit_by_unit, is_within, score
from toksweep.selection.differences import Comparer
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary
from toksweep.store.verdict import Suggestion
from toksweep.wording import figure, more_or_fewer, percent

ACCEPTED_COST = 0.05  # The share of the winner's bits that shorter sequences may cost.
_NOTICEABLE = 0.01  # A smaller share of the bits or of the tokens is not worth acting on.


def shortest_within_cost(ranking: Ranking, winner: Row) -> Suggestion | None:
    """By the n-gram's bits, unless trained models chose the winner or dispute that answer."""
    if not ranking.preferred and ranking.select.objective != LM_BITS:
        found = _shortest_by(NGRAM_BITS, ranking, winner)
        trained = {row.variant: row[LM_BITS] for row in ranking.candidates if row.has(LM_BITS)}
        most = (1 + ACCEPTED_COST) * trained.get(winner.variant, math.inf)
        if found and trained.get(found.variant, 0) <= most:
            return found
    return _shortest_by(LM_BITS, ranking, winner) if winner.has(LM_BITS) else None


def _shortest_by(bits: str, ranking: Ranking, winner: Row) -> Suggestion | None:
    """The rule itself finds this variant, under the options that `best --shortest` then uses."""
    select = ranking.select
    bounds = select.require.get(bits) or Bounds()
    most = math.floor(winner[bits] * (1 + ACCEPTED_COST) * 10_000) / 10_000
    most = most if bounds.max is None else min(most, bounds.max)
    require = select.require | {bits: replace(bounds, max=most)}
    found = choose(ranking.candidates, Select("fertility", tolerance=0, require=require)).winner
    if not found or found["fertility"] > (1 - _NOTICEABLE) * winner["fertility"]:
        return None

    settings = ["select.tolerance=0", f"select.require.{bits}.max={most}"]
    if winner.has(LM_BITS):
        settings.append("select.follow_model=false")
    options = ["--objective", "fertility", *(word for s in settings for word in ("--set", s))]
    among = " among the trained finalists" if bits == LM_BITS else ""
    finding = (
        f"For shorter sequences{among}, take {found.variant}: "
        f"{more_or_fewer(found['fertility'], winner['fertility'], 'tokens')}, "
        f"for {more_or_fewer(found[bits], winner[bits], 'bits')}."
    )
    return Suggestion(found.variant, finding, options)


def about_baseline(baseline: Row, comparer: Comparer, unit: str) -> str:
    """The comparer's objective is the kind of bits to compare."""
    winner, bits = comparer.winner, comparer.objective
    difference = comparer.against(baseline)
    noise = " (within the noise)" if difference.lead and difference.is_real is False else ""
    is_better = score(baseline, bits) < score(winner, bits) and not noise
    faults = []
    if cut := baseline.figures.get("split_rate"):
        which = " (none that is known)" * (baseline.figures.get("known_split_rate") == 0)
        faults.append(f"cuts {percent(cut)} of the {unit}s{which}")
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
            yield "Merging units gives shorter sequences, but no better model."


def about_constraints(ranking: Ranking, winner: Row) -> Iterator[str]:
    """What the constraints cost, if it is more than a tie."""
    best, objective = ranking.candidates[0], ranking.select.objective
    margin = max(ranking.select.tolerance, _NOTICEABLE)
    if not is_within(margin, ranking.qualified[0], best, objective):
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
            f"{summary.distinct_units:,} unit types, since training has them too seldom or not at "
            "all. To train it on the held-out lines too, give toksweep best the option --refit."
        )


def _fewest(bits: str, rows: Iterable[Row]) -> Row | None:
    return min((row for row in rows if row.has(bits)), key=lambda row: row[bits], default=None)


def _advantage(row: Row, winner: Row, objective: str) -> str:
    if "bits" in objective:
        bits = more_or_fewer(row[objective], winner[objective], "bits")
        if row[objective] < winner[objective]:
            return f"needs {bits}"
        return f"needs {more_or_fewer(row['fertility'], winner['fertility'], 'tokens')} and {bits}"
    return f"has a better {objective} ({figure(row[objective])})"
