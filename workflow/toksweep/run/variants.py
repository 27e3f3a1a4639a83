"""One row of the leaderboard: train or fetch a tokenizer, save it, reload it and measure it."""

import shutil
from collections.abc import Callable
from typing import Any

from toksweep.config.baselines import BASELINE, baseline_sources
from toksweep.config.schema import Config
from toksweep.errors import SweepError
from toksweep.measure.baselines import fetch
from toksweep.measure.variant import measure_variant
from toksweep.store.files import write_bytes, write_record, write_text
from toksweep.store.layout import Layout, VariantFiles
from toksweep.train.family import DoesNotFitError, Variant, build
from toksweep.train.isolation import CrashError, isolated, peak_memory_mb

Record = dict[str, Any]


def run_variant(name: str, config: Config, layout: Layout) -> str:
    """Returns the status. A failure is a result like any other, so that the sweep goes on."""
    variant, files = Variant.named(name), layout.variant(name)

    def work() -> Record:
        corpus = layout.corpus
        try:
            built = build(variant, config, corpus.inventory, corpus.training_lines())
        except DoesNotFitError as error:
            return {"status": "skipped", "reason": str(error)}
        spent = {
            "train_seconds": built.train_seconds,
            "train_cpu_seconds": built.train_cpu_seconds,
            "peak_memory_mb": peak_memory_mb(),
        }
        write_text(files.tokenizer, built.json)
        return measure_variant(name, config, layout, spent)

    identity = {
        "strategy": variant.strategy,
        "algorithm": variant.algorithm,
        "library": variant.library,
        "requested_size": variant.size,
    }
    return _record(files, identity, work, config)


def run_baseline(name: str, config: Config, layout: Layout) -> str:
    files = layout.variant(name)

    def work() -> Record:
        file_name, content = fetch(baseline_sources(config)[name])
        write_bytes(files.folder / file_name, content)
        library = "sentencepiece" if files.tokenizer.suffix == ".model" else "tokenizers"
        return {"library": library, **measure_variant(name, config, layout, {})}

    return _record(files, {"strategy": BASELINE}, work, config)


def _record(
    files: VariantFiles, identity: Record, work: Callable[[], Record], config: Config
) -> str:
    shutil.rmtree(files.folder, ignore_errors=True)
    limits = config.training
    try:
        outcome = isolated(work, seconds=limits.time_limit_s, megabytes=limits.memory_limit_mb)
    except (CrashError, SweepError) as error:
        shutil.rmtree(files.folder, ignore_errors=True)
        outcome = {"status": "failed", "reason": str(error)}
    record = {"variant": files.folder.name, **identity, "status": "ok", "reason": "", **outcome}
    write_record(files.metrics, record)
    return str(record["status"])
