"""The tables of docs/study.md, from the study's CSV. Picks are made by toksweep's own rule."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from statistics import mean

from pandas import DataFrame, Series

from measuring import print_table
from study_design import (
    ASIDE,
    BUDGETS,
    CLOSED,
    CLOSED_ASIDE,
    CORPORA,
    DECIDING,
    LITTLE_TEXT,
    MORE_TEXT,
    USUAL,
)
from toksweep.config.load import load_config
from toksweep.config.objectives import NGRAM_BITS, NGRAM_BITS_PER_BYTE
from toksweep.config.scale import Scale
from toksweep.config.schema import Config
from toksweep.measuring.metrics.order import TextSize, order_for, order_weights
from toksweep.selection.choose import Ranking, choose
from toksweep.selection.prediction import with_predictions
from toksweep.store.leaderboard import Row

TRAINED = "trained"

Order = Callable[[Config, TextSize, float, float | None], float]  # as `order_for`


@dataclass(frozen=True)
class Race:
    """One corpus's variants at one budget."""

    corpus: str
    table: DataFrame
    budget: int
    order: Order = order_for
    objective: str | None = None  # None stands for the default of the kind of unit.

    @property
    def ranking(self) -> Ranking:
        units, known = int(self.table.training_units.max()), int(self.table.known_units.max())
        tokens = self.budget * units
        settings = {"units.kind": CORPORA[self.corpus].kind, "model.train_tokens": tokens}
        config = load_config(settings=settings | {"select.objective": self.objective})
        text, records = TextSize(units, units, known), self.table.to_dict("records")
        orders = (self.order(config, text, c["fertility"], c["tokens_per_entry"]) for c in records)
        rows = list(map(self._row, records, orders))
        return choose(with_predictions(rows, config, Scale.of(config.model, units)), config.select)

    @property
    def pick(self) -> Row:
        winner = self.ranking.winner
        assert winner
        return winner

    def regret(self, strategy: str = "") -> float:
        """The model's extra bits with the pick, over the best that qualifies, or a strategy's."""
        rivals = [row for row in self.ranking.qualified if row.strategy.startswith(strategy)]
        return self.pick[TRAINED] / min(row[TRAINED] for row in rivals) - 1

    @property
    def spearman(self) -> float:
        rows, objective = self.ranking.candidates, self.ranking.select.objective
        cheap, trained = (Series([row[c] for row in rows]) for c in (objective, TRAINED))
        return float(cheap.corr(trained, method="spearman"))

    def _row(self, cells: dict[str, float], order: float) -> Row:
        weights, name = order_weights(order).items(), str(cells["variant"])
        figures = cells | {TRAINED: cells[f"best_{self.budget}"]}
        for end in ("", "_high"):
            figures[NGRAM_BITS + end] = sum(w * cells[f"order_{n}{end}"] for n, w in weights)
        bytes_a_unit = cells["bytes_per_token"] * cells["fertility"]
        figures |= {NGRAM_BITS_PER_BYTE: figures[NGRAM_BITS] / bytes_a_unit, "ngram_order": order}
        strategy, algorithm, library, _ = name.split("-")
        size = int(cells["vocab_size"])
        return Row(name, strategy, algorithm, library, vocab_size=size, figures=figures)


def _by_budget(config: Config, text: TextSize, fertility: float, _: float | None) -> float:
    return order_for(config, replace(text, known_units=0), fertility, None)


RIVAL_RULES: dict[str, Callable[[Race], Race]] = {
    "toksweep's": lambda race: race,
    "order by the budget alone": lambda race: replace(race, order=_by_budget),
    "order 2": lambda race: replace(race, order=lambda *_: 2),
    "order 3": lambda race: replace(race, order=lambda *_: 3),
    "order 4": lambda race: replace(race, order=lambda *_: 4),
    "`bits_per_unit`": lambda race: replace(race, objective="bits_per_unit"),
    "`fertility`": lambda race: replace(race, objective="fertility"),
}


def print_tables(figures: DataFrame) -> None:
    tables = dict(iter(figures.groupby("corpus")))

    def races(names: Iterable[str], budget: int = USUAL) -> list[Race]:
        run = [name for name in names if name in tables and budget in CORPORA[name].budgets]
        return [Race(name, tables[name], budget) for name in run]

    texts = {"Deciding": DECIDING, "Kept aside": ASIDE, "Little text": LITTLE_TEXT}
    closed = {"Closed set": CLOSED, "Closed, kept aside": CLOSED_ASIDE}
    for title, names in texts.items():
        headings = [title, "Units", "Pick", "Regret", "Against byte-level", "Spearman"]
        print_table(headings, map(_about_text, races(names)))
    for title, names in closed.items():
        print_table(
            [title, "Units", "Pick", "Regret", "Spearman"],
            [[*_about(race), f"{race.spearman:+.2f}"] for race in races(names)],
        )
    groups = texts | closed | {"More text": MORE_TEXT}
    print_table(
        ["Corpora", *(f"{budget} a unit" for budget in BUDGETS)],
        [[title, *(_regrets(races(names, b)) for b in BUDGETS)] for title, names in groups.items()],
    )
    compared = [races(names) for names in (texts | closed).values()]
    print_table(
        ["Rule", *texts, *closed, "Spearman, Sinhala"],
        [
            [name, *(_regrets(map(rule, each)) for each in compared)]
            + [f"{rule(race).spearman:+.2f}" for race in races(["sinhala"])]
            for name, rule in RIVAL_RULES.items()
        ],
    )


def _about(race: Race) -> list[str]:
    units = f"{race.table.training_units.max():,}"
    return [race.corpus, units, race.pick.variant, f"{race.regret():.1%}"]


def _about_text(race: Race) -> list[str]:
    return [*_about(race), f"{race.regret('bytelevel'):+.1%}", f"{race.spearman:+.2f}"]


def _regrets(races: Iterable[Race]) -> str:
    """The mean, and the worst in brackets."""
    regrets = [race.regret() for race in races]
    return f"{mean(regrets):.1%} ({max(regrets):.1%})" if regrets else ""
