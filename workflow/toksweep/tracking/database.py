"""The local SQLite store for MLflow, which sweeps can share and a killed process cannot damage."""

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
    """The URI of the folder under `root` that holds this experiment's artifacts."""
    return (root.resolve() / ARTIFACTS / f"{_PREFIX}{digest(experiment)}").as_uri()


def moved_from(location: str, store: Path) -> Path | None:
    """The folder that the store was in when this artifact location was recorded.

    Returns None if the store has not moved since, or if toksweep did not choose the location.
    """
    root, is_ours, _ = location.rpartition(f"/{ARTIFACTS}/{_PREFIX}")
    if not is_ours or not root.startswith("file://"):
        return None
    folder = Path(unquote(root.removeprefix("file://"), errors="surrogateescape") or "/")
    return None if folder.resolve() == store.parent.resolve() else folder


def moved_to(location: str, store: Path) -> str:
    """Translate an artifact location from before the store was moved to its present URI."""
    within = location.rpartition(f"/{ARTIFACTS}/{_PREFIX}")[2]
    return f"{(store.parent.resolve() / ARTIFACTS).as_uri()}/{_PREFIX}{within}"


@contextmanager
def opened_store(uri: str) -> Iterator[str]:
    """Yield a URI that MLflow can open. A local SQLite store is locked, and created if missing."""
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
    """Yield a SQLite URI that reaches the file through a temporary symbolic link.

    SQLAlchemy would read a `?` or `%` in the real path as syntax, and open another file. A new URI
    also keeps MLflow from reusing its connection to a file that has since been replaced.
    """
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "mlflow.db")
        link.symlink_to(file.absolute())
        yield sqlite_uri(link, options)


def beside(file: Path, suffix: str) -> Path:
    """The path of a hidden file next to `file`, such as `.mlflow.db.lock`."""
    return file.with_name(f".{file.name}.{suffix}")


def _exists(file: Path) -> bool:
    """Whether the database exists. SQLite leaves an empty file when a missing one is opened."""
    return file.exists() and file.stat().st_size > 0


def _create(file: Path) -> None:
    """Create an empty store under a temporary name, and rename it once it is complete."""
    from mlflow import MlflowClient

    with replacing(file) as draft, uri_of(draft) as uri:
        # Remove old journals, or SQLite would replay a killed process's writes into the new file.
        for leftover in (draft, Path(f"{draft}-journal"), Path(f"{file}-journal")):
            leftover.unlink(missing_ok=True)
        try:
            shutil.copyfile(_empty_tables(), draft)
        except OSError:  # The cache is not writable, so let MLflow create the tables below.
            draft.unlink(missing_ok=True)
        # MLflow creates a "Default" experiment whose artifact path is in the working directory. It
        # pastes that path into SQL unescaped, so change to a folder with a plain name first.
        with chdir(next(f for f in file.resolve().parents if _PLAIN_PATH.fullmatch(str(f)))):
            MlflowClient(uri).search_experiments()


def _empty_tables() -> Path:
    """The path of a cached database that has MLflow's tables and no data.

    MLflow takes seconds to create the tables, so that is done once for each MLflow version.
    """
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
