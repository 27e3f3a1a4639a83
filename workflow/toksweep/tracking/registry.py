"""Register a sweep's winner under the alias `champion`."""

from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from toksweep.store.choice import EXPORTED

ALIAS = "champion"
_DIGEST = "toksweep.tokenizer_sha256"


def crown(client: MlflowClient, sweep: str, run: Run, best: Path, tokenizer_digest: str) -> None:
    """A version stands for one tokenizer, so a former winner gets its old version back."""
    name, run_id = sweep.replace(":", "-"), run.info.run_id
    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    for file in map(best.joinpath, EXPORTED):
        if file.exists():
            client.log_artifact(run_id, str(file), "best")
    same = client.search_model_versions(f"tags.`{_DIGEST}` = '{tokenizer_digest}'")
    version = next((version for version in same if version.name == name), None)
    version = version or client.create_model_version(
        name,
        source=f"{run.info.artifact_uri}/best",
        run_id=run_id,
        tags={_DIGEST: tokenizer_digest, "variant": run.info.run_name},
    )
    client.set_registered_model_alias(name, ALIAS, version.version)
