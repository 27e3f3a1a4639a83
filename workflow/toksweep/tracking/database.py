"""The embedded SQLite store, which survives a kill and can be shared by several sweeps."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock
from platformdirs import user_cache_path

from toksweep.config.uri import sqlite_file, sqlite_options, sqlite_uri
from toksweep.store.files import digest, file_digest, replacing
from toksweep.store.layout import ARTIFACTS

_PREFIX = "toksweep-"
_PLAIN_PATH = re.compile(r"[\w ./-]+")


def artifact_location(root: Path, experiment: str) -> str:
    return (root.resolve() / ARTIFACTS / f"{_PREFIX}{digest(experiment)}").as_uri()


def moved_from(location: str, store: Path) -> Path | None:
    """Where the store lay when one of our experiments got this artifact location, if not here."""
    root, is_ours, _ = location.rpartition(f"/{ARTIFACTS}/{_PREFIX}")
    if not is_ours or not root.startswith("file://"):
        return None
    folder = Path(unquote(root.removeprefix("file://"), errors="surrogateescape") or "/")
    return None if folder.resolve() == store.parent.resolve() else folder


def moved_to(location: str, store: Path) -> str:
    """Where the files at one of our artifact locations lie, now that the store is here."""
    within = location.rpartition(f"/{ARTIFACTS}/{_PREFIX}")[2]
    return f"{(store.parent.resolve() / ARTIFACTS).as_uri()}/{_PREFIX}{within}"


@contextmanager
def opened_store(uri: str) -> Iterator[str]:
    """A URI that MLflow can open. An embedded store is created if need be, and is locked."""
    if not (file := sqlite_file(uri)):
        yield uri
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(beside(file, "lock")):
        if not _exists(file):
            _create(file)
        with uri_of(file, sqlite_options(uri)) as usable:
            yield usable


@contextmanager
def uri_of(file: Path, options: str = "") -> Iterator[str]:
    """A URI that reaches the file through a new link.

    SQLAlchemy would read a `?` or `%` in the real path as syntax, and open another file. A new
    URI also keeps MLflow from reusing its connection to a file that has since been replaced.
    """
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "mlflow.db")
        link.symlink_to(file.absolute())
        yield sqlite_uri(link, options)


def beside(file: Path, suffix: str) -> Path:
    return file.with_name(f".{file.name}.{suffix}")


def _exists(file: Path) -> bool:
    """SQLite leaves an empty file wherever someone looks for a database that is not there."""
    return file.exists() and file.stat().st_size > 0


def _create(file: Path) -> None:
    """Make an empty store. It gets its name only when it is whole, so a kill cannot spoil it."""
    from mlflow import MlflowClient

    with replacing(file) as draft, uri_of(draft) as uri:
        # SQLite would play the journal of a killed writer into the new database.
        for leftover in (draft, Path(f"{draft}-journal"), Path(f"{file}-journal")):
            leftover.unlink(missing_ok=True)
        try:
            shutil.copyfile(_empty_tables(), draft)
        except OSError:  # With no cache to write in, MLflow makes the tables here.
            draft.unlink(missing_ok=True)
        # MLflow adds its "Default" experiment, with a place for artifacts in the working folder.
        # It pastes that path into SQL, so work in the nearest folder whose path cannot break it.
        with chdir(next(f for f in file.resolve().parents if _PLAIN_PATH.fullmatch(str(f)))):
            MlflowClient(uri).search_experiments()


def _empty_tables() -> Path:
    """A database to copy. MLflow's migrations take seconds, so they run once for each version."""
    from mlflow import __version__
    from mlflow.db import upgrade

    cache = user_cache_path("toksweep", ensure_exists=True)
    # The name ends in the file's digest, so that a damaged one is never used.
    for file in cache.glob(f"mlflow-{__version__}-*.db"):
        if file.stem.endswith(file_digest(file)):
            return file
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        with uri_of(draft := Path(folder, "draft")) as uri:
            upgrade.main([uri], standalone_mode=False)  # The command `mlflow db upgrade`.
        return draft.replace(cache / f"mlflow-{__version__}-{file_digest(draft)}.db")
