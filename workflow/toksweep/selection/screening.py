"""Screening: drop from a sweep's plan the variants that are unlikely to win, and record why.

A family is a set of variants that differ only in vocabulary size. Each family is tried on a small
sample of the training text. By default, the families that clearly lose are dropped only on a large
corpus of prose or code. `--quick` drops more variants, and does so on any corpus.
"""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from toksweep.config.choices import TEXT_STRATEGIES
from toksweep.config.schema import Bounds, Config, Corpus
from toksweep.corpus.prepare import prepare
from toksweep.measuring.family import train_family
from toksweep.processes import in_parallel
from toksweep.selection.choose import choose, is_within, ranked, score, without_model
from toksweep.selection.leaderboard import gather
from toksweep.selection.prediction import scale_of, with_predictions
from toksweep.selection.search import at_any_size, search_family, search_margin
from toksweep.store.files import write_record, write_text
from toksweep.store.jobs import Plan
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.training.names import Family, Variant
from toksweep.training.plan import families_of, make_plan, training_cost
from toksweep.training.sizes import is_size_free

_QUICK_SAMPLE_BYTES, _SAMPLE_BYTES = 100_000, 400_000
_FEWEST_LINES = 200
# On less text than this, training every family takes little longer than screening them.
_MUCH_TEXT_BYTES = 5 * _SAMPLE_BYTES
_FIRST_SIZE_FOR_MUCH_TEXT = 16_384
# On prose and code, a family that trails by more than this share on the sample plainly loses.
_PLAIN_LOSS_ON_TEXT = 0.03


def screened(plan: Plan, config: Config, layout: Layout, processes: int = 1) -> Plan:
    """Return the plan without the variants that are unlikely to win."""
    if not is_screened(config, layout):
        return plan
    losing = _losing_families(plan, config, layout, processes)
    dropped = _unlikely_sizes(plan, config, layout) | {
        name: reason for name in plan.variants if (reason := losing.get(Variant.named(name).family))
    }
    kept = [name for name in plan.variants if name not in dropped]
    is_lone = len(kept) == 1 and Variant.named(kept[0]).family.has_sizes
    if is_lone and _is_much_text(config, layout) and is_size_free(config):
        kept = _with_neighbours(Variant.named(kept[0]))
        dropped = {name: reason for name, reason in dropped.items() if name not in kept}
    note = f"Skipping {len(dropped)} tokenizers that are unlikely to win. The leaderboard says why."
    return Plan(kept, plan.baselines, [*plan.notes, note] if dropped else plan.notes, dropped)


def is_screened(config: Config, layout: Layout) -> bool:
    """Whether this sweep drops the variants that are unlikely to win, before training them.

    If the user listed strategies or sizes, all of them are trained unless `--quick` is given.
    """
    is_default_grid = config.sweep.strategies == TEXT_STRATEGIES and is_size_free(config)
    is_wanted = config.sweep.quick or (is_default_grid and _is_much_text(config, layout))
    return is_wanted and not config.extend.base


def could_be_quicker(config: Config) -> bool:
    """Whether adding `--quick` could shorten this sweep.

    The option has no effect on a sweep that extends a pretrained tokenizer.
    """
    return not config.sweep.quick and not config.extend.base


def _is_much_text(config: Config, layout: Layout) -> bool:
    size = layout.corpus.raw_file("train").stat().st_size
    return config.units.kind == "text" and size >= _MUCH_TEXT_BYTES


def _unlikely_sizes(plan: Plan, config: Config, layout: Layout) -> dict[str, str]:
    """Map each planned variant whose vocabulary size seldom wins to the reason for dropping it.

    The search for the best size may still train such a variant later.
    """
    if not is_size_free(config):
        return {}
    variants = [
        variant for variant in map(Variant.named, plan.variants) if variant.family.has_sizes
    ]
    sizes = sorted({variant.size for variant in variants})
    if _is_much_text(config, layout):
        first = next((size for size in sizes if size >= _FIRST_SIZE_FOR_MUCH_TEXT), None)
        reason = f"not tried, to save time, since sizes near {first} usually win on this much text"
        return {variant.name: reason for variant in variants if first and variant.size != first}
    if "atomic" in config.sweep.strategies:
        return {v.name: "the largest size seldom wins" for v in variants if v.size == sizes[-1]}
    return {}


