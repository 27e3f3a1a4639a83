"""Find and read an existing tokenizer, given as a file, a folder, a hub name or an object."""

import copy
import os
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from toksweep.errors import InputError
from toksweep.runtimes.tiktoken_reading import SUFFIX, as_tokenizer_json, is_ranks_file
from toksweep.store.choice import SENTENCEPIECE, TIKTOKEN_RANKS, TIKTOKEN_SETTINGS, TOKENIZER
from toksweep.training.hub import HOW_TO_CONVERT, download

_TEKKEN = "tekken.json"


def baseline_file(path: Path) -> Path:
    """The tokenizer file that a path refers to. The path may be the file or its folder."""
    if path.name == TIKTOKEN_SETTINGS:
        path = path.with_name(TIKTOKEN_RANKS)
    # These files have many names, such as spiece.model, sentencepiece.bpe.model and qwen.tiktoken.
    models = sorted([*path.glob("*.model"), *path.glob(f"*{SUFFIX}")]) if path.is_dir() else []
    only_model = models if len(models) == 1 else []
    candidates = (path, path / TOKENIZER, path / SENTENCEPIECE, *only_model, path / _TEKKEN)
    if file := next(filter(Path.is_file, candidates), None):
        if file.match("tekken*.json"):
            raise InputError(
                f"{file} is Mistral's {_TEKKEN}, which toksweep cannot read. Name the model's "
                f"tokenizer.json. {HOW_TO_CONVERT}"
            )
        return file
    if models:
        names = ", ".join(model.name for model in models)
        raise InputError(f"{path}: several tokenizers are there ({names}). Name one of them.")
    if any(path.glob("vocab.*")):
        raise InputError(f"{path} has a vocabulary, but no tokenizer.json. {HOW_TO_CONVERT}")
    raise InputError(
        f"{path}: no tokenizer there. Name a tokenizer.json, a .model or a {SUFFIX} file."
    )


def files_read(path: Path) -> list[Path]:
    """The files that `fetch` reads for a local tokenizer: its file, and any tiktoken settings."""
    file = baseline_file(path)
    settings = file.with_name(TIKTOKEN_SETTINGS)
    return [file, settings] if settings.is_file() and is_ranks_file(file) else [file]


def fetch(source: Any) -> tuple[str, bytes]:
    """Read a tokenizer from a path, a hub name or a loaded tokenizer object.

    Returns a standard file name, which tells the format, and the content of that file.
    """
    if hasattr(source, "backend_tokenizer"):
        source = source.backend_tokenizer
        # transformers leaves the truncation and padding of its last call switched on.
        if source.truncation or source.padding:
            source = copy.deepcopy(source)
            source.no_truncation()
            source.no_padding()
    source = getattr(source, "sp_model", source)
    if hasattr(source, "to_str"):
        return TOKENIZER, source.to_str().encode()
    if hasattr(source, "serialized_model_proto"):
        return SENTENCEPIECE, source.serialized_model_proto()
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"a {type(source).__name__} is not a tokenizer. Pass a path, a hub name, or a "
            "tokenizer of tokenizers, transformers or sentencepiece."
        )
    file = locate(source)
    if not (content := file.read_bytes()):
        raise InputError(f"{file} is empty, and so no tokenizer. Copy it again.")
    if is_ranks_file(file):
        return TOKENIZER, as_tokenizer_json(file).encode()
    return SENTENCEPIECE if file.suffix == ".model" else TOKENIZER, content


def locate(
    source: str | os.PathLike[str], beside: Sequence[str] = (), needed: Container[str] = ()
) -> Path:
    """The path of a tokenizer's file, which is downloaded first if `source` is a hub name.

    `beside` and `needed` name other files to download with it; see `hub.download`.
    """
    if is_path(source):
        return baseline_file(Path(source).expanduser())
    return download(os.fspath(source), beside, needed)


def is_path(source: str | os.PathLike[str]) -> bool:
    """Whether the user means a file or a folder, and not a name on the hub."""
    path, name = Path(source).expanduser(), os.fspath(source)
    if isinstance(source, os.PathLike) or name.startswith(".") or path.is_absolute():
        return True
    # Treat `org/repo/subfolder` as a path, even a mistyped one, if a local folder `org` exists.
    is_below_a_folder = len(path.parts) > 2 and Path(path.parts[0]).is_dir()
    return is_below_a_folder or path.exists() or path.suffix in (".json", ".model", SUFFIX)
