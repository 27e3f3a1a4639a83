"""The embedded SQLite store, which survives a kill and can be shared by several sweeps."""

import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from toksweep.config.uri import registry_uri, sqlite_file, sqlite_options, sqlite_uri
from toksweep.store.files import digest, replacing
from toksweep.store.layout import ARTIFACTS
from toksweep.tracking.tables import intact_runs

_PREFIX = "toksweep-"


def create_store(uri: str) -> None:
    """Create the embedded store ahead of the logging, if the URI names one that is not there.

    A failure must not stop the training. The logging tries again, and reports it then.
    """
    try:
        if (file := sqlite_file(uri)) and not _exists(file):
            with opened_store(uri):
                pass
    except Exception:
        traceback.print_exc()


def is_logged(uri: str, run_ids: Sequence[str]) -> bool:
    """Whether the runs and the champion are all still there.

    Only an embedded store can be asked quickly. For any other the answer is no, which is safe,
    since logging again adds nothing twice.
    """
    file = sqlite_file(uri)
    if not file or not run_ids or registry_uri(uri) != uri:
        return False
    return (file.parent / ARTIFACTS).is_dir() and set(run_ids) <= intact_runs(file)


def artifact_location(root: Path, experiment: str) -> str:
    return (root / ARTIFACTS / f"{_PREFIX}{digest(experiment)}").as_uri()


def location_now(stored: str, root: Path) -> str:
    """Where an experiment's artifacts lie, given that those of toksweep move with the store."""
    _, ours, name = stored.rpartition(f"/{ARTIFACTS}/{_PREFIX}")
    if not ours or not stored.startswith("file:"):
        return stored
    return (root / ARTIFACTS / f"{_PREFIX}{name}").as_uri()


@contextmanager
def opened_store(uri: str) -> Iterator[str]:
    """A URI that MLflow can open. An embedded store is created if need be, and is locked."""
    if not (file := sqlite_file(uri)):
        yield uri
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(f".{file.name}.lock")):
        if not _exists(file):
            _create(file)
        with uri_of(file) as usable:
            yield usable + sqlite_options(uri)


@contextmanager
def uri_of(file: Path) -> Iterator[str]:
    """A URI that reaches the file through a new link.

    SQLAlchemy would read a `?` or `%` in the real path as syntax, and open another file. A new
    URI also keeps MLflow from reusing its connection to a file that has since been replaced.
    """
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "mlflow.db")
        link.symlink_to(file.absolute())
        yield sqlite_uri(link)


def _exists(file: Path) -> bool:
    """SQLite leaves an empty file wherever someone looks for a database that is not there."""
    return file.exists() and file.stat().st_size > 0


def _create(file: Path) -> None:
    """Build the store under another name, since a kill during the migrations would ruin it."""
    # MlflowClient cannot be given an artifact root. It would paste the working folder into SQL,
    # which fails if that folder's name holds quotes.
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(file) as draft, uri_of(draft) as uri:
        # SQLite would play the journal of a killed writer into the new database.
        for leftover in (draft, Path(f"{draft}-journal"), Path(f"{file}-journal")):
            leftover.unlink(missing_ok=True)
        SqlAlchemyStore(uri, artifact_location(file.parent, "")).engine.dispose()
