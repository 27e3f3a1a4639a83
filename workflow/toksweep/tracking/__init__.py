"""Fill MLflow from a sweep's files. Importing this package does not import MLflow."""

import os

from toksweep.store.manifest import Results

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def log_sweep(results: Results, uri: str, key: str) -> list[str]:
    """Bring MLflow in line with a finished sweep, and return the ids of the sweep's runs.

    `key` is a digest of all that the variants depend on. A new key starts a new parent run.
    """
    from toksweep.tracking.connection import connected
    from toksweep.tracking.registry import crown, upload_export
    from toksweep.tracking.runs import Logger

    winner = results.manifest.winner
    with connected(uri) as client:
        parent, children = Logger(client, uri, results, key).log()
        export = upload_export(client, children[winner], results) if winner else None
    if export:
        crown(export, results.config.name, uri)
    return [parent, *children.values()]
