"""The verdict's sentences about the winner, such as how it compares with the baselines."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from toksweep.config.objectives import LM_BITS, NGRAM_BITS
from toksweep.config.schema import Bounds, Select
from toksweep.selection.choose import Ranking, choose, is_unit_by_unit, is_within, score
from toksweep.selection.differences import Comparer
from toksweep.selection.ladder import can_grow
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary
from toksweep.store.verdict import Suggestion
from toksweep.training.names import KMER
from toksweep.wording import figure, more_or_fewer, percent

_ACCEPTED_COST = 0.05  # The share of the winner's bits that shorter sequences may cost.
_NOTICEABLE = 0.01  # A smaller share of the bits or of the tokens is not worth acting on.


def shortest_within_cost(ranking: Ranking, winner: Row) -> Suggestion | None:
    """Suggest the variant with the fewest tokens that needs at most 5% more bits than the winner.

    Bits are normally measured with an n-gram model. If the sweep also trained neural language
    models, their bits are used in two cases: they chose the winner, or they show that the variant
    found with the n-gram model exceeds the 5%.
    """
    if not ranking.preferred and ranking.select.objective != LM_BITS:
        found = _shortest_by(NGRAM_BITS, ranking, winner)
        trained = {row.variant: row[LM_BITS] for row in ranking.candidates if row.has(LM_BITS)}
        most = (1 + _ACCEPTED_COST) * trained.get(winner.variant, math.inf)
        if found and trained.get(found.variant, 0) <= most:
            return found
    return _shortest_by(LM_BITS, ranking, winner) if winner.has(LM_BITS) else None


def _shortest_by(bits: str, ranking: Ranking, winner: Row) -> Suggestion | None:
    """Find the variant with the fewest tokens that needs at most 5% more bits than the winner.

    `bits` names the leaderboard column to compare. The search uses the same settings as `toksweep
    best --shortest`, so that this command picks the same variant.
    """
    select = ranking.select
    bounds = select.require.get(bits) or Bounds()
    most = math.floor(winner[bits] * (1 + _ACCEPTED_COST) * 10_000) / 10_000
    most = most if bounds.max is None else min(most, bounds.max)
    require = select.require | {bits: replace(bounds, max=most)}
    found = choose(ranking.candidates, Select("fertility", tolerance=0, require=require)).winner
    if not found or found["fertility"] > (1 - _NOTICEABLE) * winner["fertility"]:
        return None

    settings = ["select.tolerance=0", f"select.require.{bits}.max={most}"]
    if winner.has(LM_BITS):
        settings.append("select.follow_model=false")
    options = ["--objective", "fertility", *(word for s in settings for word in ("--set", s))]
    in_model = " in the trained language model" if bits == LM_BITS else ""
    finding = (
        f"For shorter sequences, take {found.variant}. Compared with the winner, it needs "
        f"{more_or_fewer(found['fertility'], winner['fertility'], 'tokens')} and "
        f"{more_or_fewer(found[bits], winner[bits], 'bits')}{in_model}."
    )
    return Suggestion(found.variant, finding, options)


def about_baseline(baseline: Row, comparer: Comparer, unit: str) -> str:
    """Say how a baseline tokenizer compares with the winner, in bits and in number of tokens.

    The text also says if the baseline cuts units or fails to decode lines exactly. The bits come
    from the leaderboard column that `comparer.objective` names.
    """
    winner, bits = comparer.winner, comparer.objective
    difference = comparer.against(baseline)
    noise = " (a gap that may be chance)" if difference.lead and difference.is_real is False else ""
    is_better = score(baseline, bits) < score(winner, bits) and not noise
    faults = []
    if cut := baseline.figures.get("split_rate"):
        cuts_no_known_unit = baseline.figures.get("known_split_rate") == 0
        which = " (only unknown ones)" if cuts_no_known_unit else ""
        faults.append(f"cuts {percent(cut)} of the {unit}s{which}")
    if baseline.is_lossy:
        faults.append(f"changes the text of {percent(1 - baseline['roundtrip'])} of the lines")
    name = f"{baseline.variant} ({baseline.vocab_size:,} entries)"
    opening = f"{name} beats the winner: it" if is_better else f"Compared with the winner, {name}"
    harm = f" It {' and '.join(faults)}." if faults else ""
    return (
        f"{opening} needs {more_or_fewer(baseline[bits], winner[bits], 'bits')}{noise} and "
        f"{more_or_fewer(baseline['fertility'], winner['fertility'], 'tokens')}.{harm}"
    )


def about_spanning(ranking: Ranking, winner: Row) -> Iterator[str]:
    """Say how many bits and tokens are saved by letting a token span several units."""
    # If trained language models chose the winner, compare by their bits. Only finalists have those.
    bits = LM_BITS if ranking.preferred or ranking.select.objective == LM_BITS else NGRAM_BITS
    plain = _fewest(bits, filter(is_unit_by_unit, ranking.candidates))
    spanning = [row for row in ranking.qualified if row.figures.get("training_span_rate")]
    best = winner if winner in spanning else _fewest(bits, spanning)
    if not plain:
        if winner["fertility"] < 1:
            tokens = more_or_fewer(winner["fertility"], 1, "tokens")
            yield f"Compared with one token for each unit, the winner needs {tokens}."
    elif best:
        gain = (
            f"{more_or_fewer(best[bits], plain[bits], 'bits')} and "
            f"{more_or_fewer(best['fertility'], plain['fertility'], 'tokens')}"
        )
        if best == winner:
            yield f"Compared with one token for each unit, the winner needs {gain}."
        elif best[bits] < (1 - _NOTICEABLE) * min(plain[bits], winner[bits]):
            yield f"Compared with one token for each unit, {best.variant} needs {gain}."
        else:
            yield "Joining units into longer tokens gives shorter sequences, but no better model."


def about_constraints(ranking: Ranking, winner: Row) -> Iterator[str]:
    """Name the best variant that `select.require` rules out, if it clearly beats the winner."""
    best, objective = ranking.candidates[0], ranking.select.objective
    margin = max(ranking.select.tolerance, _NOTICEABLE)
    if not is_within(margin, ranking.qualified[0], best, objective):
        yield (
            f"Compared with the winner, {best.variant} {_advantage(best, winner, objective)}. "
            f"The constraints in select.require rule it out: {ranking.objection(best)}."
        )


def about_objective(for_model: Row | None, winner: Row) -> Iterator[str]:
    """Recommend the variant `for_model` if it needs clearly fewer bits than the winner.

    `for_model` is the variant that would have won if the objective had been predicted loss.
    """
    if for_model and for_model[NGRAM_BITS] < (1 - _NOTICEABLE) * winner[NGRAM_BITS]:
        bits = more_or_fewer(for_model[NGRAM_BITS], winner[NGRAM_BITS], "bits")
        yield (
            f"For a better model, take {for_model.variant}. It needs {bits} than the winner, and "
            "is the pick when the objective is predicted loss."
        )


def about_size(winner: Row) -> Iterator[str]:
    """Explain why the winner has clearly fewer entries than its name says."""
    if winner.strategy != KMER and not can_grow(winner):
        yield (
            f"The winner's name has the {winner.requested_size:,} entries that were requested, but "
            f"this corpus has only enough text for {winner.vocab_size:,}."
        )


def about_context(winner: Row, context: int | None) -> Iterator[str]:
    if context and (overflow := winner.figures.get("overflow_rate")):
        yield f"{percent(overflow)} of held-out records do not fit in {context:,} tokens."


def about_unknown_units(summary: Summary | None) -> Iterator[str]:
    if summary and summary.unknown_types:
        yield (
            f"The winner does not know {summary.unknown_types:,} of the corpus's "
            f"{summary.distinct_units:,} distinct units, because they are rare in the training "
            "split or missing from it. To train the winner on all three splits, run toksweep best "
            "with --refit."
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
