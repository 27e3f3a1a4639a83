"""Fill MLflow from a sweep's files. Importing this package does not import MLflow."""

import os

from toksweep.store.manifest import Results

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


def log_sweep(results: Results, uri: str, key: str) -> list[str]:
    """Bring MLflow in line with a finished sweep, and return the ids of the sweep's runs.

    `key` is a digest of all that the variants depend on. A new key starts a new parent run.
    """
    from toksweep.tracking.connection import connected
    from toksweep.tracking.runs import Logger

    with connected(uri) as client:
        return Logger(client, uri, results, key).log()
