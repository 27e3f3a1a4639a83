"""Rewrite a model's vocabulary-sized tensors, one weights file at a time.

The model is never instantiated. So every other tensor is kept in its own precision, including
tensors that a model's class would drop, such as BERT's pooler.
"""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from toksweep.errors import InputError, SweepError, excerpt
from toksweep.store.files import write_text
from toksweep.training.extension.auto_tokenizer import MODEL_CONFIG

Rows = Sequence[Sequence[int]]  # for each new row, the old rows to average
Rewrite = Callable[[str, torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Size:
    parameters: int = 0
    bytes: int = 0

    def plus(self, tensors: dict[str, torch.Tensor]) -> "Size":
        return Size(
            self.parameters + sum(tensor.numel() for tensor in tensors.values()),
            self.bytes + sum(tensor.nbytes for tensor in tensors.values()),
        )


def with_rows(table: torch.Tensor, axis: int, rows: Rows) -> torch.Tensor:
    """A new tensor in which row n along `axis` is the mean of the old rows listed in `rows[n]`."""
    old = table.movedim(axis, 0)
    new = old[[ids[0] for ids in rows]]
    for row, ids in enumerate(rows):
        if len(ids) > 1 and old.is_floating_point():
            # Average in float64, so that the result is rounded only once.
            new[row] = old[list(ids)].double().mean(0)
    return new.movedim(0, axis).contiguous()


def write_weights(files: Sequence[Path], rewrite: Rewrite, draft: Path) -> tuple[Size, Size]:
    """Apply `rewrite` to every tensor, and save each of the `files` as a safetensors file.

    Returns the size of the weights before and after.
    """
    before = after = Size()
    places: dict[str, str] = {}
    for number, file in enumerate(files, 1):
        shard = f"-{number:05}-of-{len(files):05}" if len(files) > 1 else ""
        target = draft / f"model{shard}.safetensors"
        old = _tensors_in(file)
        new = {name: rewrite(name, tensor) for name, tensor in old.items()}
        try:
            save_file(new, target, metadata={"format": "pt"})
        except SafetensorError as error:
            raise SweepError(
                f"the weights could not be written ({error}). Check that the disk has room."
            ) from None
        # Safetensors creates files that only their owner can read, so copy the usual permissions.
        shutil.copymode(draft / MODEL_CONFIG, target)
        before, after = before.plus(old), after.plus(new)
        places |= dict.fromkeys(new, target.name)
    if len(files) > 1:
        index = {"metadata": {"total_size": after.bytes}, "weight_map": places}
        write_text(draft / "model.safetensors.index.json", json.dumps(index, indent=2) + "\n")
    return before, after


def _tensors_in(file: Path) -> dict[str, torch.Tensor]:
    try:
        if file.suffix == ".safetensors":
            return load_file(file)
        # `weights_only` keeps a pickle from running code. The tensors are cloned because tied
        # weights share memory, which safetensors does not allow.
        tensors = torch.load(file, map_location="cpu", weights_only=True)
        return {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
    except Exception as error:  # Both libraries raise many kinds.
        raise InputError(
            f"{file} holds no weights that load ({excerpt(str(error), 120)}). Download it again."
        ) from None
