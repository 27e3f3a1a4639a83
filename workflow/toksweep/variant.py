"""One row of the leaderboard: train or fetch a tokenizer, save it, reload it and measure it."""

import io
import shutil
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from toksweep.baselines import BASELINE, baseline_sources, fetch
from toksweep.build import DoesNotFitError, Variant, build
from toksweep.config.schema import Config
from toksweep.errors import SweepError
from toksweep.execution.isolation import CrashError, isolated, peak_memory_mb
from toksweep.files import write_bytes, write_record, write_text
from toksweep.layout import Layout, VariantFiles
from toksweep.metrics.encoders import Encoder, load_encoder
from toksweep.metrics.measure import Measurement, measure, preprocessed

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
        return _measured(name, config, layout, spent)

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
        return {"library": library, **_measured(name, config, layout, {})}

    return _record(files, {"strategy": BASELINE}, work, config)


def measure_split(
    encoder: Encoder, config: Config, layout: Layout, split: str, *, raw: bool = True
) -> Measurement:
    """Our own files get raw lines; others lack the preprocessing, so they get its result."""
    lines = [layout.corpus.lines(name) for name in ("train", split)]
    if not raw:
        lines = [preprocessed(pairs, config.language) for pairs in lines]
    return measure(encoder, config.language, layout.corpus.inventory, *lines)


def _measured(name: str, config: Config, layout: Layout, spent: Record) -> Record:
    files, started = layout.variant(name), time.perf_counter()
    encoder = load_encoder(files.tokenizer)
    result = measure_split(encoder, config, layout, "validation", raw=not name.startswith(BASELINE))
    np.save(groups := io.BytesIO(), result.groups)
    write_bytes(files.groups, groups.getvalue())
    measuring = {
        "measure_seconds": time.perf_counter() - started,
        "encode_cpu_seconds": encoder.cpu_seconds,
    }
    write_record(files.resources, spent | measuring)
    return {
        "vocab_size": len(encoder.entries),
        **result.metrics,
        "lost_bits_per_unit": result.lost_bits_per_unit,
        "most_cut": result.most_cut,
    }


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
