"""Find the tensors of a model that have one row for each vocabulary entry (its *tables*).

transformers builds the model twice without weights, with two vocabulary sizes. The tensors whose
shapes differ are the embeddings, output heads and biases, whatever the architecture calls them.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import torch
import transformers

from toksweep.adapting.settings import Renumbering, Settings
from toksweep.errors import InputError, excerpt

# A tensor is identified by its shape and the last two parts of its name, because a checkpoint and
# the model's class may give the name different prefixes.
Key = tuple[str, tuple[int, ...]]


def key_of(name: str, shape: Sequence[int]) -> Key:
    return ".".join(name.split(".")[-2:]), tuple(shape)


class Architecture:
    """A model built without weights, to inspect its tensors. Custom model code is never run."""

    def __init__(self, settings: Settings, name: str) -> None:
        self.name = name
        self.model = self.built(settings)
        self.with_defaults: Settings = json.loads(self.model.config.to_json_string(use_diff=False))
        self.rows: int = getattr(self.model.config.get_text_config(), "vocab_size", None) or 0
        if not self.rows:
            raise self.refusal("its config.json has no vocab_size. Name a model that reads text.")
        same_ids = {n: n for n in range(self.rows)}
        one_more_row = Renumbering(name, self.rows, self.rows + 1, same_ids, {})
        larger = self.built(one_more_row.applied_to(settings, self.with_defaults)).state_dict()
        self._axes: dict[Key, int] = {}
        self._others: set[Key] = set()
        for tensor_name, tensor in self.model.state_dict().items():
            self._classify(tensor_name, tensor.shape, larger[tensor_name].shape)

    def built(self, settings: Settings) -> Any:
        """Build the model for this config on PyTorch's meta device, which allocates no weights."""
        model_type, (class_name, *_) = (
            settings.get("model_type"),
            settings.get("architectures") or [""],
        )
        named = getattr(transformers, class_name, None)
        if model_type not in transformers.CONFIG_MAPPING or ("auto_map" in settings and not named):
            raise self.refusal(
                f"transformers {transformers.__version__} has no architecture "
                f"{excerpt(class_name or model_type)}. Upgrade it, or choose another model."
            )
        with self._building(), torch.device("meta"):
            config = transformers.CONFIG_MAPPING[model_type].from_dict(deepcopy(settings))
            return named(config) if named else transformers.AutoModel.from_config(config)

    def axis_of_entries(self, name: str, shape: Sequence[int]) -> int | None:
        """The axis of this checkpoint tensor that runs over the vocabulary, or None."""
        if (key := key_of(name, shape)) in self._axes or key in self._others:
            return self._axes.get(key)
        # The class does not know this tensor: it has an older name, or belongs to an unused head.
        # Decide by its shape alone.
        if axes := [axis for (_, known), axis in self._axes.items() if known == tuple(shape)]:
            return axes[0]
        if self.rows in shape and not any(self.rows in known for _, known in self._others):
            return shape.index(self.rows)
        return None

    def refusal(self, reason: str) -> InputError:
        return InputError(f"{self.name} cannot be adapted: {reason}")

    def _classify(self, name: str, shape: Sequence[int], larger: Sequence[int]) -> None:
        match [axis for axis, length in enumerate(shape) if length != larger[axis]]:
            case []:
                self._others.add(key_of(name, shape))
            case [axis] if shape[axis] == self.rows:
                self._axes[key_of(name, shape)] = axis
            case _:
                raise self.refusal(
                    f"its tensor {name} does not have one row for each entry. Choose another model."
                )

    @contextmanager
    def _building(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each architecture checks its settings in its own way.
            raise self.refusal(
                f"transformers cannot build it ({excerpt(str(error), 160)}). Check its config.json."
            ) from None
