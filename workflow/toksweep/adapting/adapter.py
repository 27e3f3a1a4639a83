"""Write a copy of a pretrained model that works with a different tokenizer."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from toksweep.adapting.checkpoint import GENERATION_CONFIG, Checkpoint
from toksweep.adapting.positions import Positions
from toksweep.adapting.rows import Origins, origins_of
from toksweep.adapting.settings import Renumbering, write_settings
from toksweep.adapting.tables import Architecture
from toksweep.adapting.tokenizer_files import NewTokenizer, doubts_about, roles_in
from toksweep.adapting.weights import Size, with_rows, write_weights
from toksweep.errors import InputError
from toksweep.export.new_folder import new_folder
from toksweep.store.base_files import ROLES
from toksweep.store.choice import TOKENIZER_CONFIG
from toksweep.training.extension.auto_tokenizer import MODEL_CONFIG
from toksweep.wording import listed


@dataclass(frozen=True)
class Adapted:
    """How adapting changed a model: its embedding rows, the size of its weights, and warnings."""

    old_rows: int
    new_rows: int
    kept_rows: int
    before: Size
    after: Size
    warnings: list[str]


def adapt_model(model: object, tokenizer: object, folder: Path) -> Adapted:
    """Adapt the model to the tokenizer, and write both to `folder`, which must be new or empty."""
    with new_folder(folder) as draft, TemporaryDirectory(dir=draft.parent) as scratch:
        checkpoint = Checkpoint.of(model)
        architecture = Architecture(checkpoint.config, checkpoint.name)
        old, new = checkpoint.tokenizer(), NewTokenizer(tokenizer, Path(scratch))
        new.write(old, draft)
        new_roles = roles_in({name: draft / name for name in (TOKENIZER_CONFIG, ROLES)})
        origins = origins_of(new.encoder, new_roles, old, architecture.rows)

        renumbering = Renumbering(
            checkpoint.name, architecture.rows, len(origins.rows), origins.new_ids, origins.roles
        )
        config = renumbering.applied_to(checkpoint.config, architecture.with_defaults)
        positions = Positions(architecture, config)
        write_settings(draft / MODEL_CONFIG, positions.config)
        if generation := checkpoint.settings(GENERATION_CONFIG):
            write_settings(draft / GENERATION_CONFIG, renumbering.applied_to(generation))
        before, after = _write_weights(checkpoint, architecture, origins, positions, draft)
        for name, file in checkpoint.unchanged_files().items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, draft / name)
        warnings = [*_about_unset_ids(renumbering), *doubts_about(new, old, draft)]
    return Adapted(architecture.rows, len(origins.rows), origins.kept, before, after, warnings)


def _write_weights(
    checkpoint: Checkpoint,
    architecture: Architecture,
    origins: Origins,
    positions: Positions,
    draft: Path,
) -> tuple[Size, Size]:
    tables = []

    def rewrite(name: str, tensor: torch.Tensor) -> torch.Tensor:
        if (axis := architecture.axis_of_entries(name, tensor.shape)) is None:
            return positions.moved(name, tensor)
        tables.append(name)
        return with_rows(tensor, axis, origins.rows)

    sizes = write_weights(checkpoint.weights(), rewrite, draft)
    if not tables:
        raise InputError(
            f"{checkpoint.name} cannot be adapted: its weights have no embeddings for the "
            f"{architecture.rows:,} entries that its {MODEL_CONFIG} states. Correct vocab_size."
        )
    return sizes


def _about_unset_ids(renumbering: Renumbering) -> Iterator[str]:
    if renumbering.unset:
        yield (
            f"the tokenizer has no token for the model's {listed(sorted(renumbering.unset))}, so "
            "the adapted model has none. Give the tokenizer special tokens for those roles."
        )
