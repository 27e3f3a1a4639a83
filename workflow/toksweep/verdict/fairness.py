"""The verdict's sentences about groups, such as languages: which group needs the most tokens."""

from collections.abc import Iterator, Sequence

from toksweep.selection.choose import Ranking
from toksweep.store.leaderboard import GroupRow, Row
from toksweep.store.summary import Summary
from toksweep.wording import figure, more_or_fewer, percent


def _kind(row: Row) -> tuple[str, str, str]:
    return row.strategy, row.algorithm, row.library


def worst_first(groups: Sequence[GroupRow], variant: str) -> list[GroupRow]:
    """Return one variant's rows for each group, starting with the group that needs most tokens."""
    own = [group for group in groups if group.variant == variant]
    return sorted(own, key=lambda group: -group.figures["parity"])


def other_balances(rows: Sequence[Row], row: Row) -> list[Row]:
    """Return `row` and the variants that differ from it only in their value of `corpus.balance`.

    The variant that was trained on the most even mix of the groups comes first.
    """

    def recipe(row: Row) -> tuple[object, ...]:
        return _kind(row), row.requested_size, row.balance is None

    same = [other for other in rows if other.status == "ok" and recipe(other) == recipe(row)]
    return [row] if row.balance is None else sorted(same, key=lambda other: other.balance or 0)


def about_worst_group(groups: Sequence[GroupRow], winner: Row, *, parallel: bool) -> Iterator[str]:
    """Name the group that needs the most tokens. With `parallel`, the groups are translations."""
    own = worst_first(groups, winner.variant)
    if len(own) < 2:
        return
    worst, best = own[0], own[-1]
    ratio = worst.figures["parity"] / best.figures["parity"]
    basis = "for the same content" if parallel else "for each unit"
    least = min(own, key=lambda group: group.figures["coverage"])
    coverage = least.figures["coverage"]
    lowest = ""
    if coverage < 1:
        lowest = (
            f" In {least.group}, {percent(1 - coverage)} of the units need an unknown token or "
            "byte fallback, which is the most of any group."
        )
    if ratio < 1.005:
        yield f"All groups need about as many tokens {basis}.{lowest}"
    else:
        yield (
            f"The worst-served group is {worst.group}: it needs {ratio:.2f} times the tokens of "
            f"{best.group} {basis}.{lowest}"
        )


def about_balance(
    groups: Sequence[GroupRow], ranking: Ranking, winner: Row, summary: Summary
) -> Iterator[str]:
    """Say how a more even mix of groups (such as languages) in training changes token counts.

    The sentence gives the gain in fairness and the cost to the largest group. It compares two
    variants that differ only in `corpus.balance`, preferably the winner and one other.
    """
    kin = [row for row in ranking.candidates if _kind(row) == _kind(winner)]
    nearest_first = (winner, *kin, *ranking.qualified, *ranking.candidates)
    sets = (other_balances(ranking.candidates, row) for row in nearest_first)
    compared = next((rows for rows in sets if len(rows) > 1), None)
    if not compared or not groups:
        return
    equal, natural = compared[0], compared[-1]
    largest = max(summary.groups, key=lambda group: summary.group_sizes[group].training_units)
    tokens = {g.variant: g.figures["fertility"] for g in groups if g.group == largest}
    place = "At" if _kind(equal) == _kind(winner) else f"For {'-'.join(_kind(equal))} at"
    cost = more_or_fewer(tokens[equal.variant], tokens[natural.variant], "tokens")
    yield (
        f"{place} {equal.requested_size:,} entries, training on a more even mix of the groups "
        f"(balance {equal.balance:g} instead of {natural.balance:g}) takes parity from "
        f"{figure(natural['parity'])} to {figure(equal['parity'])}. The largest group, {largest}, "
        f"then needs {cost}."
    )
