"""Fill variants/: train or fetch each tokenizer, save it, and measure the saved file.

The work is done in a child process. A crash or a passed limit then becomes that variant's result,
and the sweep goes on.
"""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from toksweep.config.baselines import BASELINE, baseline_sources
from toksweep.config.schema import Config
from toksweep.errors import SweepError
from toksweep.measure.baselines import fetch
from toksweep.measure.variant import Measurer
from toksweep.store.files import read_record, write_bytes, write_text
from toksweep.store.layout import Layout
from toksweep.store.variant import Resources, VariantResult, write_result
from toksweep.store.written import Written, digests
from toksweep.train.family import DoesNotFitError, Family, Trainer, Variant
from toksweep.train.isolation import CrashError, Worker, peak_memory_mb

Work = Callable[[VariantResult], VariantResult]


def train_family(name: str, config: Config, layout: Layout) -> Written:
    family = Family.named(name)
    planned = map(Variant.named, read_record(layout.plan)["variants"])
    sizes = [variant.size for variant in planned if variant.family == family]
    # Smaller sizes are made from larger ones.
    blanks = [_blank(family.variant(size)) for size in sorted(sizes, reverse=True)]
    return _record_each(blanks, _FamilyWork(family, config, layout).fill, config, layout)


def measure_baseline(name: str, config: Config, layout: Layout) -> Written:
    def fill(blank: VariantResult) -> VariantResult:
        file_name, content = fetch(baseline_sources(config)[name])
        write_bytes(layout.variant(name).folder / file_name, content)
        library = "sentencepiece" if file_name.endswith(".model") else "tokenizers"
        return replace(blank, library=library, measured=Measurer(config, layout).measure(name))

    return _record_each([VariantResult(name, BASELINE)], fill, config, layout)


@dataclass
class _FamilyWork:
    """Lives on in the child process from one size to the next, with all that it has learned."""

    family: Family
    config: Config
    layout: Layout

    def fill(self, blank: VariantResult) -> VariantResult:
        try:
            built = self._trainer.build(Variant.named(blank.variant).size)
        except DoesNotFitError as error:
            return replace(blank, status="skipped", reason=str(error))
        spent = Resources(built.train_seconds, built.train_cpu_seconds, peak_memory_mb())
        write_text(self.layout.variant(blank.variant).tokenizer, built.json)
        measured = self._measurer.measure(blank.variant, spent)
        return replace(blank, derived=built.derived, measured=measured)

    @cached_property
    def _trainer(self) -> Trainer:
        corpus = self.layout.corpus
        lines = corpus.training_lines(self.family.balance)
        return Trainer(self.family, self.config, corpus.inventory, lines)

    @cached_property
    def _measurer(self) -> Measurer:
        return Measurer(self.config, self.layout)


def _blank(variant: Variant) -> VariantResult:
    family = variant.family
    identity = (variant.name, family.strategy, family.algorithm, family.library)
    return VariantResult(
        *identity, variant.size if family.has_sizes else None, balance=family.balance
    )


def _record_each(
    blanks: Iterable[VariantResult], fill: Work, config: Config, layout: Layout
) -> Written:
    limits, has_failure = config.training, False
    files: dict[str, str] = {}
    with Worker(fill, seconds=limits.time_limit_s, megabytes=limits.memory_limit_mb) as worker:
        for blank in blanks:
            variant = layout.variant(blank.variant)
            shutil.rmtree(variant.folder, ignore_errors=True)
            try:
                result = worker.call(blank)
            except (CrashError, SweepError) as error:
                shutil.rmtree(variant.folder, ignore_errors=True)
                result, has_failure = replace(blank, status="failed", reason=str(error)), True
            write_result(variant.metrics, result)
            files |= digests(layout.folder, variant.folder.iterdir())
    return Written(files, has_failure)
