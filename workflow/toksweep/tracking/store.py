"""The embedded SQLite store: created safely, shared safely, and followed when its folder moves."""

import fcntl
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from toksweep.store.files import digest, replacing
from toksweep.store.layout import ARTIFACTS

_PREFIX = "toksweep-"
_STORED_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def artifact_location(root: Path, experiment: str) -> str:
    return (root / ARTIFACTS / f"{_PREFIX}{digest(experiment)}").as_uri()


@contextmanager
def opened_store(file: Path) -> Iterator[str]:
    """The store's URI, for one writer at a time: two on a fresh database would crash."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.with_name(f".{file.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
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
            for table, column in _STORED_LOCATIONS:
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, :length + 1) "
                    f"WHERE substr({column}, 1, :length) = :old",
                    {"old": old, "new": new, "length": len(old)},
                )


def has_runs(file: Path, run_ids: Sequence[str]) -> bool:
    """Whether none of the runs was deleted. Asking through MLflow would take seconds."""
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
            active = database.execute("SELECT run_uuid FROM runs WHERE lifecycle_stage = 'active'")
            return set(run_ids) <= {run_id for (run_id,) in active}
    except sqlite3.Error:
        return False


def _create(file: Path) -> None:
    """Under another name: a kill during the migrations would leave it unusable."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(file) as draft:
        for leftover in (draft, draft.with_name(f"{draft.name}-journal")):
            leftover.unlink(missing_ok=True)
        with uri_of(draft) as uri:
            # MLflow pastes this location into SQL. As a URI, it holds no quote.
            SqlAlchemyStore(uri, artifact_location(file.parent, "")).engine.dispose()
