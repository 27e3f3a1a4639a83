"""The tables of docs/study.md, from the study's CSV."""

import statistics
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from pandas import DataFrame
from toksweep.measuring.budget import ngram_order
from toksweep.measuring.ngram import ORDERS

from measuring import print_table
from study_design import BUDGETS, CORPORA, GROUPS, LONG, MORE_TEXT, SHORT, USUAL
from toksweep.config.objectives import NGRAM_BITS
from toksweep.config.schema import Select
from toksweep.selection.choose import Ranking, choose
from toksweep.store.leaderboard import Row

DEFAULT = Select()
FREE = replace(DEFAULT, require={})

# A way of picking gets a corpus's variants, the budget and the criteria.
Picker = Callable[[DataFrame, int, Select], Row | None]


def ranking(table: DataFrame, order: int, select: Select) -> Ranking:
    """toksweep's own rule, with the n-gram bits of this order."""
    rows = [
        Row(
            cells["variant"],
            cells["variant"].split("-")[0],
            vocab_size=cells["vocab_size"],
            figures=cells
            | {NGRAM_BITS + end: cells[f"order_{order}{end}"] for end in ("", "_high")},
        )
        for cells in table.to_dict("records")
    ]
    return choose(rows, select)


def order_for(table: DataFrame, budget: int) -> int:
    units = int(table.training_units.max())
    return ngram_order(budget * units, units, units)


def default_pick(table: DataFrame, budget: int, select: Select) -> Row | None:
    return ranking(table, order_for(table, budget), select).winner


def by_order(order: int) -> Picker:
    return lambda table, _, select: ranking(table, order, select).winner


def by_objective(objective: str) -> Picker:
    return lambda table, _, select: ranking(table, 1, replace(select, objective=objective)).winner


def no_merges(table: DataFrame, _budget: int, select: Select) -> Row | None:
    """One token for each known unit. BPE is taken because it spells unknown units better."""
    atomic = table[table.variant.str.startswith("atomic-bpe")]
    return ranking(atomic.nsmallest(1, "vocab_size"), 1, select).candidates[0]


PICKERS: dict[str, Picker] = {
    "`ngram_bits_per_unit`": default_pick,
    "`bits_per_unit`": by_objective("bits_per_unit"),
    "no merges": no_merges,
}


def regret(
    table: DataFrame, picker: Picker, budget: int, select: Select = DEFAULT, weights: str = "best"
) -> float:
    """The extra bits that the model needs with a pick, over the best variant that qualifies."""
    pick, column = picker(table, budget, select), f"{weights}_{budget}"
    assert pick
    return pick[column] / min(row[column] for row in ranking(table, 1, select).qualified) - 1


def mean_and_worst(regrets: Iterable[float]) -> str:
    values = list(regrets)
    return f"{statistics.mean(values):.1%} ({max(values):.1%})"


def print_tables(figures: DataFrame) -> None:
    everything = {n: figures[figures.corpus == n] for n in CORPORA if n in set(figures.corpus)}
    tables = {name: table for name, table in everything.items() if name not in MORE_TEXT}
    groups = {
        title: [tables[name] for name in names]
        for title, names in GROUPS.items()
        if all(name in tables for name in names)
    }
    _print_corpora(tables)
    for title, select, weights in [
        ("Default constraints", DEFAULT, "best"),
        ("No constraints", FREE, "best"),
        ("Last weights", DEFAULT, "last"),
    ]:
        rows = [
            [group, name]
            + [
                mean_and_worst(regret(table, picker, budget, select, weights) for table in members)
                for budget in (SHORT, USUAL, LONG)
            ]
            for group, members in groups.items()
            for name, picker in PICKERS.items()
        ]
        print_table([title, "Pick", "short", "usual", "long"], rows)
    rows = [
        [group, str(order)]
        + [
            mean_and_worst(regret(t, by_order(order), budget) for t in members)
            for budget in BUDGETS
        ]
        for group, members in groups.items()
        for order in ORDERS
    ]
    print_table(["Corpora", "Order", *map(str, BUDGETS)], rows)
    _print_models(tables)
    rows = [
        [name, str(budget)]
        + [f"{regret(table, by_order(order), budget):.1%}" for order in ORDERS[1:]]
        + [f"{regret(table, by_objective('bits_per_unit'), budget):.1%}"]
        for name, table in everything.items()
        if name in MORE_TEXT
        for budget in (SHORT, USUAL)
    ]
    orders = [f"order {order}" for order in ORDERS[1:]]
    print_table(["Corpus", "Budget", *orders, "`bits_per_unit`"], rows)


def _print_corpora(tables: Mapping[str, DataFrame]) -> None:
    rows = [
        [name, f"{table.training_units.max():,}"]
        + [f"{regret(table, picker, USUAL):.1%}" for picker in PICKERS.values()]
        + [f"{regret(table, default_pick, USUAL, FREE):.1%}"]
        for name, table in tables.items()
    ]
    print_table(["Corpus", "Units", *PICKERS, "no constraints"], rows)


def _print_models(tables: Mapping[str, DataFrame]) -> None:
    rows = []
    for name, table in tables.items():
        bits = table[f"best_{USUAL}"]
        beaten = [(table[f"best_{b}"] < table.test_bigram).sum() for b in (SHORT, USUAL, LONG)]
        cheap = (f"order_{order_for(table, USUAL)}", "bits_per_unit")
        qualified = min(row[f"best_{USUAL}"] for row in ranking(table, 1, DEFAULT).qualified)
        rows.append(
            [name, f"{' / '.join(map(str, beaten))} of {len(table)}"]
            + [f"{table[column].corr(bits, method='spearman'):+.2f}" for column in cheap]
            + [f"{qualified / bits.min() - 1:.1%}"]
        )
    headings = ["Beats the bigram", "Spearman, n-gram", "Spearman, `bits_per_unit`"]
    print_table(["Corpus", *headings, "Cost of the constraints"], rows)
