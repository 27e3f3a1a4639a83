"""Log a sweep's result files to MLflow. Importing this package does not import MLflow."""

import os

from toksweep.config.uri import sqlite_file
from toksweep.errors import printable
from toksweep.store.manifest import Results
from toksweep.tracking.receipt import logged_runs, write_receipt

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def log_sweep(results: Results, uri: str, key: str) -> list[str]:
    """Log a finished sweep to MLflow, register its winner, and return the ids of its runs.

    `key` is a digest of everything that the tokenizers depend on. A new key starts a new parent
    run.
    """
    from toksweep.tracking.connection import connected
    from toksweep.tracking.moving import moved_runs
    from toksweep.tracking.registry import crown, upload_export
    from toksweep.tracking.runs import Logger

    winner, earlier = results.manifest.winner, logged_runs(uri)
    with connected(uri) as client:
        logger = Logger(client, uri, results, key)
        parent, children = logger.log()
        export = upload_export(client, children[winner], results) if winner else None
        moved = moved_runs(client, store) if (store := sqlite_file(uri)) else {}
    if logger.notice:
        print(f"warning: {printable(logger.notice)}")
    run_ids = [parent, *children.values()]
    if not export or crown(export, results.config.name, uri, moved):
        write_receipt(uri, earlier.union(run_ids))
    return run_ids
