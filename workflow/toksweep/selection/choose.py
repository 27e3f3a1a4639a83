"""The rule that picks the winner."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from toksweep.config.objectives import COMPUTE, LM_BITS, NGRAM_BITS, NGRAM_BITS_PER_BYTE
from toksweep.config.schema import Select
from toksweep.store.leaderboard import Row
from toksweep.wording import figure

MODEL_OBJECTIVES = (NGRAM_BITS, NGRAM_BITS_PER_BYTE)
_BRIEF_BELOW_ORDER = 3  # The n-gram's order stands for the amount of training.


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
        elif metric == "known_split_rate" and bounds.max is not None:
            # A few held-out lines can miss every unit that a variant cuts.
            in_training = row.figures.get("training_split_rate", 0)
            if in_training > bounds.max:
                yield Breach("training_split_rate", in_training, bounds.max)


def ranked(rows: Sequence[Row], objective: str) -> list[Row]:
    """Best first; the rows that have no such figure come last."""
    scored = [row for row in rows if row.has(objective)]
    scored.sort(key=lambda row: (row.loss(objective), row.vocab_size, row.variant))
    rest = [row for row in rows if not row.has(objective)]
    return scored + sorted(
        rest, key=lambda r: (r.status != "ok", r.figures.get("bits_per_unit", 0))
    )


def model_bits(row: Row) -> str:
    """The column that best predicts a model. A sweep of format 1 has no n-gram figures."""
    return NGRAM_BITS if row.has(NGRAM_BITS) else "bits_per_unit"


def pareto_front(rows: Sequence[Row], select: Select) -> list[Row]:
    """The variants that no other beats in both length and model bits, from the shortest.

    Only those that meet the constraints count, unless none does.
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
    """What decides a tie. A stored leaderboard that has no compute was decided by size."""
    return row[COMPUTE if row.has(COMPUTE) else "vocab_size"]


def is_unit_by_unit(row: Row) -> bool:
    """Whether it gives each known unit a token of its own: it spans none and cuts none."""
    return row.figures.get("training_span_rate") == row.figures.get("training_split_rate") == 0


@dataclass(frozen=True)
class Ranking:
    """Each list is in order of the objective. Baselines are there to compare, and never win."""

    select: Select
    candidates: list[Row]
    qualified: list[Row]
    tied: list[Row]
    preferred: Row | None = None  # The trained model's pick, where it overrules the objective.
    bytes_hold: bool = False  # Whether only byte-level BPE may win; see `_byte_level_in_a_tie`.

    @property
    def winner(self) -> Row | None:
        objective = self.select.objective
        return self.preferred or min(
            self.tied, key=lambda r: (cost(r), r.loss(objective), r.variant), default=None
        )

    @property
    def nearest(self) -> Row | None:
        """The candidate that misses the constraints by least."""
        return min(
            self.candidates,
            key=lambda row: sum(breach.distance for breach in breaches(row, self.select)),
            default=None,
        )

    def won_by(self, variant: str | None) -> "Ranking":
        """This ranking, with the winner that the verdict settled on."""
        row = next((row for row in self.qualified if row.variant == variant), None)
        return self if row == self.winner else replace(self, preferred=row)

    def objection(self, row: Row) -> str:
        """Why a row did not win, if there is more to it than its score."""
        winner, objective = self.winner, self.select.objective
        if row.is_baseline:
            return "a baseline, shown for comparison"
        if not winner or row not in self.qualified:
            return "; ".join(map(str, breaches(row, self.select)))
        if row == winner:
            return ""
        if self.preferred and row.loss(objective) <= winner.loss(objective):
            return "the trained model prefers the winner"
        if row in self.tied:
            if cost(row) == cost(winner):
                return "a tie"
            if not row.has(COMPUTE):
                return f"a tie, and {row.vocab_size:,} entries are more"
            return f"a tie, for {figure(cost(row) / cost(winner))} times the compute"
        if not self.is_passed_over(row):
            return ""
        if self.bytes_hold:
            return "a tie, which byte-level BPE takes on little text or training"
        return "only repeats atomic with no merges"

    def is_passed_over(self, row: Row) -> bool:
        """Whether its score would have tied or won, had `choose` not left it out."""
        objective = self.select.objective
        is_left_out = row in self.qualified and row not in self.tied
        return is_left_out and row.loss(objective) <= self.tied[-1].loss(objective)


def choose(rows: Sequence[Row], select: Select) -> Ranking:
    objective = select.objective
    candidates = [
        row for row in ranked(rows, objective) if row.has(objective) and not row.is_baseline
    ]
    qualified = [row for row in candidates if not any(breaches(row, select))]
    contenders = _without_lookalikes(qualified) if objective in MODEL_OBJECTIVES else qualified
    byte_level = _byte_level_in_a_tie(contenders, select)
    tied = _tied(byte_level or contenders, select)
    return Ranking(select, candidates, qualified, tied, bytes_hold=bool(byte_level))


def _tied(rows: list[Row], select: Select) -> list[Row]:
    best = rows[0].loss(select.objective) if rows else 0.0
    limit = best + abs(best) * select.tolerance + 1e-12
    return [row for row in rows if row.loss(select.objective) <= limit]


def _byte_level_in_a_tie(contenders: list[Row], select: Select) -> list[Row]:
    """All sizes of byte-level BPE, if one ties on text and the model is trained only briefly.

    Such a model does worse with the other strategies than their n-gram bits promise, most of all
    on code; see docs/study.md.
    """
    holds = (
        select.objective == NGRAM_BITS_PER_BYTE
        and all(row["ngram_order"] < _BRIEF_BELOW_ORDER for row in contenders)
        and any(row.strategy == "bytelevel" for row in _tied(contenders, select))
    )
    return [row for row in contenders if row.strategy == "bytelevel"] if holds else []


def _without_lookalikes(qualified: list[Row]) -> list[Row]:
    """Leave out what only repeats atomic with no merges, unless it is better beyond the noise.

    Whitespace BPE, run until nothing is left to merge, also gives one token for each known unit.
    The two then differ only in how they spell unknown units, which on few lines is luck. Atomic
    keeps units whole by construction, so it stands for both.
    """
    plain = list(filter(is_unit_by_unit, qualified))
    atomic = min((row[NGRAM_BITS] for row in plain if row.strategy == "atomic"), default=math.inf)
    lookalikes = [
        row for row in plain if row.strategy != "atomic" and atomic <= row[f"{NGRAM_BITS}_high"]
    ]
    return [row for row in qualified if row not in lookalikes]


def without_model(select: Select) -> Select:
    """The criteria that can be applied before any language model is trained."""
    objective = Select.objective if select.objective == LM_BITS else select.objective
    require = {metric: bounds for metric, bounds in select.require.items() if metric != LM_BITS}
    return replace(select, objective=objective, require=require)


def best_of_each_strategy(rows: Sequence[Row], select: Select) -> list[Row]:
    """The winner stands for its strategy and comes first. The rest may break constraints."""
    winner = choose(rows, select).winner
    best = {winner.strategy: winner} if winner else {}
    for row in choose(rows, without_model(select)).candidates:
        best.setdefault(row.strategy, row)
    return list(best.values())
