"""Tokenizers that users already have: files, folders and hub names."""

import os
from pathlib import Path

from tokenizers import Tokenizer

from toksweep.errors import InputError


def baseline_file(path: Path) -> Path:
    """The tokenizer at a path, which may be its folder."""
    for file in (path, path / "tokenizer.json", path / "tokenizer.model"):
        if file.is_file():
            return file
    raise InputError(f"{path}: no tokenizer there. Name a tokenizer.json or a .model file.")


def fetch(source: str) -> tuple[str, bytes]:
    """The file name that tells a tokenizer's format, and its content."""
    path = Path(source)
    if path.is_absolute() or path.exists() or path.suffix in (".json", ".model"):
        file = baseline_file(path)
        return f"tokenizer{'.model' if file.suffix == '.model' else '.json'}", file.read_bytes()
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return "tokenizer.json", Tokenizer.from_pretrained(source).to_str().encode()
    except Exception as error:  # the hub's client raises many kinds
        raise InputError(
            f"could not fetch tokenizer.json of {source} from the hub ({type(error).__name__}). "
            "Check the name and the network, or give a path."
        ) from None
