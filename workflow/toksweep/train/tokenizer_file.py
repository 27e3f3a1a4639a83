"""Assemble a tokenizer.json from stock components."""

import json
from collections.abc import Sequence

from toksweep.train.algorithms import Vocabulary
from toksweep.train.strategies.base import Strategy
from toksweep.units.roles import roles

BYTE_ENTRIES = [f"<0x{byte:02X}>" for byte in range(256)]


def fixed_entries(strategy: Strategy) -> list[str]:
    """The entries before the strategy's own. Bytes are ordinary: special ones vanish on decode."""
    with_bytes = strategy.config.byte_fallback and not strategy.spells_all_bytes
    return [*strategy.language.special_tokens, *(BYTE_ENTRIES if with_bytes else ())]


def tokenizer_json(strategy: Strategy, required: Sequence[str], vocabulary: Vocabulary) -> str:
    special_tokens = strategy.language.special_tokens
    fixed, unknown = fixed_entries(strategy), roles(special_tokens)["unk"]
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
        "model": vocabulary.model(fixed, required, unknown, BYTE_ENTRIES[0] in fixed),
    }
    return json.dumps(file, ensure_ascii=False, indent=1) + "\n"
