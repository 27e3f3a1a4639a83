"""The rule that picks the winner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from toksweep.config.objectives import LM_BITS
from toksweep.config.schema import Select
from toksweep.selection.leaderboard import ranked
from toksweep.store.leaderboard import Row


def figure(value: float) -> str:
    """Four digits, or as many as keep a figure from passing for 0 or 1."""
    if value == int(value):
        return f"{int(value):,}"
    text = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{value:.9g}" if text == "1" else text


@dataclass(frozen=True)
class Breach:
    metric: str
    value: float | None
    bound: float

    def __str__(self) -> str:
        if self.value is None:
            return f"it has no {self.metric}"
        side = "above" if self.value > self.bound else "below"
        return f"{self.metric} is {figure(self.value)}, {side} {figure(self.bound)}"

    @property
    def distance(self) -> float:
        return 1.0 if self.value is None else abs(self.value - self.bound) / max(abs(self.bound), 1)


def breaches(row: Row, select: Select) -> Iterator[Breach]:
    for metric, bounds in select.require.items():
        if not bounds:
            continue
        if not row.has(metric):
            yield Breach(metric, None, 0)
        elif bounds.min is not None and row[metric] < bounds.min:
            yield Breach(metric, row[metric], bounds.min)
        elif bounds.max is not None and row[metric] > bounds.max:
            yield Breach(metric, row[metric], bounds.max)


@dataclass(frozen=True)
class Ranking:
    """Each list is in order of the objective. Baselines are there to compare, and never win."""

    select: Select
    candidates: list[Row]
    qualified: list[Row]
    tied: list[Row]

    @property
    def winner(self) -> Row | None:
        objective = self.select.objective
        return min(
            self.tied, key=lambda r: (r.vocab_size, r.loss(objective), r.variant), default=None
        )

    @property
    def nearest(self) -> Row | None:
        """The candidate that misses the constraints by least."""
        return min(
            self.candidates,
            key=lambda row: sum(breach.distance for breach in breaches(row, self.select)),
            default=None,
        )

    def objection(self, row: Row) -> str:
        """Why a row did not win, if there is more to it than its score."""
        if row.is_baseline:
            return "a baseline, shown for comparison"
        if broken := "; ".join(map(str, breaches(row, self.select))):
            return broken
        if row in self.tied and row != self.winner:
            larger = self.winner and row["vocab_size"] > self.winner["vocab_size"]
            return f"a tie, and {row.vocab_size:,} entries are more" if larger else "a tie"
        return ""


def choose(rows: Sequence[Row], select: Select) -> Ranking:
    objective = select.objective
    candidates = [
        row for row in ranked(rows, objective) if row.has(objective) and not row.is_baseline
    ]
    qualified = [row for row in candidates if not any(breaches(row, select))]
    best = qualified[0].loss(objective) if qualified else 0.0
    limit = best + abs(best) * select.tolerance + 1e-12
    return Ranking(
        select, candidates, qualified, [r for r in qualified if r.loss(objective) <= limit]
    )


def without_model(select: Select) -> Select:
    """The criteria that can be applied before any language model is trained."""
    objective = Select.objective if select.objective == LM_BITS else select.objective
    require = {metric: bounds for metric, bounds in select.require.items() if metric != LM_BITS}
    return replace(select, objective=objective, require=require)


def best_of_each_strategy(rows: Sequence[Row], select: Select) -> list[Row]:
    """The winner stands for its strategy and comes first. The constraints do not bind the rest."""
    winner = choose(rows, select).winner
    best = {winner.strategy: winner} if winner else {}
    for row in choose(rows, without_model(select)).candidates:
        best.setdefault(row.strategy, row)
    return list(best.values())
