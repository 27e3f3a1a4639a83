"""Run a trainer of the `tokenizers` library."""

import json
from typing import Any

from tokenizers import Tokenizer, pre_tokenizers

from toksweep.training.view import View
from toksweep.units.components import Component


def fit(model: Any, trainer: Any, view: View) -> Component:
    """Train the model on the view's text, and return the `model` section of its tokenizer.json."""
    tokenizer = Tokenizer(model)
    if view.word_marker:
        tokenizer.pre_tokenizer = pre_tokenizers.Split(view.word_marker, "merged_with_next")
    tokenizer.train_from_iterator(view.chunks.elements(), trainer)
    trained: Component = json.loads(tokenizer.to_str())["model"]
    return trained
