"""The embedded SQLite store: created safely, shared safely, and followed when its folder moves."""

import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from toksweep.config.uri import sqlite_file
from toksweep.store.files import digest, replacing
from toksweep.store.layout import ARTIFACTS
from toksweep.tracking.tables import active_runs, relocate

_PREFIX = "toksweep-"


def artifact_location(root: Path, experiment: str) -> str:
    return (root / ARTIFACTS / f"{_PREFIX}{digest(experiment)}").as_uri()


@contextmanager
def opened_store(file: Path) -> Iterator[str]:
    """The store's URI, for one writer at a time: two on a fresh database would crash."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(f".{file.name}.lock")):
        if not file.exists():
            _create(file)
        follow_move(file)
        with uri_of(file) as uri:
            yield uri


@contextmanager
def uri_of(file: Path) -> Iterator[str]:
    """`?` and `%` in a URI would silently open another file, so such a path goes by a link."""
    if not {"?", "%"} & set(str(file)):
        yield f"sqlite:///{file}"
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "mlflow.db")
        link.symlink_to(file)
        yield f"sqlite:///{link}"


def follow_move(file: Path) -> None:
    """MLflow stores artifacts by absolute path. Point ours at where they are now."""
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
            return
        for (old,) in database.execute("SELECT artifact_location FROM experiments").fetchall():
            _, ours, name = (old or "").rpartition(f"/{ARTIFACTS}/{_PREFIX}")
            new = (file.parent / ARTIFACTS / f"{_PREFIX}{name}").as_uri()
            if not ours or not old.startswith("file:") or new == old:
                continue
            relocate(file, old, new)


def create_store(uri: str) -> None:
    """Create the embedded store if the URI names one that does not exist yet."""
    if (file := sqlite_file(uri)) and not file.exists():
        with opened_store(file):
            pass


def is_logged(uri: str, run_ids: Sequence[str]) -> bool:
    """Whether the runs are all still there. A server cannot be asked quickly, so it gets False."""
    file = sqlite_file(uri)
    return file is not None and bool(run_ids) and has_runs(file, run_ids)


def has_runs(file: Path, run_ids: Sequence[str]) -> bool:
    return set(run_ids) <= active_runs(file)


def _create(file: Path) -> None:
    """Under another name: a kill during the migrations would leave it unusable."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(file) as draft:
        for leftover in (draft, draft.with_name(f"{draft.name}-journal")):
            leftover.unlink(missing_ok=True)
        with uri_of(draft) as uri:
            # MLflow pastes this location into SQL. As a URI, it holds no quote.
            SqlAlchemyStore(uri, artifact_location(file.parent, "")).engine.dispose()
