"""Shift the position embeddings of a model that counts positions from its padding token's id.

RoBERTa's first position is the row after `pad_token_id`. If the new tokenizer gives padding another
id, the rows must shift by the same amount, or every position would use the wrong row.
"""

from typing import Any

import torch

from toksweep.adapting.settings import Settings
from toksweep.adapting.tables import Architecture, Key, key_of

_PADDING, _LENGTH = "pad_token_id", "max_position_embeddings"


class Positions:
    """Shifts a model's position embeddings if they depend on a padding id that has changed."""

    def __init__(self, architecture: Architecture, config: Settings) -> None:
        """Work out how many rows the position embeddings must shift, if the padding id changed.

        `config` is the model's config with the new token ids. It is stored as `self.config`, with
        the shift added to `max_position_embeddings`.
        """
        self.config, self._shift = config, 0
        self._tables: set[Key] = set()
        old, new = architecture.with_defaults, architecture.with_defaults | config
        modules = _counting_from_padding(architecture.model)
        if not modules or new.get(_PADDING) == old.get(_PADDING):
            return
        # Only a learned table whose offset comes from the config can be shifted. A model that
        # computes its positions, or has the padding id built in, is refused below.
        if new[_PADDING] is not None and _LENGTH in old:
            self._shift = new[_PADDING] - old[_PADDING]
            self.config = config | {_LENGTH: old[_LENGTH] + self._shift}
            rebuilt = _counting_from_padding(architecture.built(self.config))
            self._tables = {
                key_of(f"{name}.weight", module.weight.shape)
                for name, module in modules.items()
                if isinstance(module, torch.nn.Embedding)
                and rebuilt[name].padding_idx == new[_PADDING]
            }
        if not self._tables:
            raise architecture.refusal(
                f"it counts positions from the id of its padding token, {old[_PADDING]}. "
                "Give the tokenizer a padding token with that id."
            )

    def moved(self, name: str, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor with its rows shifted if it is a position table, and otherwise unchanged."""
        if key_of(name, tensor.shape) not in self._tables:
            return tensor
        return tensor[[max(row, 0) for row in range(-self._shift, len(tensor))]]


def _counting_from_padding(model: Any) -> dict[str, Any]:
    return {
        name: module
        for name, module in model.named_modules()
        if "position" in name.rpartition(".")[2]
        and getattr(module, "padding_idx", None) is not None
    }
