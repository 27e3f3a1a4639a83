"""Assemble a tokenizer.json from stock components."""

import json
from collections.abc import Sequence
from typing import Any

from toksweep.train.strategies.base import Strategy
from toksweep.train.vocabulary import Merges, Vocabulary
from toksweep.units.roles import roles

BYTE_ENTRIES = [f"<0x{byte:02X}>" for byte in range(256)]


def fixed_entries(strategy: Strategy, byte_fallback: bool) -> list[str]:
    """The entries before the strategy's own. Bytes are ordinary: special ones vanish on decode."""
    with_bytes = byte_fallback and not strategy.spells_all_bytes
    return [*strategy.language.special_tokens, *(BYTE_ENTRIES if with_bytes else ())]


def tokenizer_json(
    strategy: Strategy, fixed: Sequence[str], required: Sequence[str], vocabulary: Vocabulary
) -> str:
    special_tokens = strategy.language.special_tokens
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    file = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": n, "content": token, **flags, "special": True}
            for n, token in enumerate(special_tokens)
        ],
        "normalizer": {"type": "Sequence", "normalizers": strategy.notation.normalizer},
        "pre_tokenizer": strategy.pre_tokenizer,
        "post_processor": None,
        "decoder": {"type": "Sequence", "decoders": strategy.notation.decoder},
        "model": _model(fixed, required, vocabulary, roles(special_tokens)["unk"]),
    }
    return json.dumps(file, ensure_ascii=False, indent=1) + "\n"


def _model(
    fixed: Sequence[str], required: Sequence[str], vocabulary: Vocabulary, unknown: str
) -> dict[str, Any]:
    byte_fallback = BYTE_ENTRIES[0] in fixed
    entries = list(dict.fromkeys([*fixed, *required, *vocabulary.pieces]))
    if isinstance(vocabulary, Merges):
        return {
            "type": "BPE",
            "dropout": None,
            "unk_token": unknown,
            "continuing_subword_prefix": None,
            "end_of_word_suffix": None,
            "fuse_unk": True,
            "byte_fallback": byte_fallback,
            "vocab": {entry: n for n, entry in enumerate(entries)},
            # Versions before 0.20 cannot read merges as pairs. No entry holds a space.
            "merges": [f"{left} {right}" for left, right in vocabulary.pairs],
        }
    return {
        "type": "Unigram",
        "unk_id": entries.index(unknown),
        "vocab": [[entry, vocabulary.of.get(entry, 0.0)] for entry in entries],
        "byte_fallback": byte_fallback,
    }
