"""Assemble a tokenizer.json from the standard components of the `tokenizers` library."""

from pydantic_core import to_json

from toksweep.training.algorithms import Vocabulary
from toksweep.training.strategies.base import Strategy
from toksweep.training.strategies.notation import split_runs
from toksweep.units.components import Component, in_turn
from toksweep.units.roles import roles


def tokenizer_json(strategy: Strategy, vocabulary: Vocabulary) -> str:
    """The text of the tokenizer.json for this strategy and vocabulary."""
    special_tokens = strategy.syntax.special_tokens
    unknown = roles(special_tokens).get("unk")
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip"), False)
    flags["normalized"] = bool(strategy.notation.around_special_tokens)
    file = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": n, "content": token, **flags, "special": True}
            for n, token in enumerate(special_tokens)
        ],
        "normalizer": {"type": "Sequence", "normalizers": strategy.notation.normalizer},
        "pre_tokenizer": _pre_tokenizer(strategy, vocabulary.longest_word),
        "post_processor": None,
        "decoder": {"type": "Sequence", "decoders": strategy.notation.decoder},
        "model": vocabulary.model(
            strategy.fixed, strategy.required, unknown, strategy.byte_fallback
        ),
    }
    return to_json(file, indent=1).decode() + "\n"  # With an indent, json.dumps is much slower.


def _pre_tokenizer(strategy: Strategy, longest_word: int | None) -> Component | None:
    """The strategy's pre-tokenizer, and then a split of any word that is too long for the model."""
    if longest_word is None:
        return strategy.pre_tokenizer
    return in_turn(strategy.pre_tokenizer, split_runs(r"[\s\S]", longest_word))
