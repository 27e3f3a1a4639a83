"""Pick the winner: rule out what breaks a constraint, rank the rest, and break the ties."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from toksweep.config.objectives import (
    COMPUTE,
    LM_BITS,
    MODEL_OBJECTIVES,
    NGRAM_BITS,
    PREDICTED_LOSS,
)
from toksweep.config.schema import Select
from toksweep.store.leaderboard import Row
from toksweep.store.upgrades import model_bits
from toksweep.wording import figure, percent

# The metrics that the default constraints limit. A user who set none may not know their names.
_SHARES_IN_WORDS = {
    "known_split_rate": "it cuts {} of the known units",
    "training_split_rate": "it cuts {} of the known units in the training text",
    "roundtrip": "it gives back {} of the lines unchanged",
}


@dataclass(frozen=True)
class Breach:
    """A constraint that a variant breaks. `value` is None if the variant lacks the metric."""

    metric: str
    value: float | None
    bound: float

    def __str__(self) -> str:
        if self.value is None:
            return f"it has no {self.metric}"
        side = "above the limit" if self.value > self.bound else "below the minimum"
        if words := _SHARES_IN_WORDS.get(self.metric):
            return f"{words.format(percent(self.value))}, {side} of {percent(self.bound)}"
        return f"its {self.metric} is {figure(self.value)}, {side} of {figure(self.bound)}"

    @property
    def distance(self) -> float:
        return 1.0 if self.value is None else abs(self.value - self.bound) / max(abs(self.bound), 1)


def breaches(row: Row, select: Select) -> Iterator[Breach]:
    """Yield each constraint in `select.require` that the row breaks."""
    for metric, bounds in select.require.items():
        if not bounds:
            continue
        if not row.has(metric):
            yield Breach(metric, None, 0)
        elif bounds.min is not None and row[metric] < bounds.min:
            yield Breach(metric, row[metric], bounds.min)
        elif bounds.max is not None and row[metric] > bounds.max:
            yield Breach(metric, row[metric], bounds.max)
        elif metric == "known_split_rate" and bounds.max is not None:
            # A small validation split may hold none of the units that a variant cuts, so the
            # limit also applies to the training text.
            in_training = row.figures.get("training_split_rate", 0)
            if in_training > bounds.max:
                yield Breach("training_split_rate", in_training, bounds.max)


def score(row: Row, objective: str) -> float:
    """Return the figure that a variant is ranked by. Lower is better.

    This is usually the metric named by `objective`. But if that metric is the n-gram model's bits,
    the score is the predicted loss of the user's model, which counts compute as well as bits.
    """
    if objective in MODEL_OBJECTIVES and row.has(PREDICTED_LOSS):
        return row[PREDICTED_LOSS]
    return row.loss(objective)


def ranked(rows: Sequence[Row], objective: str) -> list[Row]:
    """Sort the leaderboard rows, best first. Rows with no value for `objective` come last."""
    scored = [row for row in rows if row.has(objective)]
    scored.sort(key=lambda row: (score(row, objective), row.vocab_size, row.variant))
    rest = [row for row in rows if not row.has(objective)]
    return scored + sorted(
        rest, key=lambda r: (r.status != "ok", r.figures.get("bits_per_unit", 0))
    )


def pareto_front(rows: Sequence[Row], select: Select) -> list[Row]:
    """The variants on the Pareto front of sequence length and bits, shortest sequences first.

    Variants that break the user's constraints are left out, unless all variants do.
    """
    own = [row for row in rows if row.status == "ok" and not row.is_baseline]
    allowed = [row for row in own if not any(breaches(row, select))] or own
    points = [((row["fertility"], row[model_bits(row)]), row) for row in allowed]
    front, last = [], (math.inf, math.inf)
    for point, row in sorted(points, key=lambda pair: pair[0]):
        if point == last or point[1] < last[1]:
            front.append(row)
            last = point
    return front


def cost(row: Row) -> float:
    """The figure that decides a tie: compute, or the vocabulary size if compute is unknown.

    Compute is unknown when a pretrained tokenizer is extended, because its model's shape is
    unknown.
    """
    return row[COMPUTE if row.has(COMPUTE) else "vocab_size"]


def is_unit_by_unit(row: Row) -> bool:
    """Whether the variant gives each known unit exactly one token."""
    return row.figures.get("training_span_rate") == row.figures.get("training_split_rate") == 0


@dataclass(frozen=True)
class Ranking:
    """The variants left after each stage of choosing a winner, best first.

    Baselines, the existing tokenizers that are measured only for comparison, are left out.
    """

    select: Select
    candidates: list[Row]  # Every variant that was measured.
    qualified: list[Row]  # The candidates that meet the constraints.
    tied: list[Row]  # The qualified ones within `select.tolerance` of the best score.
    preferred: Row | None = None  # The trained language models' pick, if it overrules the score.

    @property
    def winner(self) -> Row | None:
        """The variant that needs the least compute among those that tie for the best score.

        When variants are ranked by predicted loss, a variant can tie only if it differs from the
        best one in nothing but vocabulary size.
        """
        objective, tied = self.select.objective, self.tied
        if objective in MODEL_OBJECTIVES:
            tied = [row for row in tied if row.family == tied[0].family]
        return self.preferred or min(
            tied, key=lambda row: (cost(row), score(row, objective), row.variant), default=None
        )

    @property
    def good_sizes(self) -> list[int]:
        """The vocabulary sizes at which the winning kind of tokenizer wins or ties, in order."""
        winner = self.winner
        rows = (
            [winner, *(row for row in self.tied if row.family == winner.family)] if winner else []
        )
        return sorted({row.vocab_size or 0 for row in rows})

    @property
    def nearest(self) -> Row | None:
        """The variant that comes closest to meeting the constraints."""
        return min(
            self.candidates,
            key=lambda row: sum(breach.distance for breach in breaches(row, self.select)),
            default=None,
        )

    def won_by(self, variant: str | None) -> "Ranking":
        """Return this ranking with `variant` as its winner, to match a choice saved earlier."""
        row = next((row for row in self.qualified if row.variant == variant), None)
        return self if row == self.winner else replace(self, preferred=row)

    def objection(self, row: Row) -> str:
        """Say why a variant did not win, or return "" if its score was simply worse."""
        winner, objective = self.winner, self.select.objective
        if row.is_baseline:
            return "a baseline, shown for comparison"
        if not winner or row not in self.qualified:
            return "; ".join(map(str, breaches(row, self.select)))
        if row == winner:
            return ""
        if self.preferred and score(row, objective) <= score(winner, objective):
            return "the trained language model does better with the winner"
        if row in self.tied:
            if cost(row) <= cost(winner):
                return "it ties with the winner"
            if not row.has(COMPUTE):
                return "it ties with the winner, but has more entries"
            extra = percent(cost(row) / cost(winner) - 1)
            return f"it ties with the winner, but costs {extra} more compute"
        if self.is_passed_over(row):
            return "it gives each unit one token, which the atomic strategy does more safely"
        return ""

    def is_passed_over(self, row: Row) -> bool:
        """Whether the variant scored well enough to tie, but was left out in favour of a safer one.

        That happens if it gives one token for each unit. The atomic strategy does the same, and can
        never cut a unit.
        """
        objective = self.select.objective
        is_left_out = row in self.qualified and row not in self.tied
        return is_left_out and score(row, objective) <= score(self.tied[-1], objective)


def choose(rows: Sequence[Row], select: Select) -> Ranking:
    """Rank the measured variants by the objective, and find which qualify and which tie."""
    objective = select.objective
    candidates = [
        row for row in ranked(rows, objective) if row.has(objective) and not row.is_baseline
    ]
    qualified = [row for row in candidates if not any(breaches(row, select))]
    contenders = _without_lookalikes(qualified) if objective in MODEL_OBJECTIVES else qualified
    tied = [row for row in contenders if is_within(select.tolerance, row, contenders[0], objective)]
    return Ranking(select, candidates, qualified, tied)


def is_within(margin: float, row: Row, best: Row, objective: str) -> bool:
    """Whether `row` scores at most `margin` worse than `best`. A margin of 0.01 means 1%."""
    lowest = score(best, objective)
    return score(row, objective) <= lowest + margin * abs(lowest) + 1e-12


def _without_lookalikes(qualified: list[Row]) -> list[Row]:
    """Remove the variants that merely imitate the atomic strategy, which can never cut a unit.

    With no merges, the atomic strategy gives one token for each known unit. Another strategy may do
    the same, and then differs only on unknown units. Those are so few that luck decides which
    variant scores better. So the other variant is kept only if it is clearly better than atomic.
    """
    plain = list(filter(is_unit_by_unit, qualified))
    atomic = min((row[NGRAM_BITS] for row in plain if row.strategy == "atomic"), default=math.inf)
    lookalikes = [
        row for row in plain if row.strategy != "atomic" and atomic <= row[f"{NGRAM_BITS}_high"]
    ]
    return [row for row in qualified if row not in lookalikes]


def without_model(select: Select) -> Select:
    """Return the criteria without the parts that need a trained language model."""
    objective = Select.objective if select.objective == LM_BITS else select.objective
    require = {metric: bounds for metric, bounds in select.require.items() if metric != LM_BITS}
    return replace(select, objective=objective, require=require)


def best_of_each_strategy(rows: Sequence[Row], select: Select) -> list[Row]:
    """Return the best variant of each strategy, starting with the overall winner.

    Only the winner is sure to meet the user's constraints.
    """
    winner = choose(rows, select).winner
    best = {winner.strategy: winner} if winner else {}
    for row in choose(rows, without_model(select)).candidates:
        best.setdefault(row.strategy, row)
    return list(best.values())
