"""The choice in words and figures: who won, why, by how much, and what to doubt."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from toksweep.config.schema import Config
from toksweep.selection.choose import Ranking, choose, figure
from toksweep.selection.differences import Comparer
from toksweep.selection.leaderboard import ranked
from toksweep.selection.model_opinion import model_opinion
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.verdict import Difference, Verdict

_ENOUGH_LINES = 100


def judge(rows: Sequence[Row], config: Config, layout: Layout) -> Verdict:
    ranking = choose(rows, config.select)
    winner, objective = ranking.winner, config.select.objective
    if not winner:
        nearest = ranking.nearest
        return Verdict(
            None, objective, _why_none(ranking, rows), nearest=nearest.variant if nearest else None
        )

    comparer = Comparer(layout, winner, objective, config.seed)
    others = [row for row in ranking.qualified if row != winner]
    runner_up = comparer.against(others[0]) if others else None
    rival = next((row for row in ranking.candidates if row.strategy != winner.strategy), None)
    best = ranking.candidates[0]
    costly = best.loss(objective) < ranking.qualified[0].loss(objective)
    unconstrained = comparer.against(best) if costly else None

    findings = (
        [f"Against the runner-up, {_compared(runner_up, winner, objective)}."] if runner_up else []
    )
    if rival and rival not in others[:1] and not (costly and rival == best):
        compared = _compared(comparer.against(rival), winner, objective)
        findings.append(f"Against the best other strategy, {compared}.")
    if unconstrained:
        findings.append(
            f"The constraints have a cost. Against the best without them, "
            f"{_compared(unconstrained, winner, objective)}."
        )
    else:
        findings.append("The constraints cost nothing: no variant that breaks them scores better.")
    findings += _second_opinion(ranking, rows)
    unknown_types = None
    if layout.corpus.summary_file.exists():
        summary = layout.corpus.summary
        unknown_types = summary.unknown_types
        findings.append(_unknown_types(unknown_types, summary.distinct_units))
    if opinion := model_opinion(rows, config.select, config.confirm.seeds):
        findings.append(opinion)

    scored = [row for row in ranked(rows, objective) if row.has(objective)]
    better = [row for row in scored if row.loss(objective) < winner.loss(objective)]
    return Verdict(
        variant=winner.variant,
        objective=objective,
        why=_why(ranking, winner),
        findings=findings,
        warnings=list(_warnings(ranking, comparer, runner_up, rows)),
        runner_up=runner_up,
        unconstrained=unconstrained,
        best_by_size=_best_by_size(ranking),
        ruled_out={row.variant: ranking.objection(row) for row in better},
        unknown_unit_types=unknown_types,
    )


def _why(ranking: Ranking, winner: Row) -> str:
    objective, qualified = ranking.select.objective, len(ranking.qualified)
    score, best = figure(winner[objective]), ranking.qualified[0]
    if qualified == 1:
        return f"It is the only variant that meets the constraints; its {objective} is {score}."
    among = f"the {qualified} variants that meet the constraints"
    if winner.loss(objective) == best.loss(objective):
        return f"It has the best {objective} ({score}) of {among}."
    return (
        f"Of {among}, it is the smallest ({winner.vocab_size:,} entries) whose {objective} "
        f"({score}) is within {figure(100 * ranking.select.tolerance)}% of the best "
        f"({figure(best[objective])})."
    )


def _why_none(ranking: Ranking, rows: Sequence[Row]) -> str:
    if nearest := ranking.nearest:
        return (
            f"No variant meets the constraints. The nearest is {nearest.variant}: "
            f"{ranking.objection(nearest)}. Relax select.require, or widen the sweep."
        )
    unbuilt = [row for row in rows if row.status != "ok" and not row.is_baseline]
    if not unbuilt:
        return f"No variant has a {ranking.select.objective}."
    nearest = max(unbuilt, key=lambda row: row.requested_size or 0)
    return f"No variant could be built. {nearest.variant} {nearest.status}: {nearest.reason}"


def _compared(difference: Difference, winner: Row, objective: str) -> str:
    lead, low, high = difference.lead, difference.low, difference.high
    if lead == 0:
        return f"{difference.other}, it scores the same"
    share = f", or {100 * abs(lead / winner[objective]):.2f}%" if winner[objective] else ""
    text = f"{difference.other}, it {'leads' if lead > 0 else 'trails'} by {abs(lead):.3g}{share}"
    if low is None or high is None:
        return text
    low, high = (low, high) if lead > 0 else (-high, -low)
    reality = "a real gap" if difference.is_real else "within the noise"
    return f"{text}: {reality} (95% interval {low:.3g} to {high:.3g})"


def _second_opinion(ranking: Ranking, rows: Sequence[Row]) -> Iterator[str]:
    """Bigram bits follow a small language model more closely; see docs/choosing.md."""
    if ranking.select.objective == "bits_per_unit":
        other = choose(rows, replace(ranking.select, objective="bigram_bits_per_unit"))
        if other.winner and ranking.winner not in other.tied:
            yield (
                f"By bigram_bits_per_unit, {other.winner.variant} wins, and may suit a small "
                "model better. Setting confirm.enabled tests that."
            )


def _unknown_types(unknown: int, distinct: int) -> str:
    if not unknown:
        return f"It knows all {distinct:,} unit types of the corpus."
    return (
        f"It does not know {unknown:,} of the corpus's {distinct:,} unit types, which are too rare "
        "in the training split. `toksweep best --refit` trains it on all lines."
    )


def _best_by_size(ranking: Ranking) -> dict[str, str]:
    """The best that meets the constraints at each requested size."""
    best = {row.requested_size or 0: row.variant for row in reversed(ranking.qualified)}
    return {str(size): best[size] for size in sorted(best)}


def _warnings(
    ranking: Ranking, comparer: Comparer, runner_up: Difference | None, rows: Sequence[Row]
) -> Iterator[str]:
    winner, select = comparer.winner, ranking.select
    if comparer.groups is not None:
        tolerated = max(select.tolerance, 0.01) * abs(winner[select.objective])
        undecided = runner_up and runner_up.is_real is False and (runner_up.low or 0) < -tolerated
        if len(comparer.groups) < _ENOUGH_LINES or undecided:
            yield (
                f"the held-out split is too small to decide (about {len(comparer.groups):,} "
                "distinct lines): other lines might give another winner. Add text."
            )
    largest = max(row.requested_size or 0 for row in rows)
    cap = select.require.get("vocab_size")
    capped = select.objective == "vocab_size" or (cap and cap.max and cap.max <= largest)
    if winner.requested_size == largest and winner["vocab_size"] > 0.9 * largest and not capped:
        yield (
            f"the winner is at the edge of the grid, and a larger size may do better. "
            f"Add {2 * largest} to sweep.vocab_sizes."
        )
