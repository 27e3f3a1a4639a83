"""Fill MLflow from a sweep's files. Importing this package does not import MLflow."""

import os
import traceback

from toksweep.config.uri import sqlite_file
from toksweep.errors import SweepError, printable
from toksweep.store.jobs import RunIds
from toksweep.store.manifest import Results
from toksweep.tracking.database import is_new
from toksweep.tracking.receipt import logged_runs, write_receipt

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def log_ahead(results: Results, uri: str, key: str, writers: int = 1) -> RunIds:
    """Do the part of `log_sweep` that needs neither the export nor the report.

    A failure must not stop those, so `log_sweep` tries again and reports it. A server is left to
    it as well, or a dead one would be waited for twice. So is an experiment that has runs, which
    must go on naming the exported winner if the new export fails.
    """
    if not sqlite_file(uri):
        return RunIds()
    from toksweep.tracking.connection import connected
    from toksweep.tracking.runs import Logger

    earlier = logged_runs(uri)
    try:
        with connected(uri) as client:
            logger = Logger(client, uri, results, key)
            # A second writer helps only with a draft, whose writes do not wait for the disk.
            writers = writers if is_new(uri) else 1
            ids = RunIds() if logger.has_runs() else logger.log_variants(writers)
    except SweepError:
        traceback.print_exc()
        return RunIds()
    _warn(logger.notice)
    write_receipt(uri, earlier)
    return ids


def log_sweep(results: Results, uri: str, key: str, ahead: RunIds | None = None) -> list[str]:
    """Bring MLflow in line with a finished sweep, and return the ids of the sweep's runs.

    `key` is a digest of all that the variants depend on. A new key starts a new parent run.
    """
    from toksweep.tracking.connection import connected
    from toksweep.tracking.registry import crown, upload_export
    from toksweep.tracking.runs import Logger

    winner, earlier = results.manifest.winner, logged_runs(uri)
    with connected(uri) as client:
        logger = Logger(client, uri, results, key)
        ids = ahead if ahead and ahead.parent else logger.log_variants()
        logger.log_parent(ids.parent)
        export = upload_export(client, ids.variants[winner], results) if winner else None
    _warn(logger.notice)
    run_ids = [ids.parent, *ids.variants.values()]
    if not export or crown(export, results.config.name, uri):
        write_receipt(uri, earlier.union(run_ids))
    return run_ids


def _warn(notice: str) -> None:
    if notice:
        print(f"warning: {printable(notice)}")
