"""`--quick`: leave out the families that are unlikely to win, and record why."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from toksweep.config.schema import Config, Corpus
from toksweep.corpus.prepare import prepare
from toksweep.run.resources import training_cost
from toksweep.run.training import blank_result, train_family
from toksweep.selection.choose import choose
from toksweep.selection.leaderboard import gather
from toksweep.selection.search import MARGIN, at_any_size, is_within
from toksweep.store.files import write_record, write_text
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.train.names import Family, Variant
from toksweep.train.plan import Plan, make_plan

_SAMPLE_BYTES = 100_000
_FEWEST_LINES = 200


@dataclass(frozen=True)
class QuickPlan(Plan):
    dropped: dict[str, str] = field(default_factory=dict)  # each variant, and the reason

    def dropped_rows(self) -> list[Row]:
        return [
            Row.of(replace(blank_result(Variant.named(name)), status="dropped", reason=reason), {})
            for name, reason in self.dropped.items()
        ]


def shortened(plan: Plan, config: Config, layout: Layout) -> QuickPlan:
    family_of = {name: Variant.named(name).family for name in plan.variants}
    families = [family for family in dict.fromkeys(family_of.values()) if family.has_sizes]
    reasons = dict(_in_the_slower_library(families))
    rest = [family for family in families if family not in reasons]
    reasons |= _out_on_a_sample(rest, config, layout)
    dropped = {name: reasons[family] for name, family in family_of.items() if family in reasons}
    kept = [name for name in plan.variants if name not in dropped]
    note = f"Quick: {len(kept)} of {len(plan.variants)} variants are trained."
    return QuickPlan(kept, plan.baselines, [*plan.notes, note], dropped)


def _in_the_slower_library(families: Sequence[Family]) -> Iterator[tuple[Family, str]]:
    for family in families:
        twins = [other for other in families if replace(other, library=family.library) == family]
        if (cheapest := min(twins, key=training_cost)) != family:
            yield family, f"{cheapest.library} trains the same kind of tokenizer sooner"


def _out_on_a_sample(families: list[Family], config: Config, layout: Layout) -> dict[Family, str]:
    """Each family is tried at one size. Atomic ones stay: their sizes are what is left to find."""
    corpus = layout.corpus
    lines = corpus.summary.split_lines["train"]
    stride = min(corpus.raw_file("train").stat().st_size // _SAMPLE_BYTES, lines // _FEWEST_LINES)
    if stride < 2 or all(family.strategy == "atomic" for family in families):
        return {}  # The trial would cost as much as it saves.
    sample = (line.text for line in islice(corpus.lines("train"), 0, None, stride))
    rows = _trial(sample, {replace(family, balance=None) for family in families}, config)
    ranking = choose(rows, at_any_size(config.select))
    objective, reasons = ranking.select.objective, {}
    for row in ranking.candidates if ranking.qualified else ():
        best = ranking.qualified[0]
        if row not in ranking.qualified:
            reasons[Variant.named(row.variant).family] = ranking.objection(row)
        elif not is_within(MARGIN, row, best, objective):
            behind = f"{objective} is {row[objective]:.3g}, against {best[objective]:.3g}"
            reasons[Variant.named(row.variant).family] = behind
    return {
        family: f"on a sample, {reason}"
        for family in families
        if family.strategy != "atomic" and (reason := reasons.get(replace(family, balance=None)))
    }


def _trial(sample: Iterator[str], families: set[Family], config: Config) -> list[Row]:
    """A small sweep of its own, in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="toksweep-") as folder:
        layout, file = Layout(Path(folder)), Path(folder, "sample.jsonl")
        write_text(file, "".join(json.dumps(text) + "\n" for text in sample))
        config = replace(
            config,
            corpus=Corpus(path=[str(file)]),
            units=replace(config.units, min_count=1),
            sweep=replace(config.sweep, vocab_sizes="grid", kmers=[]),
            training=replace(config.training, effort="fast"),
        )
        prepare(config, layout.corpus)
        sizes = sorted({Variant.named(n).size for n in make_plan(config, layout.corpus).variants})
        names = sorted(family.variant(sizes[1]).name for family in families)
        write_record(layout.plan, Plan(names, [], []))
        for family in families:
            train_family(family.name, config, layout)
        return gather(layout, names, config)
