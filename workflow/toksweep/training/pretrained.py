"""Tokenizers that users already have: files, folders, hub names and objects."""

import copy
import os
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from toksweep.errors import InputError, excerpt
from toksweep.store.choice import SENTENCEPIECE, TOKENIZER

HOW_TO_CONVERT = (
    "Make one with transformers: AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER)."
)


def baseline_file(path: Path) -> Path:
    """The tokenizer at a path, which may be its folder."""
    # SentencePiece's file has many names, such as spiece.model and sentencepiece.bpe.model.
    models = sorted(path.glob("*.model")) if path.is_dir() else []
    for file in (path, path / TOKENIZER, path / SENTENCEPIECE, *models * (len(models) == 1)):
        if file.is_file():
            return file
    if models:
        names = ", ".join(model.name for model in models)
        raise InputError(f"{path}: several tokenizers are there ({names}). Name one of them.")
    if any(path.glob("vocab.*")):
        raise InputError(f"{path} has a vocabulary, but no tokenizer.json. {HOW_TO_CONVERT}")
    raise InputError(f"{path}: no tokenizer there. Name a tokenizer.json or a .model file.")


def fetch(source: Any) -> tuple[str, bytes]:
    """The file name that tells a tokenizer's format, and its content."""
    if hasattr(source, "backend_tokenizer"):
        source = source.backend_tokenizer
        # transformers sets these anew for each call, and leaves those of the last call on.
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
    return SENTENCEPIECE if file.suffix == ".model" else TOKENIZER, content


def locate(
    source: str | os.PathLike[str], beside: Sequence[str] = (), needed: Container[str] = ()
) -> Path:
    """A tokenizer's file. From the hub, the files named in `beside` come with it if they exist.

    With no network, one that is not in the cache counts as absent, unless it is `needed`.
    """
    path, name = Path(source).expanduser(), os.fspath(source)
    is_path = isinstance(source, os.PathLike) or name.startswith(".") or path.is_absolute()
    if is_path or path.exists() or path.suffix in (".json", ".model") or name.count("/") > 1:
        return baseline_file(path)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache, utils

    wanted = TOKENIZER
    try:
        file = Path(hf_hub_download(name, wanted))
        commit = file.parent.name  # All files must be of the same one.
        for wanted in beside:
            try:
                hf_hub_download(name, wanted, revision=commit)
            except utils.LocalEntryNotFoundError:
                # The cache also remembers which files a model lacks.
                if wanted in needed and not try_to_load_from_cache(name, wanted, revision=commit):
                    raise
            except utils.EntryNotFoundError:
                pass
    except Exception as error:  # The hub's client raises many kinds.
        raise InputError(f"{name}: {_why_not_fetched(wanted, error)}") from None
    return file


def _why_not_fetched(file: str, error: Exception) -> str:
    from huggingface_hub import constants, utils

    match error:
        case utils.GatedRepoError():
            return "the model is gated. Accept its terms on the hub, and log in or set HF_TOKEN."
        case utils.RepositoryNotFoundError() | utils.HFValidationError():
            return (
                "no such file or folder, and no such model on the hub. Check the name; for a "
                "private model, set HF_TOKEN."
            )
        case utils.LocalEntryNotFoundError() if constants.HF_HUB_OFFLINE:
            return (
                f"no such file or folder, and the hub's cache has no {file} of such a model. "
                "HF_HUB_OFFLINE keeps it from the network: unset that, or give a path."
            )
        case utils.LocalEntryNotFoundError():
            pass
        case utils.EntryNotFoundError():
            return f"the model has no {file} on the hub. {HOW_TO_CONVERT}"
    return (
        f"no such file or folder, and the hub did not give a {file} for it "
        f"({excerpt(str(error.__cause__ or error), 80)}). Check the name and the network."
    )
