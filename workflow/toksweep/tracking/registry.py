"""Register a sweep's winner in MLflow's model registry, under the alias `champion`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from toksweep.config.uri import REGISTRY_VARIABLE, redacted, registry_uri, sqlite_file, why_unusable
from toksweep.errors import printable
from toksweep.store.choice import export_digest, exported_names
from toksweep.store.manifest import Results
from toksweep.tracking.connection import TrackingError, connected
from toksweep.tracking.moving import relocate_models

ALIAS = "champion"


@dataclass(frozen=True)
class Export:
    """The copy of the sweep's best/ folder that was uploaded to the winner's MLflow run."""

    run_id: str
    source: str
    tags: dict[str, str]


def upload_export(client: MlflowClient, run_id: str, results: Results) -> Export:
    """Upload the files of best/ as artifacts of the winner's run.

    The artifact folder is named after their digest, so older model versions keep their own files.
    """
    best, winner = results.layout.best, str(results.manifest.winner)
    folder = f"best-{export_digest(best)}"
    for name in exported_names(best):
        if (best / name).exists():
            client.log_artifact(run_id, str(best / name), str(PurePosixPath(folder, name).parent))
    tags = {"variant": winner, "toksweep.tokenizer_sha256": results.manifest.tokenizers[winner]}
    model = {"task": results.config.model.task, "context": results.config.model.context}
    tags |= {name: str(value) for name, value in model.items() if value}
    return Export(run_id, f"runs:/{run_id}/{folder}", tags)


def crown(export: Export, sweep: str, tracking_uri: str, moved: Mapping[str, str]) -> bool:
    """Register the exported winner in MLflow as `champion`, and return whether that worked.

    Many servers have no model registry, so a failure only prints a warning. If the database has
    been moved, `moved` maps the ids of earlier runs to the new URIs of their artifacts.
    """
    uri = registry_uri(tracking_uri)
    if not (obstacle := why_unusable(uri)):
        try:
            with connected(uri) as client:
                if moved and (store := sqlite_file(tracking_uri)):
                    relocate_models(client, store, moved)
                _register(client, export, name=sweep.replace(":", "-"))
        except TrackingError as error:
            obstacle = error.cause
    if obstacle:
        print(
            printable(
                f"warning: the runs are logged, but the winner is not registered at "
                f"{redacted(uri)}: {obstacle}. Load it from {export.source}, "
                f"or name another registry in {REGISTRY_VARIABLE}."
            )
        )
    return not obstacle


def _register(client: MlflowClient, export: Export, name: str) -> None:
    """Point the alias at this export's model version, reusing the version if it already exists."""
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    of_run = client.search_model_versions(f"run_id = '{export.run_id}'")
    # Compare only the folder's name, since the rest of the path changes if the store is moved.
    folder = export.source.rpartition("/")[2]
    same = (v for v in of_run if v.name == name and v.source.endswith(f"/{folder}"))
    version = next(same, None) or client.create_model_version(
        name, export.source, export.run_id, export.tags
    )
    client.set_registered_model_alias(name, ALIAS, version.version)
