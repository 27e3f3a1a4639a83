"""Train a chosen variant again on all lines, held-out ones included."""

import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

from toksweep.config.schema import Config
from toksweep.errors import SweepError
from toksweep.export.folder import clear_export, export_tokenizer
from toksweep.store.choice import CHOICE
from toksweep.store.corpus import SPLITS
from toksweep.store.files import file_digest, write_record
from toksweep.store.inventory import Inventory
from toksweep.store.layout import Layout
from toksweep.train.family import DoesNotFitError, Variant, build
from toksweep.train.isolation import CrashError, isolated
from toksweep.units import units_of


def refit(name: str, config: Config, layout: Layout, folder: Path) -> str:
    """Returns the note that is stored with it."""
    try:
        saved, note = isolated(lambda: _train(Variant.named(name), config, layout))
    except CrashError as error:
        raise SweepError(f"the refit of {name} failed: {error}") from None
    clear_export(folder)
    record = {
        "variant": name,
        "refit_of": file_digest(layout.variant(name).tokenizer),
        "held_out_figures": False,
        "why": note,
    }
    write_record(folder / CHOICE, record | export_tokenizer(saved, config.language, layout, folder))
    return note


def _train(variant: Variant, config: Config, layout: Layout) -> tuple[str, str]:
    corpus, rng = layout.corpus, random.Random(config.seed)
    share = config.training.sample_mb * 1e6 / sum(corpus.raw_file(s).stat().st_size for s in SPLITS)
    counts: Counter[str] = Counter()
    lines = []
    for split in SPLITS:
        for _, marked in corpus.lines(split):
            counts.update(units_of(marked))
            if rng.random() < share:
                lines.append(marked)
    inventory = Inventory.of(counts, corpus.inventory.known, config.units.min_count)
    note = "Trained on all three splits, so it has no held-out figures."
    if share < 1:
        note += f" Its pieces come from a seeded sample of {len(lines):,} lines."
    try:
        return build(variant, config, inventory, lines).json, note
    except DoesNotFitError as error:
        note += f" It grew to {error.smallest:,} entries to hold every unit."
        return build(replace(variant, size=error.smallest), config, inventory, lines).json, note
