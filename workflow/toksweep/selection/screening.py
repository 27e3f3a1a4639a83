"""Leave out of the plan the variants that are unlikely to win, and record why.

This is all that `--quick` does. The later steps run as they do in any sweep.
"""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

from toksweep.config.schema import Bounds, Config, Corpus
from toksweep.corpus.prepare import prepare
from toksweep.measuring.family import train_family
from toksweep.processes import in_parallel
from toksweep.selection.choose import choose, ranked, without_model
from toksweep.selection.leaderboard import gather
from toksweep.selection.search import MARGIN, at_any_size, is_within, search_family
from toksweep.store.files import write_record, write_text
from toksweep.store.jobs import Plan
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.training.names import Family, Variant
from toksweep.training.plan import families_of, make_plan, sizes_of, training_cost
from toksweep.training.sizes import is_size_free

_SAMPLE_BYTES = 100_000
_FEWEST_LINES = 200


def screened(plan: Plan, config: Config, layout: Layout, processes: int = 1) -> Plan:
    if not config.sweep.quick or config.extend.base:
        return plan
    losing = _losing_families(plan, config, layout, processes)
    dropped = _largest_sizes(plan, config) | {
        name: reason for name in plan.variants if (reason := losing.get(Variant.named(name).family))
    }
    kept = [name for name in plan.variants if name not in dropped]
    note = f"--quick keeps {len(kept)} of the grid's {len(plan.variants)} variants."
    return Plan(kept, plan.baselines, [*plan.notes, note], dropped)


def could_be_quicker(config: Config) -> bool:
    """Whether `--quick` would leave anything out. An extension has only one family."""
    return not config.sweep.quick and not config.extend.base


def _largest_sizes(plan: Plan, config: Config) -> dict[str, str]:
    """Atomic is seldom best at the largest size. The search gets there if the size below leads."""
    if "atomic" not in config.sweep.strategies or not is_size_free(config):
        return {}
    return {
        family.variant(sizes_of(family, plan)[0]).name: "the largest size seldom wins"
        for family in families_of(plan)
        if family.has_sizes
    }


def _losing_families(
    plan: Plan, config: Config, layout: Layout, processes: int
) -> dict[Family, str]:
    families = [family for family in families_of(plan) if family.has_sizes]
    cheapest = {family: _in_the_cheapest_library(family, families) for family in families}
    out = _out_on_a_sample([f for f in families if cheapest[f] == f], config, layout, processes)
    reasons = {}
    for family, twin in cheapest.items():
        if twin in out:
            where = "on a sample" if twin == family else f"on a sample, with {twin.library}"
            reasons[family] = f"{where}, {out[twin]}"
        elif twin != family:
            reasons[family] = f"{twin.library} trains the same kind of tokenizer sooner"
    return reasons


def _in_the_cheapest_library(family: Family, families: Sequence[Family]) -> Family:
    twins = [other for other in families if replace(other, library=family.library) == family]
    return min(twins, key=training_cost)


