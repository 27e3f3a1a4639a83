"""Train a chosen variant again on all lines, held-out ones included."""

from pathlib import Path

from toksweep.config.schema import Config
from toksweep.corpus.sampling import Sampler, extents
from toksweep.errors import SweepError
from toksweep.export.contents import write_contents
from toksweep.processes import CrashError, isolated
from toksweep.store.choice import Refit, write_choice
from toksweep.store.corpus import SPLITS, Inventory
from toksweep.store.files import file_digest
from toksweep.store.layout import Layout
from toksweep.training.extension.family import ExtensionTrainer
from toksweep.training.family import DoesNotFitError, Trainer
from toksweep.training.names import Variant, only
from toksweep.units import unit_counts


def write_refit(name: str, config: Config, layout: Layout, draft: Path) -> None:
    """Train the variant on all splits, and write its export to the temporary folder `draft`."""
    try:
        saved, note = isolated(lambda: _train(Variant.named(name), config, layout))
    except CrashError as error:
        raise SweepError(f"the refit of {name} failed: {error}") from None
    winner = file_digest(layout.variant(name).tokenizer)
    contents = write_contents(saved, config, layout.corpus, draft)
    write_choice(draft, Refit(variant=name, refit_of=winner, why=note, **vars(contents)))


def _train(variant: Variant, config: Config, layout: Layout) -> tuple[str, str]:
    """Train on all splits. Returns the tokenizer.json text, and a note about it for the user."""
    corpus, balance = layout.corpus, variant.family.balance
    stored = [line for split in SPLITS for line in corpus.lines(split)]
    counts = unit_counts(line.marked for line in stored)
    inventory = Inventory.of(counts, corpus.inventory.known, config.units.min_count)
    sampler = Sampler(stored, extents(stored), corpus.summary.mixes.get("train", {}), config.seed)
    megabytes = config.training.sample_mb
    drawn = sampler.sample(megabytes) if balance is None else sampler.balanced(balance, megabytes)
    lines = [line.marked for line in drawn or stored]
    note = "Trained on all three splits, so it has no held-out figures."
    if len(lines) < len(stored) or corpus.summary.sample:
        note += f" Its pieces come from a seeded sample of {len(lines):,} lines."
    size = variant.size
    trainer = (
        ExtensionTrainer(only(variant, config), corpus, lines)
        if config.extend.base
        else Trainer(variant.family, config, inventory, lines)
    )
    if variant.family.has_sizes and trainer.smallest > size:
        size = trainer.smallest
        note += f" It grew to {size:,} entries to hold every unit."
    try:
        return trainer.build(size).json, note
    except DoesNotFitError as error:
        raise SweepError(f"{variant.name} cannot be trained on all splits: {error}") from None
