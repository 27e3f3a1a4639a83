"""Measure a variant of a sweep, from the file that was saved for it."""

import io
import time
from typing import Any

import numpy as np

from toksweep.config.baselines import BASELINE
from toksweep.config.schema import Config
from toksweep.measure.encoders import Encoder, load_encoder
from toksweep.measure.held_out import Measurement, measure, preprocessed
from toksweep.store.files import write_bytes, write_record
from toksweep.store.layout import Layout

Record = dict[str, Any]


def measure_split(
    encoder: Encoder, config: Config, layout: Layout, split: str, *, raw: bool = True
) -> Measurement:
    """Our own files get raw lines; others lack the preprocessing, so they get its result."""
    lines = [layout.corpus.lines(name) for name in ("train", split)]
    if not raw:
        lines = [preprocessed(pairs, config.language) for pairs in lines]
    return measure(encoder, config.language, layout.corpus.inventory, *lines)


def measure_variant(name: str, config: Config, layout: Layout, spent: Record) -> Record:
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