def _with_neighbours(variant: Variant) -> list[str]:
    """The names of a lone variant and of the sizes around it that the size search usually asks for.

    One job then trains them all, and no second job has to prepare the same text again.
    """
    sizes = (variant.size // 2, variant.size, 2 * variant.size, 4 * variant.size)
    return [variant.family.variant(size).name for size in sizes]


def _losing_families(
    plan: Plan, config: Config, layout: Layout, processes: int
) -> dict[Family, str]:
    """Map each kind of tokenizer that is not worth training to the reason for dropping it."""
    families = [family for family in families_of(plan) if family.has_sizes]
    cheapest = {
        family: _in_the_cheapest_library(family, families) if config.sweep.quick else family
        for family in families
    }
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
    """Train each kind of tokenizer on a small sample, and map the clear losers to why they lost."""
    corpus = layout.corpus
    lines = list(corpus.model_lines())  # These lines mix the sources as the user asked.
    wanted = _QUICK_SAMPLE_BYTES if config.sweep.quick else _SAMPLE_BYTES
    size = sum(len(line.text.encode()) + 1 for line in lines)
    stride = min(size // wanted, len(lines) // _FEWEST_LINES)
    rivals = {replace(family, balance=None) for family in families}
    if stride < 2 or len(rivals) < 2:
        return {}  # The trial would cost as much as it saves.
    taken, scale = lines[::stride], scale_of(config, corpus.summary)
    with tempfile.TemporaryDirectory(prefix="toksweep-") as folder:
        texts = (config.syntax.unmark(line.marked) for line in taken)
        trial = _Trial.prepared(texts, rivals, config, Path(folder), processes)
        # Use the full sweep's scale, so that compute has the same weight as it will there.
        rows = with_predictions(trial.at_one_size(rivals), config, scale)
        reasons = dict(_reasons_to_drop(rows, config))
        # At too large a size, BPE trails Unigram even if it is better at its best size. So
        # compare the atomic families again, each at its own best size.
        atomic = [family for family in rivals - reasons.keys() if family.strategy == "atomic"]
        if len(atomic) > 1 and is_size_free(config):
            reasons |= _reasons_to_drop(trial.at_best_sizes(atomic), config)
    return {f: reason for f in families if (reason := reasons.get(replace(f, balance=None)))}


def _reasons_to_drop(rows: Sequence[Row], config: Config) -> Iterator[tuple[Family, str]]:
    """Yield each kind of tokenizer that is not worth training, with the reason.

    `rows` has one variant of each kind, trained on a small sample of the corpus.
    """
    select = config.select
    ranking = choose(rows, at_any_size(select))
    objective = ranking.select.objective
    # If cuts are allowed, a family that never joins units might still win at a smaller size.
    forbids_cuts = select.require.get("known_split_rate") == Bounds(max=0)
    has_atomic = any(row.strategy == "atomic" for row in ranking.qualified)
    margin = search_margin(config) if config.sweep.quick else _PLAIN_LOSS_ON_TEXT
    # If the user gave a model, families that nearly tie on prose can have very different best
    # sizes, so the slower of the two is kept as well.
    has_model = config.model.parameters or config.model.train_tokens
    prefers_quicker = config.sweep.quick and not (has_model and config.units.kind == "text")
    kept: dict[Family, Row] = {}
    by_cost = sorted(ranking.candidates, key=lambda row: training_cost(_family(row)))
    for row in by_cost if ranking.qualified else ():
        family, best = _family(row), ranking.qualified[0]
        may_go = row.strategy != "atomic"  # Atomic never cuts, and may win at another size.
        as_good = [
            quicker.name
            for quicker, its in kept.items()
            if training_cost(quicker) < training_cost(family)
            and is_within(select.tolerance, its, row, objective)
        ]
        if may_go and row not in ranking.qualified:
            yield family, ranking.objection(row)
        elif not is_size_free(config):
            continue  # With fixed sizes, the family may win because no size suits its rivals.
        elif may_go and not is_within(margin, row, best, objective):
            gap = abs(score(row, objective) / (score(best, objective) or 1) - 1)
            yield family, f"it scores {gap:.1%} worse than {_family(best).name}"
        elif may_go and forbids_cuts and has_atomic and not row["training_span_rate"]:
            yield family, "it gives one token for each unit, as atomic does at its smallest size"
        elif as_good and prefers_quicker:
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
    """A small sweep on a sample of the corpus, in a temporary folder, to find the clear losers."""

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
