"""The two things that toksweep does in MLflow's own tables, because no public call does them.

The tables are private to MLflow, so they are touched only at a schema version that was tested.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

# The schema of MLflow 3.18. Add a later version once tests/test_tracking.py passes with it.
_TESTED_SCHEMAS = {"f4a9b2c7d1e6"}
_STORED_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_INTACT_RUNS = """
    SELECT run_uuid FROM runs WHERE lifecycle_stage = 'active'
    EXCEPT SELECT run_uuid FROM tags WHERE key = 'winner' AND value = 'true' AND run_uuid NOT IN (
        SELECT run_id FROM model_versions JOIN registered_model_aliases USING (name, version)
        WHERE alias = 'champion' AND run_id IS NOT NULL
    )
"""


def intact_runs(file: Path) -> set[str]:
    """The runs that are not deleted, less any winner that is not a champion. Empty if in doubt.

    MLflow's client can answer this too, but importing it would add seconds to every command.
    """
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
            if not _has_tested_schema(database):
                return set()
            return {run_id for (run_id,) in database.execute(_INTACT_RUNS)}
    except sqlite3.Error:
        return set()


def relocate(file: Path, old: str, new: str) -> bool:
    """Replace the start of every stored artifact location. Returns whether it could be done.

    MLflow stores these locations as absolute paths, and has no call that changes one.
    """
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        if not _has_tested_schema(database):
            return False
        for table, column in _STORED_LOCATIONS:
            database.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, :length + 1) "
                f"WHERE substr({column}, 1, :length) = :old",
                {"old": old, "new": new, "length": len(old)},
            )
    return True


def _has_tested_schema(database: sqlite3.Connection) -> bool:
    versions = database.execute("SELECT version_num FROM alembic_version").fetchall()
    return len(versions) == 1 and versions[0][0] in _TESTED_SCHEMAS
