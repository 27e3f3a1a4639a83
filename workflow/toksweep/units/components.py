"""Stock `tokenizers` components, as the JSON that a tokenizer.json holds."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from tokenizers import Tokenizer

Component = dict[str, Any]

# This always matches in Oniguruma, the engine of tokenizers 0.x, and is a syntax error in
# tokenizers 1.0. With it, 1.0 refuses a file for which it would silently give other ids.
ONLY_IN_ONIGURUMA = r"(?:\y|\Y)"


def replace_text(old: str, new: str) -> Component:
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


def replace_regex(pattern: str, new: str) -> Component:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": new}


def split_at(text: str, behavior: str) -> Component:
    return {"type": "Split", "pattern": {"String": text}, "behavior": behavior, "invert": False}


def literal(text: str) -> str:
    """A pattern for exactly this text, in every version's regex engine."""
    return "".join(f"\\{c}" if c in r"\.+*?()|[]{}^$" else c for c in text)


def normalizer(steps: Sequence[Component]) -> Callable[[str], str]:
    """Run the steps in the engine that a saved file will use, so the two cannot disagree."""
    shell = {
        "normalizer": {"type": "Sequence", "normalizers": list(steps)},
        "model": {"type": "BPE", "vocab": {}, "merges": []},
    }
    normalize: Callable[[str], str] = Tokenizer.from_str(json.dumps(shell)).normalizer.normalize_str
    return normalize