def _out_on_a_sample(
    families: list[Family], config: Config, layout: Layout, processes: int
) -> dict[Family, str]:
    corpus = layout.corpus
    lines = corpus.summary.split_lines["train"]
    stride = min(corpus.raw_file("train").stat().st_size // _SAMPLE_BYTES, lines // _FEWEST_LINES)
    rivals = {replace(family, balance=None) for family in families}
    if stride < 2 or len(rivals) < 2:
        return {}  # The trial would cost as much as it saves.
    taken = islice(corpus.lines("train"), 0, None, stride)
    with tempfile.TemporaryDirectory(prefix="toksweep-") as folder:
        texts = (config.language.unmark(line.marked) for line in taken)
        trial = _Trial.prepared(texts, rivals, config, Path(folder), processes)
        reasons = dict(_reasons_to_drop(trial.at_one_size(rivals), config))
        # Past its best size BPE falls behind Unigram, which says little about the best of each.
        atomic = [family for family in rivals - reasons.keys() if family.strategy == "atomic"]
        if len(atomic) > 1 and is_size_free(config):
            reasons |= _reasons_to_drop(trial.at_best_sizes(atomic), config)
    return {f: reason for f in families if (reason := reasons.get(replace(f, balance=None)))}


def _reasons_to_drop(rows: Sequence[Row], config: Config) -> Iterator[tuple[Family, str]]:
    select = config.select
    ranking = choose(rows, at_any_size(select))
    objective = ranking.select.objective
    # Where cuts are allowed, a family that spans no units might still win at a smaller size.
    forbids_cuts = select.require.get("known_split_rate") == Bounds(max=0)
    has_atomic = any(row.strategy == "atomic" for row in ranking.qualified)
    kept: dict[Family, Row] = {}
    by_cost = sorted(ranking.candidates, key=lambda row: training_cost(_family(row)))
    for row in by_cost if ranking.qualified else ():
        family, best = _family(row), ranking.qualified[0]
        may_go = row.strategy != "atomic"  # Atomic cuts nothing, and is best at other sizes.
        as_good = [
            quicker.name
            for quicker, its in kept.items()
            if training_cost(quicker) < training_cost(family)
            and is_within(select.tolerance, its, row, objective)
        ]
        if may_go and row not in ranking.qualified:
            yield family, ranking.objection(row)
        elif not is_size_free(config):
            continue  # It may still win if its rivals cannot have the size that suits them.
        elif may_go and not is_within(MARGIN, row, best, objective):
            yield family, f"{objective} is {row[objective]:.3g}, against {best[objective]:.3g}"
        elif may_go and forbids_cuts and has_atomic and not row["training_span_rate"]:
            yield family, "it gives one token for each unit, as atomic does at its smallest size"
        elif as_good:
            yield family, f"it is no better than {as_good[0]}, which trains sooner"
        elif row in ranking.qualified:
            kept[family] = row


def _family(row: Row) -> Family:
    return Variant.named(row.variant).family


def _grid(family: str, config: Config, layout: Layout) -> list[str]:
    return train_family(family, config, layout).variants


def _grid_and_search(family: str, config: Config, layout: Layout) -> list[str]:
    grid = train_family(family, config, layout)
    return grid.variants + search_family(family, grid, config, layout).variants


@dataclass(frozen=True)
class _Trial:
    """A small sweep of its own, whose plan has each family at one size."""

    config: Config
    layout: Layout
    processes: int

    @classmethod
    def prepared(
        cls,
        preprocessed: Iterable[str],
        families: set[Family],
        config: Config,
        folder: Path,
        processes: int,
    ) -> Self:
        listed, layout, file = config.sweep.vocab_sizes, Layout(folder), folder / "sample.jsonl"
        write_text(file, "".join(json.dumps(text) + "\n" for text in preprocessed))
        config = replace(
            config,
            corpus=Corpus(path=[str(file)]),
            preprocess=[],
            units=replace(config.units, min_count=1),
            sweep=replace(config.sweep, vocab_sizes="grid", kmers=[]),
            training=replace(config.training, effort="fast"),
        )
        prepare(config, layout.corpus)
        sizes = sorted({Variant.named(n).size for n in make_plan(config, layout.corpus).variants})
        size = sizes[1] if isinstance(listed, str) else max(listed)  # The largest cuts least.
        write_record(layout.plan, Plan([family.variant(size).name for family in families], [], []))
        return cls(config, layout, processes)

    def at_one_size(self, families: Iterable[Family]) -> list[Row]:
        return self._best_of_each(families, _grid, self.config)

    def at_best_sizes(self, families: Iterable[Family]) -> list[Row]:
        sweep = replace(self.config.sweep, vocab_sizes="auto")
        return self._best_of_each(families, _grid_and_search, replace(self.config, sweep=sweep))

    def _best_of_each(
        self, families: Iterable[Family], train: Callable[..., list[str]], config: Config
    ) -> list[Row]:
        slowest_first = sorted(families, key=lambda family: (-training_cost(family), family.name))
        work = partial(train, config=config, layout=self.layout)
        trained = in_parallel(work, [family.name for family in slowest_first], self.processes)
        objective = without_model(config.select).objective
        return [ranked(gather(self.layout, names, config), objective)[0] for names in trained]
