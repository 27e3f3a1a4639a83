"""Download a tokenizer's files from the Hugging Face hub, all from the same commit."""

import os
import re
from collections.abc import Container, Sequence
from pathlib import Path, PurePosixPath

from toksweep.errors import InputError, excerpt
from toksweep.store.choice import TOKENIZER

HOW_TO_CONVERT = (
    "Make one with transformers: AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER)."
)
# A revision may hold slashes, as refs/pr/1 does, so it comes last.
_NAME = re.compile(r"(?P<repo>[^/@]*(?:/[^/@]+)?)(?P<folder>[^@]*)(?:@(?P<revision>.+))?", re.S)


def download(name: str, beside: Sequence[str] = (), needed: Container[str] = ()) -> Path:
    """The tokenizer.json of `org/repo[/subfolder][@revision]`, in the hub's cache.

    The files named in `beside` come with it, and `folder/*.suffix` stands for several. A file is
    left out only if the hub says that it does not exist. With HF_HUB_OFFLINE the cache is all
    there is, so a file that it lacks is left out too, unless the file is `needed`.
    """
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants

    parts = _NAME.match(name)
    assert parts  # Every part of the pattern is optional.
    model = _Model(parts["repo"], parts["folder"].strip("/"), parts["revision"])
    patterns = [each for each in beside if "*" in each]
    names = [each for each in beside if each not in patterns]
    wanted = TOKENIZER
    try:
        file = model.tokenizer()
        # Lists come first. A cache that knows every named file then also has the listed ones.
        for wanted in patterns:
            try:
                names[:0] = model.matching(wanted)
            except Exception as error:
                is_cached = constants.HF_HUB_OFFLINE or all(map(model.is_in_cache, names))
                if not (_does_not_exist(error) or is_cached):
                    raise
        for wanted in names:
            if model.is_in_cache(wanted) or (constants.HF_HUB_OFFLINE and wanted not in needed):
                continue
            try:
                model.file(wanted)
            except Exception as error:
                if not _does_not_exist(error):
                    raise
    except Exception as error:  # The hub's client raises many kinds.
        raise InputError(f"{name}: {_why_not_fetched(wanted, error)}") from None
    return file


class _Model:
    def __init__(self, repo: str, folder: str, revision: str | None) -> None:
        self._repo, self._folder, self._revision = repo, PurePosixPath(folder), revision
        self._commit = revision

    def tokenizer(self) -> Path:
        """Download tokenizer.json, and take all later files from its commit."""
        file = self.file(TOKENIZER)
        self._commit = file.parents[len(self._folder.parts)].name
        return file

    def file(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self._repo, str(self._folder / name), revision=self._commit))

    def is_in_cache(self, name: str) -> bool:
        """The cache also remembers which files a model lacks."""
        from huggingface_hub import try_to_load_from_cache

        path = str(self._folder / name)
        return try_to_load_from_cache(self._repo, path, revision=self._commit) is not None

    def matching(self, pattern: str) -> list[str]:
        from huggingface_hub import list_repo_tree

        folder = str((self._folder / pattern).parent)
        listed = list_repo_tree(self._repo, folder, revision=self._revision)
        paths = (PurePosixPath(entry.path).relative_to(self._folder) for entry in listed)
        return [str(path) for path in paths if path.match(pattern)]


def _does_not_exist(error: BaseException) -> bool:
    """The client reports a refusal or an outage as a missing file too, so go by the status."""
    response = getattr(error.__cause__ or error, "response", None)
    return getattr(response, "status_code", None) == 404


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
        case utils.RevisionNotFoundError():
            return "the model has no such branch, tag or commit. Check what follows the @."
        case utils.LocalEntryNotFoundError() if constants.HF_HUB_OFFLINE:
            return (
                f"no such file or folder, and the hub's cache has no {file} of such a model. "
                "HF_HUB_OFFLINE keeps it from the network: unset that, or give a path."
            )
        case utils.LocalEntryNotFoundError():
            pass
        case utils.EntryNotFoundError():
            return f"the model has no {file} on the hub. {HOW_TO_CONVERT}"
    cause = excerpt(str(error.__cause__ or error), 80)
    if file != TOKENIZER:
        return (
            f"the hub did not give {file} ({cause}), and the tokenizer may be incomplete without "
            "it. Check the network and your access to the model, and try again."
        )
    return (
        f"no such file or folder, and the hub did not give a {file} for it ({cause}). "
        "Check the name and the network."
    )
