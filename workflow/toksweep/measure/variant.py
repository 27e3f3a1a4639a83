"""Measure the variants of a sweep, from the files that were saved for them."""

import io
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from toksweep.config.baselines import BASELINE
from toksweep.config.convert import plain
from toksweep.config.schema import Config
from toksweep.measure.encoders import Encoder, load_encoder
from toksweep.measure.held_out import Measurement, measure, preprocessed
from toksweep.store.files import write_bytes
from toksweep.store.layout import Layout
from toksweep.store.variant import Measured, Resources, write_resources


@dataclass
class Measurer:
    """Make one for a whole family, so that its sizes share the work that they have in common."""

    config: Config
    layout: Layout

    def measure(self, name: str, spent: Resources | None = None) -> Measured:
        """Also writes groups.npy, and resources.json with what was `spent` on training."""
        files, started = self.layout.variant(name), time.perf_counter()
        encoder = load_encoder(files.tokenizer)
        raw = not name.startswith(BASELINE)
        result = measure_split(encoder, self.config, self.layout, "validation", raw=raw)
        np.save(buckets := io.BytesIO(), result.buckets)
        write_bytes(files.groups, buckets.getvalue())
        resources = replace(
            spent or Resources(),
            measure_seconds=time.perf_counter() - started,
            encode_cpu_seconds=encoder.cpu_seconds,
        )
        write_resources(files.resources, resources)
        return Measured(
            len(encoder.entries), result.metrics, result.lost_bits_per_unit, result.most_cut
        )


def measure_test(name: str, config: Config, layout: Layout) -> dict[str, float]:
    """A variant's figures on the test split, which plays no part in the choice."""
    encoder = load_encoder(layout.variant(name).tokenizer)
    return measure_split(encoder, config, layout, "test").metrics


def measure_split(
    encoder: Encoder, config: Config, layout: Layout, split: str, *, raw: bool = True
) -> Measurement:
    """Our own files get raw lines; others lack the preprocessing, so they get its result."""
    lines = [layout.corpus.lines(name) for name in ("train", split)]
    if not raw:
        lines = [preprocessed(pairs, config.language) for pairs in lines]
    return measure(encoder, config.language, layout.corpus.inventory, *lines)


def measure_variant(
    name: str, config: Config, layout: Layout, spent: dict[str, Any]
) -> dict[str, Any]:
    record = plain(Measurer(config, layout).measure(name, Resources(**spent)))
    return {"vocab_size": record["vocab_size"], **record.pop("figures"), **record}
