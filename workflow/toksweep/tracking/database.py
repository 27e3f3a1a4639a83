"""The embedded SQLite store, which survives a kill and can be shared by several sweeps."""

import errno
import os
import shutil
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from filelock import FileLock
from platformdirs import user_cache_path

from toksweep.config.uri import sqlite_file, sqlite_options, sqlite_uri
from toksweep.store.files import digest, file_digest, replacing
from toksweep.store.layout import ARTIFACTS

if TYPE_CHECKING:
    from sqlalchemy import Engine

_PREFIX = "toksweep-"
_NO_WAITING = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"


def prepare_mlflow(uri: str) -> None:
    """Do what is slow about opening a store, ahead of the logging.

    A failure must not stop the training. The logging tries again, and reports it then.
    """
    try:
        import_mlflow(uri)
        if is_new(uri):
            _empty_tables()
    except Exception:
        traceback.print_exc()


def import_mlflow(uri: str) -> None:
    """MLflow would import its SQL store only on first use, and that takes nearly as long again."""
    import_module("mlflow.store.tracking.sqlalchemy_store" if sqlite_file(uri) else "mlflow")


def artifact_location(root: Path, experiment: str) -> str:
    return (root.resolve() / ARTIFACTS / f"{_PREFIX}{digest(experiment)}").as_uri()


def moved_from(location: str, store: Path) -> Path | None:
    """Where the store lay when one of our experiments got this artifact location, if not here."""
    root, is_ours, _ = location.rpartition(f"/{ARTIFACTS}/{_PREFIX}")
    if not is_ours or not root.startswith("file://"):
        return None
    folder = Path(unquote(root.removeprefix("file://"), errors="surrogateescape") or "/")
    return None if folder.resolve() == store.parent.resolve() else folder


@contextmanager
def opened_store(uri: str) -> Iterator[str]:
    """A URI that MLflow can open. An embedded store is created if need be, and is locked."""
    if not (file := sqlite_file(uri)):
        yield uri
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(beside(file, "lock")):
        opened = uri_of if _exists(file) else _drafted
        with opened(file, sqlite_options(uri)) as usable:
            yield usable


def is_new(uri: str) -> bool:
    """Whether this is an embedded store that is not there yet, or is open as a draft."""
    file = sqlite_file(uri)
    return file is not None and not _exists(file)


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


@contextmanager
def _drafted(file: Path, options: str = "") -> Iterator[str]:
    """The URI of a new store, which gets its name only when the block ends well.

    A kill or a power cut before that loses only the draft.
    """
    # MlflowClient cannot be given an artifact root. It would paste the working folder into SQL,
    # which fails if that folder's name holds quotes.
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(file) as draft, uri_of(draft, options) as uri:
        # SQLite would play the journal of a killed writer into the new database.
        for leftover in (draft, Path(f"{draft}-journal"), Path(f"{file}-journal")):
            leftover.unlink(missing_ok=True)
        try:
            shutil.copyfile(_empty_tables(), draft)
        except OSError:  # With no cache to write in, MLflow makes the tables here.
            draft.unlink(missing_ok=True)
        # MLflow gives this engine to every client of the URI.
        with _never_waiting(SqlAlchemyStore(uri, artifact_location(file.parent, "")).engine):
            yield uri
        with draft.open("rb") as written:
            os.fsync(written)
        if _exists(file):
            raise FileExistsError(errno.EEXIST, "another program has just created the store")


@contextmanager
def _never_waiting(engine: "Engine") -> Iterator[None]:
    """Waiting for the disk after each write takes a quarter of the logging, and blocks others."""
    from sqlalchemy import event

    engine.dispose()  # The setting reaches only new connections.
    event.listen(engine, "connect", lambda database, _: database.executescript(_NO_WAITING))
    # No connection may be shared with a forked writer. Once the block ends, this has none to close.
    os.register_at_fork(before=engine.dispose)
    try:
        yield
    finally:
        engine.dispose()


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
