"""Tokenizers that users already have: files, folders, hub names and objects."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from toksweep.errors import InputError

_JSON, _MODEL = "tokenizer.json", "tokenizer.model"


def baseline_file(path: Path) -> Path:
    """The tokenizer at a path, which may be its folder."""
    # SentencePiece's file has many names, such as spiece.model and sentencepiece.bpe.model.
    models = sorted(path.glob("*.model")) if path.is_dir() else []
    for file in (path, path / _JSON, path / _MODEL, *models * (len(models) == 1)):
        if file.is_file():
            return file
    if models:
        names = ", ".join(model.name for model in models)
        raise InputError(f"{path}: several tokenizers are there ({names}). Name one of them.")
    raise InputError(f"{path}: no tokenizer there. Name a tokenizer.json or a .model file.")


def fetch(source: object) -> tuple[str, bytes]:
    """The file name that tells a tokenizer's format, and its content."""
    source = getattr(source, "backend_tokenizer", getattr(source, "sp_model", source))
    if hasattr(source, "to_str"):
        return _JSON, source.to_str().encode()
    if hasattr(source, "serialized_model_proto"):
        return _MODEL, source.serialized_model_proto()
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"a {type(source).__name__} is not a tokenizer. Pass a path, a hub name, or a "
            "tokenizer of tokenizers, transformers or sentencepiece."
        )
    file = locate(source)
    if not (content := file.read_bytes()):
        raise InputError(f"{file} is empty, and so no tokenizer. Copy it again.")
    return _MODEL if file.suffix == ".model" else _JSON, content


def locate(source: str | os.PathLike[str], beside: Sequence[str] = ()) -> Path:
    """A tokenizer's file. From the hub, the files named in `beside` come with it if they exist."""
    path, name = Path(source).expanduser(), os.fspath(source)
    is_path = isinstance(source, os.PathLike) or name.startswith(".") or path.is_absolute()
    if is_path or path.exists() or path.suffix in (".json", ".model"):
        return baseline_file(path)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import EntryNotFoundError

    try:
        file = Path(hf_hub_download(name, _JSON))
        for other in beside:
            with suppress(EntryNotFoundError):
                # The folder is named after the commit, and all files must be of that one.
                hf_hub_download(name, other, revision=file.parent.name)
    except Exception as error:  # The hub's client raises many kinds.
        raise InputError(
            f"could not fetch tokenizer.json of {name} from the hub ({type(error).__name__}). "
            "Check the name, the network and that the model has such a file, or give a path."
        ) from None
    return file
