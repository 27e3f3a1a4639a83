"""Download a tokenizer's files from the Hugging Face hub, all from the same commit."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path, PurePosixPath

from toksweep.errors import InputError, excerpt
from toksweep.store.choice import TOKENIZER

HOW_TO_CONVERT = (
    "Make one with transformers: AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER)."
)
# A revision may hold slashes, as refs/pr/1 does, so it comes last.
_NAME = re.compile(r"(?P<repo>[^/@]*(?:/[^/@]+)?)(?P<folder>[^@]*)(?:@(?P<revision>.+))?", re.S)


def download(name: str, beside: Sequence[str] = (), needed: Container[str] = ()) -> Path:
    """Download the tokenizer.json of `org/repo[/subfolder][@revision]`, and return its path.

    The files named in `beside` are downloaded too, and a name may be a pattern such as
    `folder/*.suffix`. A file is skipped if the hub says that it does not exist. With HF_HUB_OFFLINE
    set, a file that is not in the cache is also skipped, unless it is listed in `needed`.
    """
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants

    model = _Model(name)
    patterns = [each for each in beside if "*" in each]
    names = [each for each in beside if each not in patterns]
    wanted = TOKENIZER
    try:
        file = model.tokenizer()
        # Files that match a pattern are downloaded before the named files. So if the cache knows
        # every named file, an earlier call finished and the folders need no listing.
        if not (constants.HF_HUB_OFFLINE or all(map(model.in_cache, names))):
            for wanted in patterns:
                with _unless_absent():
                    names[:0] = model.matching(wanted)
        for wanted in names:
            if not model.in_cache(wanted) and (wanted in needed or not constants.HF_HUB_OFFLINE):
                with _unless_absent():
                    model.file(wanted)
    except Exception as error:  # The hub's client raises many kinds.
        raise InputError(f"{name}: {_why_not_fetched(wanted, error)}") from None
    return file


def downloaded(name: str) -> Path | None:
    """The path of this model's tokenizer.json in the hub's cache, or None. Uses no network."""
    with suppress(ValueError):  # ValueError means that this is not a valid model name.
        if isinstance(found := _Model(name).in_cache(TOKENIZER), str):
            return Path(found)
    return None


class _Model:
    def __init__(self, name: str) -> None:
        parts = _NAME.match(name)
        assert parts  # Every part of the pattern is optional.
        self._repo, self._folder = parts["repo"], PurePosixPath(parts["folder"].strip("/"))
        self._revision = self._commit = parts["revision"]

    def tokenizer(self) -> Path:
        """Download tokenizer.json, and pin later downloads to the commit that it came from."""
        file = self.file(TOKENIZER)
        self._commit = file.parents[len(self._folder.parts)].name
        return file

    def file(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self._repo, str(self._folder / name), revision=self._commit))

    def in_cache(self, name: str) -> object:
        """Look up a file in the cache: its path, a sentinel if known not to exist, or None."""
        from huggingface_hub import try_to_load_from_cache

        return try_to_load_from_cache(self._repo, str(self._folder / name), revision=self._commit)

    def matching(self, pattern: str) -> list[str]:
        from huggingface_hub import HfApi

        folder = str((self._folder / pattern).parent)
        listed = HfApi().list_repo_tree(self._repo, folder, revision=self._revision)
        paths = (PurePosixPath(entry.path).relative_to(self._folder) for entry in listed)
        return [str(path) for path in paths if path.match(pattern)]


@contextmanager
def _unless_absent() -> Iterator[None]:
    """Ignore the error of a file that does not exist (HTTP 404), and raise all others.

    The exception's type is no guide: the hub's client also reports a refusal or an outage as a
    missing file.
    """
    try:
        yield
    except Exception as error:
        response = getattr(error.__cause__ or error, "response", None)
        if getattr(response, "status_code", None) != HTTPStatus.NOT_FOUND:
            raise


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
