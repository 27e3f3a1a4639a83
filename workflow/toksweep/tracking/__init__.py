"""Fill MLflow from a sweep's files. Importing this package does not import MLflow."""

import os

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
