"""Fill variants/: train or fetch each tokenizer, save it, and measure the saved file.

The work is done in a child process. A crash or a passed limit then becomes that variant's result,
and the sweep goes on.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from toksweep.config.baselines import BASELINE, base_name, baseline_sources
from toksweep.config.schema import Config
from toksweep.errors import SweepError
from toksweep.measuring.variant import Measurer
from toksweep.processes import CrashError, Worker, peak_memory_mb
from toksweep.store.files import read_record, write_bytes, write_text
from toksweep.store.jobs import Learned, Plan, Variants, digests
from toksweep.store.layout import Layout
from toksweep.store.variant import Resources, VariantResult, write_result
from toksweep.training.extension.family import Extension, ExtensionTrainer
from toksweep.training.family import DoesNotFitError, Trainer
from toksweep.training.names import Family, Variant
from toksweep.training.pretrained import fetch

Filled = tuple[VariantResult, Learned | None]
# Given the variants so far and what training them has taught, it yields the ones to try next.
GoOn = Callable[[list[str], Learned], Iterable[VariantResult]]


def train_family(name: str, config: Config, layout: Layout, go_on: GoOn | None = None) -> Variants:
    with limited(FamilyWork(config, layout).fill, config) as worker:
        return record_each(_planned(name, layout), worker, layout, go_on)


def train_together(names: Iterable[str], config: Config, layout: Layout) -> dict[str, Variants]:
    """Train several families in one child process, which prepares the text for them all."""
    with limited(FamilyWork(config, layout).fill, config) as worker:
        return {name: record_each(_planned(name, layout), worker, layout) for name in names}


def _planned(name: str, layout: Layout) -> Iterator[VariantResult]:
    family = Family.named(name)
    planned = map(Variant.named, read_record(layout.plan, Plan).variants)
    # The largest comes first, because smaller sizes are made from it.
    sizes = sorted((variant.size for variant in planned if variant.family == family), reverse=True)
    return map(blank_result, map(family.variant, sizes))


def measure_baseline(name: str, config: Config, layout: Layout) -> Variants:
    def fill(blank: VariantResult) -> Filled:
        is_base = name == base_name(config)
        source = layout.corpus.base_folder if is_base else baseline_sources(config)[name]
        file_name, content = fetch(source)
        write_bytes(layout.variant(name).folder / file_name, content)
        library = "sentencepiece" if file_name.endswith(".model") else "tokenizers"
        measured = Measurer(config, layout).measure(name)
        return replace(blank, library=library, measured=measured), None

    with limited(fill, config) as worker:
        return record_each([VariantResult(name, BASELINE)], worker, layout)


def blank_result(variant: Variant) -> VariantResult:
    """The result with nothing in it but which variant it is."""
    family = variant.family
    return VariantResult(
        variant.name,
        family.strategy,
        family.algorithm,
        family.library,
        requested_size=variant.size if family.has_sizes else None,
        balance=family.balance,
    )


class FamilyWork:
    """Trains and measures one family after another. It stays in the child, with what it learned."""

    def __init__(self, config: Config, layout: Layout, learned_before: str = "") -> None:
        self._config, self._layout, self._learned_before = config, layout, learned_before
        self._measurer = Measurer(config, layout)
        self._latest: tuple[Family, Trainer | ExtensionTrainer] | None = None

    def fill(self, blank: VariantResult) -> Filled:
        variant = Variant.named(blank.variant)
        try:
            built = self._trainer_of(variant.family).build(variant.size)
        except DoesNotFitError as error:
            skipped = replace(blank, status="skipped", reason=str(error))
            return skipped, self._learned(variant.family)
        spent = Resources(built.train_seconds, built.train_cpu_seconds, peak_memory_mb())
        write_text(self._layout.variant(blank.variant).tokenizer, built.json)
        measured = self._measurer.measure(blank.variant, spent)
        if isinstance(built, Extension) and built.unlimited:
            unlimited = {"unlimited_fertility": self._measurer.fertility(built.unlimited)}
            measured = replace(measured, figures={**measured.figures, **unlimited})
        filled = replace(blank, derived=built.derived, measured=measured)
        return filled, self._learned(variant.family)

    def _learned(self, family: Family) -> Learned | None:
        will_search = self._config.sweep.vocab_sizes == "auto" and family.has_sizes
        trainer = self._trainer_of(family)
        return Learned(trainer.smallest, trainer.learned) if will_search else None

    def _trainer_of(self, family: Family) -> Trainer | ExtensionTrainer:
        match self._latest:
            case (before, trainer) if before == family:
                return trainer
            case (before, Trainer() as twin) if before == replace(family, library=before.library):
                self._latest = family, twin.with_library(family.library)
            case _:
                self._latest = family, self._new_trainer(family)
        return self._latest[1]

    def _new_trainer(self, family: Family) -> Trainer | ExtensionTrainer:
        config, corpus = self._config, self._layout.corpus
        lines = corpus.training_lines(family.balance)
        if config.extend.base:
            return ExtensionTrainer(config, corpus, lines)
        return Trainer(family, config, corpus.inventory, lines, self._learned_before)


def limited(
    fill: Callable[[VariantResult], Filled], config: Config
) -> Worker[VariantResult, Filled]:
    limits = config.training
    return Worker(fill, seconds=limits.time_limit_s, megabytes=limits.memory_limit_mb)


def record_each(
    blanks: Iterable[VariantResult],
    worker: Worker[VariantResult, Filled],
    layout: Layout,
    go_on: GoOn | None = None,
) -> Variants:
    results: list[VariantResult] = []
    learned = None

    def then() -> Iterator[VariantResult]:
        if go_on and learned:
            yield from go_on([result.variant for result in results], learned)

    for blank in chain(blanks, then()):
        files = layout.variant(blank.variant)
        shutil.rmtree(files.folder, ignore_errors=True)
        try:
            result, learned = worker.call(blank)
        except (CrashError, SweepError) as error:
            shutil.rmtree(files.folder, ignore_errors=True)
            result = replace(blank, status="failed", reason=str(error))
        write_result(files.metrics, result)
        results.append(result)
    names = [result.variant for result in results]
    written = (file for name in names for file in layout.variant(name).folder.iterdir())
    has_failure = any(result.status == "failed" for result in results)
    return Variants(digests(layout.folder, written), has_failure, names, learned)
