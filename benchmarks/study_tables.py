"""The tables of docs/study.md, from the study's CSV. Picks are made by toksweep's own rule."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from statistics import mean

from pandas import DataFrame, Series

from measuring import print_table
from study_design import ASIDE, BUDGETS, CLOSED, CORPORA, DECIDING, MORE_TEXT, USUAL
from toksweep.config.load import load_config
from toksweep.config.objectives import NGRAM_BITS, NGRAM_BITS_PER_BYTE
from toksweep.config.scale import Scale
from toksweep.measuring.metrics.for_model import order_for, order_weights
from toksweep.selection.choose import Ranking, choose
from toksweep.selection.leaderboard import with_compute
from toksweep.store.leaderboard import Row

TRAINED = "trained"

# A way of setting the order gets the training tokens and the variant's entries.
Order = Callable[[int, int], float]


@dataclass(frozen=True)
class Race:
    """One corpus's variants at one budget."""

    corpus: str
    table: DataFrame
    budget: int
    order: Order | None = None  # None stands for toksweep's own.
    objective: str | None = None  # None stands for the default of the kind of unit.

    @property
    def ranking(self) -> Ranking:
        units = int(self.table.training_units.max())
        tokens = self.budget * units
        settings = {"units.kind": CORPORA[self.corpus].kind, "model.train_tokens": tokens}
        config = load_config(settings=settings | {"select.objective": self.objective})
        order = self.order or (lambda *_: order_for(config, units, units))
        records = self.table.to_dict("records")
        rows = [self._row(cells, order(tokens, cells["vocab_size"])) for cells in records]
        return choose(with_compute(rows, Scale.of(config.model, units)), config.select)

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
        return Row(name, name.split("-")[0], vocab_size=int(cells["vocab_size"]), figures=figures)


def _by_entries(tokens: int, entries: int) -> float:
    """An order for each variant: 2 up to 128 tokens for each entry, and one more each fourfold."""
    return min(max(2 + math.log(tokens / entries / 128, 4), 2), 4)


RIVAL_RULES: dict[str, Callable[[Race], Race]] = {
    "toksweep's": lambda race: race,
    "every tie by compute": lambda race: replace(race, objective=NGRAM_BITS),
    "order 2": lambda race: replace(race, order=lambda *_: 2),
    "order 3": lambda race: replace(race, order=lambda *_: 3),
    "order 4": lambda race: replace(race, order=lambda *_: 4),
    "order by tokens for each entry": lambda race: replace(race, order=_by_entries),
    "`bits_per_unit`": lambda race: replace(race, objective="bits_per_unit"),
    "`fertility`": lambda race: replace(race, objective="fertility"),
}


def print_tables(figures: DataFrame) -> None:
    tables = dict(iter(figures.groupby("corpus")))

    def races(names: Iterable[str], budget: int = USUAL) -> list[Race]:
        run = [name for name in names if name in tables and budget in CORPORA[name].budgets]
        return [Race(name, tables[name], budget) for name in run]

    for title, names in [("Deciding", DECIDING), ("Kept aside", ASIDE)]:
        headings = [title, "Units", "Pick", "Regret", "Against byte-level", "Spearman"]
        print_table(headings, map(_about_text, races(names)))
    print_table(
        ["Closed set", "Units", "Pick", "Regret", "Spearman"],
        [[*_about(race), f"{race.spearman:+.2f}"] for race in races(CLOSED)],
    )
    groups = {"deciding": DECIDING, "kept aside": ASIDE, "closed": CLOSED, "more text": MORE_TEXT}
    print_table(
        ["Corpora", *(f"{budget} a unit" for budget in BUDGETS)],
        [[title, *(_regrets(races(names, b)) for b in BUDGETS)] for title, names in groups.items()],
    )
    compared = [races(DECIDING), races(ASIDE), races(CLOSED)]
    print_table(
        ["Rule", "Deciding", "Kept aside", "Closed", "Spearman, Sinhala"],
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
