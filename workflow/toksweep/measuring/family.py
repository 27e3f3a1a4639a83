"""Fill variants/: train or fetch each tokenizer, save it, and measure the saved file.

The work is done in a child process. A crash or a passed limit then becomes that variant's result,
and the sweep goes on.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from toksweep.config.baselines import BASELINE, base_name, baseline_sources
from toksweep.config.schema import Config
from toksweep.errors import SweepError
from toksweep.measuring.variant import Measurer
from toksweep.store.files import read_record, write_bytes, write_text
from toksweep.store.jobs import Learned, Plan, Variants, digests
from toksweep.store.layout import Layout
from toksweep.store.variant import Resources, VariantResult, write_result
from toksweep.training.extension.family import Extension, ExtensionTrainer
from toksweep.training.family import DoesNotFitError, Trainer
from toksweep.training.isolation import CrashError, Worker, peak_memory_mb
from toksweep.training.names import Family, Variant
from toksweep.training.pretrained import fetch

Filled = tuple[VariantResult, Learned | None]
# Given the variants so far and what training them has taught, it yields the ones to try next.
GoOn = Callable[[list[str], Learned], Iterable[VariantResult]]


def train_family(name: str, config: Config, layout: Layout, go_on: GoOn | None = None) -> Variants:
    family = Family.named(name)
    planned = map(Variant.named, read_record(layout.plan, Plan).variants)
    # The largest comes first, because smaller sizes are made from it.
    sizes = sorted((variant.size for variant in planned if variant.family == family), reverse=True)
    blanks = map(blank_result, map(family.variant, sizes))
    return record_each(blanks, FamilyWork(family, config, layout).fill, config, layout, go_on)


def measure_baseline(name: str, config: Config, layout: Layout) -> Variants:
    def fill(blank: VariantResult) -> Filled:
        is_base = name == base_name(config)
        source = layout.corpus.base_folder if is_base else baseline_sources(config)[name]
        file_name, content = fetch(source)
        write_bytes(layout.variant(name).folder / file_name, content)
        library = "sentencepiece" if file_name.endswith(".model") else "tokenizers"
        measured = Measurer(config, layout).measure(name)
        return replace(blank, library=library, measured=measured), None

    return record_each([VariantResult(name, BASELINE)], fill, config, layout)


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


@dataclass
class FamilyWork:
    """Trains and measures a family's sizes. It stays in the child process, with what it learned."""

    family: Family
    config: Config
    layout: Layout
    learned_before: str = ""

    def fill(self, blank: VariantResult) -> Filled:
        try:
            built = self._trainer.build(Variant.named(blank.variant).size)
        except DoesNotFitError as error:
            return replace(blank, status="skipped", reason=str(error)), self._learned()
        spent = Resources(built.train_seconds, built.train_cpu_seconds, peak_memory_mb())
        write_text(self.layout.variant(blank.variant).tokenizer, built.json)
        measured = self._measurer.measure(blank.variant, spent)
        if isinstance(built, Extension) and built.unlimited:
            unlimited = {"unlimited_fertility": self._measurer.fertility(built.unlimited)}
            measured = replace(measured, figures={**measured.figures, **unlimited})
        return replace(blank, derived=built.derived, measured=measured), self._learned()

    def _learned(self) -> Learned | None:
        will_search = self.config.sweep.vocab_sizes == "auto" and self.family.has_sizes
        return Learned(self._trainer.smallest, self._trainer.learned) if will_search else None

    @cached_property
    def _trainer(self) -> Trainer | ExtensionTrainer:
        corpus = self.layout.corpus
        lines = corpus.training_lines(self.family.balance)
        if self.config.extend.base:
            return ExtensionTrainer(self.config, corpus, lines)
        return Trainer(self.family, self.config, corpus.inventory, lines, self.learned_before)

    @cached_property
    def _measurer(self) -> Measurer:
        return Measurer(self.config, self.layout)


def record_each(
    blanks: Iterable[VariantResult],
    fill: Callable[[VariantResult], Filled],
    config: Config,
    layout: Layout,
    go_on: GoOn | None = None,
) -> Variants:
    results: list[VariantResult] = []
    limits, learned = config.training, None

    def then() -> Iterator[VariantResult]:
        if go_on and learned:
            yield from go_on([result.variant for result in results], learned)

    with Worker(fill, seconds=limits.time_limit_s, megabytes=limits.memory_limit_mb) as worker:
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
