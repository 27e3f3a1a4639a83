"""Train or fetch each tokenizer of a sweep, save it in variants/, and measure the saved file.

The work is done in a child process. If the child crashes or exceeds a limit, that variant is
recorded as failed, and the sweep goes on.
"""

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from toksweep.config.baselines import BASELINE, base_name, baseline_sources
from toksweep.config.schema import Config
from toksweep.errors import SweepError
from toksweep.measuring.variant import Measurer
from toksweep.processes import CrashError, Worker, peak_memory_mb
from toksweep.store.choice import TOKENIZER
from toksweep.store.files import read_record, write_bytes, write_text
from toksweep.store.jobs import Learned, Plan, Variants, digests
from toksweep.store.layout import Layout
from toksweep.store.variant import Resources, VariantResult, write_result
from toksweep.training.extension.family import Extension, ExtensionTrainer, stored_base
from toksweep.training.family import DoesNotFitError, Trainer
from toksweep.training.hub import downloaded
from toksweep.training.names import Family, Variant
from toksweep.training.plan import sizes_of
from toksweep.training.pretrained import fetch

Filled = tuple[VariantResult, Learned | None]


def train_family(name: str, config: Config, layout: Layout) -> Variants:
    """Train and measure one kind of tokenizer at each vocabulary size in the sweep's plan."""
    family = Family.named(name)
    variants = map(family.variant, sizes_of(family, read_record(layout.plan, Plan)))
    with limited(FamilyWork(family, config, layout).fill, config) as worker:
        return record_each(map(blank_result, variants), worker, layout)


def measure_baseline(name: str, config: Config, layout: Layout) -> Variants:
    def fill(blank: VariantResult) -> Filled:
        file_name, content = _baseline_file(name, config, layout)
        write_bytes(layout.variant(name).folder / file_name, content)
        library = "sentencepiece" if file_name.endswith(".model") else "tokenizers"
        measured = Measurer(config, layout).measure(name)
        return replace(blank, library=library, measured=measured), None

    with limited(fill, config) as worker:
        return record_each([VariantResult(name, BASELINE)], worker, layout)


def _baseline_file(name: str, config: Config, layout: Layout) -> tuple[str, bytes]:
    # Use the base as the extensions see it. Its tokenizer_config.json may add tokens or a prefix
    # space that its tokenizer.json lacks.
    if name == base_name(config):
        return TOKENIZER, json.dumps(stored_base(config, layout.corpus).file).encode()
    source = baseline_sources(config)[name]
    return fetch(source if Path(source).is_absolute() else downloaded(source) or source)


def blank_result(variant: Variant) -> VariantResult:
    """A result that names the variant, and has no measurements yet."""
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
    """Trains and measures one kind of tokenizer at several vocabulary sizes.

    The object stays alive in the worker process, so that each size can reuse what the trainer
    learned for an earlier size.
    """

    def __init__(
        self, family: Family, config: Config, layout: Layout, learned_before: str = ""
    ) -> None:
        self._family, self._config, self._layout = family, config, layout
        self._learned_before = learned_before
        self._measurer = Measurer(config, layout)

    def fill(self, blank: VariantResult) -> Filled:
        try:
            built = self._trainer.build(Variant.named(blank.variant).size)
        except DoesNotFitError as error:
            return replace(blank, status="skipped", reason=str(error)), self._learned()
        spent = Resources(built.train_seconds, built.train_cpu_seconds, peak_memory_mb())
        write_text(self._layout.variant(blank.variant).tokenizer, built.json)
        measured = self._measurer.measure(blank.variant, spent)
        if isinstance(built, Extension):
            others = {key: self._measurer.fertility(file) for key, file in built.others.items()}
            measured = replace(measured, figures={**measured.figures, **others})
        filled = replace(blank, derived=built.derived, measured=measured)
        return filled, self._learned()

    def _learned(self) -> Learned | None:
        will_search = self._config.sweep.vocab_sizes == "auto" and self._family.has_sizes
        return Learned(self._trainer.smallest, self._trainer.learned) if will_search else None

    @cached_property
    def _trainer(self) -> Trainer | ExtensionTrainer:
        family, config, corpus = self._family, self._config, self._layout.corpus
        lines = corpus.training_lines(family.balance)
        if config.extend.base:
            return ExtensionTrainer(config, corpus, lines)
        return Trainer(family, config, corpus.inventory, lines, self._learned_before)


def limited(
    fill: Callable[[VariantResult], Filled], config: Config
) -> Worker[VariantResult, Filled]:
    """A worker process that calls `fill` under the config's time and memory limits."""
    limits = config.training
    return Worker(fill, seconds=limits.time_limit_s, megabytes=limits.memory_limit_mb)


def record_each(
    blanks: Iterable[VariantResult], worker: Worker[VariantResult, Filled], layout: Layout
) -> Variants:
    """Have the worker process train or fetch each variant and measure it, and save the results.

    Each of `blanks` names a variant and has no measurements yet. The finished result, or the reason
    for a failure, is written to the variant's metrics.json.
    """
    results: list[VariantResult] = []
    learned = None
    for blank in blanks:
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
