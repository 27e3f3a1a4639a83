"""A small file that lists the runs in the local MLflow store, so that checking them is fast."""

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
    """Whether these MLflow runs, and the model registered for their winner, are known to exist.

    Asking MLflow would add seconds to every command. So this reads a small file of run ids that
    toksweep keeps beside a local database, and trusts it only if the database has not changed
    since. A wrong False is harmless, because logging again creates no duplicates.
    """
    return bool(run_ids) and set(run_ids) <= logged_runs(uri)


def logged_runs(uri: str) -> set[str]:
    """The run ids that toksweep noted in a file beside a local MLflow database.

    Returns an empty set if the database has changed since that file was written.
    """
    if (file := sqlite_file(uri)) and registry_uri(uri) == uri:
        with suppress(InputError, OSError, KeyError):
            receipt = read_record(beside(file, "receipt"))
            if receipt["store"] == _state(file):
                return set(receipt["runs"])
    return set()


def write_receipt(uri: str, run_ids: Collection[str]) -> None:
    """Record these run ids beside a local store, together with a digest of the store."""
    if (file := sqlite_file(uri)) and registry_uri(uri) == uri:
        with FileLock(beside(file, "lock")):
            write_record(beside(file, "receipt"), {"store": _state(file), "runs": sorted(run_ids)})


def _state(file: Path) -> str:
    return digest(str(file.resolve()), file_digest(file), (file.parent / ARTIFACTS).is_dir())
