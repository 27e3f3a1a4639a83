"""A note beside the embedded store of the runs that are in it, which spares asking MLflow."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from toksweep.config.uri import registry_uri, sqlite_file
from toksweep.errors import InputError
from toksweep.store.files import digest, file_digest, read_record, write_record
from toksweep.store.layout import ARTIFACTS
from toksweep.tracking.database import beside


def is_logged(uri: str, run_ids: Collection[str]) -> bool:
    """Whether the runs and their champion are surely still there.

    Asking MLflow would add seconds to every command. So the answer is yes only for an embedded
    store that nobody else has changed since. No is safe: logging again adds nothing twice.
    """
    return bool(run_ids) and set(run_ids) <= logged_runs(uri)


def logged_runs(uri: str) -> set[str]:
    """The runs on the store's receipt, or none if the store has changed since it was written."""
    if (file := sqlite_file(uri)) and registry_uri(uri) == uri:
        with suppress(InputError, OSError, KeyError):
            receipt = read_record(beside(file, "receipt"))
            if receipt["store"] == _state(file):
                return set(receipt["runs"])
    return set()


def write_receipt(uri: str, run_ids: Collection[str]) -> None:
    if (file := sqlite_file(uri)) and registry_uri(uri) == uri:
        with FileLock(beside(file, "lock")):
            write_record(beside(file, "receipt"), {"store": _state(file), "runs": sorted(run_ids)})


def _state(file: Path) -> str:
    return digest(str(file.resolve()), file_digest(file), (file.parent / ARTIFACTS).is_dir())
