"""The embedded SQLite store, which survives a kill and can be shared by several sweeps."""

import errno
import os
import shutil
import tempfile
import threading
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock
from platformdirs import user_cache_path

from toksweep.config.uri import registry_uri, sqlite_file, sqlite_options, sqlite_uri
from toksweep.errors import InputError
from toksweep.store.files import digest, file_digest, read_record, replacing, write_record
from toksweep.store.layout import ARTIFACTS

_PREFIX = "toksweep-"
_NO_WAITING = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"


def load_mlflow(uri: str) -> None:
    """Do what is slow about opening a store, ahead of the logging.

    A failure must not stop the training. The logging tries again, and reports it then.
    """
    try:
        import_mlflow(uri)
        if (file := sqlite_file(uri)) and not _exists(file):
            _empty_tables()
    except Exception:
        traceback.print_exc()


def import_mlflow(uri: str) -> None:
    import_module("mlflow.store.tracking.sqlalchemy_store" if sqlite_file(uri) else "mlflow")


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
            receipt = read_record(_beside(file, "receipt"))
            if receipt["store"] == _state(file):
                return set(receipt["runs"])
    return set()


def write_receipt(uri: str, run_ids: Collection[str]) -> None:
    if (file := sqlite_file(uri)) and registry_uri(uri) == uri:
        with FileLock(_beside(file, "lock")):
            write_record(_beside(file, "receipt"), {"store": _state(file), "runs": sorted(run_ids)})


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
    with (
        FileLock(_beside(file, "lock")),
        uri_of(file, sqlite_options(uri)) if _exists(file) else _drafted(file) as usable,
    ):
        yield usable


def writers_for(uri: str) -> int:
    """How many processes should fill a store that is open.

    Two gain nothing unless it is a draft, since each would wait while the other waits for the disk.
    They are forks, which are not safe among the threads of a plain `snakemake`.
    """
    is_draft = (file := sqlite_file(uri)) and not _exists(file)
    return 2 if is_draft and threading.current_thread() is threading.main_thread() else 1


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


def _beside(file: Path, suffix: str) -> Path:
    return file.with_name(f".{file.name}.{suffix}")


def _state(file: Path) -> str:
    return digest(str(file.resolve()), file_digest(file), (file.parent / ARTIFACTS).is_dir())


def _exists(file: Path) -> bool:
    """SQLite leaves an empty file wherever someone looks for a database that is not there."""
    return file.exists() and file.stat().st_size > 0


@contextmanager
def _drafted(file: Path) -> Iterator[str]:
    """The URI of a new store, which gets its name only when the block ends well.

    A kill or a power cut before that loses only the draft. So SQLite need not wait for the disk
    after each of MLflow's writes, which would take a quarter of the time.
    """
    # MlflowClient cannot be given an artifact root. It would paste the working folder into SQL,
    # which fails if that folder's name holds quotes.
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from sqlalchemy import event

    with replacing(file) as draft, uri_of(draft) as uri:
        # SQLite would play the journal of a killed writer into the new database.
        for leftover in (draft, Path(f"{draft}-journal"), Path(f"{file}-journal")):
            leftover.unlink(missing_ok=True)
        try:
            shutil.copyfile(_empty_tables(), draft)
        except OSError:  # With no cache to write in, MLflow makes the tables here.
            draft.unlink(missing_ok=True)
        # MLflow gives this engine to every client of the URI.
        engine = SqlAlchemyStore(uri, artifact_location(file.parent, "")).engine
        engine.dispose()
        event.listen(engine, "connect", lambda database, _: database.executescript(_NO_WAITING))
        os.register_at_fork(before=engine.dispose)  # Each writer needs a connection of its own.
        try:
            yield uri
        finally:
            engine.dispose()
        with draft.open("rb") as written:
            os.fsync(written)
        if _exists(file):
            raise FileExistsError(errno.EEXIST, "another program has just created the store")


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
