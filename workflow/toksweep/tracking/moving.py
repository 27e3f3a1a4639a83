"""Keep registered MLflow models loadable after the results folder has been moved.

MLflow stores the absolute path of a model version's files, and has no call that changes it. So the
model is copied with the new paths, and the copy takes the model's name.
"""

from collections.abc import Mapping
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mlflow import MlflowClient
from mlflow.entities import ViewType
from mlflow.entities.model_registry import RegisteredModel

from toksweep.tracking.connection import all_pages
from toksweep.tracking.database import moved_from, moved_to

_SET_ASIDE = " (before move"


def moved_runs(client: MlflowClient, store: Path) -> dict[str, str]:
    """Map the id of each run logged before the store was moved to its present artifact URI."""
    experiments = [
        experiment.experiment_id
        for experiment in all_pages(client.search_experiments, ViewType.ALL)
        if moved_from(experiment.artifact_location or "", store)
    ]
    runs = all_pages(client.search_runs, experiments, "", ViewType.ALL) if experiments else ()
    return {run.info.run_id: moved_to(run.info.artifact_uri, store) for run in runs}


def relocate_models(registry: MlflowClient, store: Path, runs: Mapping[str, str]) -> None:
    """Replace each registered model whose files have moved by a copy with the new paths.

    `runs` is the result of `moved_runs`. The original model is kept as "NAME (before move N)".
    """
    models = {model.name: model for model in all_pages(registry.search_registered_models)}
    versions = list(all_pages(registry.search_model_versions))
    stale = {v.name for v in versions if _source_now(v.source, store, runs) != v.source}
    for name in sorted(name for name in stale if _SET_ASIDE not in name):
        aside = next(new for n in count(1) if (new := f"{name}{_SET_ASIDE} {n})") not in models)
        draft = f"{name}{_SET_ASIDE}, being copied)"
        if draft in models:  # An earlier run was stopped while it copied.
            registry.delete_registered_model(draft)
        numbers = {int(version.version) for version in versions if version.name == name}
        _copy(registry, registry.get_registered_model(name), draft, numbers, store, runs)
        registry.rename_registered_model(name, aside)
        registry.rename_registered_model(draft, name)


def _copy(
    registry: MlflowClient,
    model: RegisteredModel,
    name: str,
    numbers: set[int],
    store: Path,
    runs: Mapping[str, str],
) -> None:
    registry.create_registered_model(name, model.tags, model.description)
    for number in range(1, max(numbers) + 1):
        # MLflow numbers versions consecutively. To keep the numbers, create a placeholder for each
        # deleted version, and delete it below.
        old = registry.get_model_version(model.name, str(min(n for n in numbers if n >= number)))
        source = _source_now(old.source, store, runs)
        registry.create_model_version(
            name, source, old.run_id, old.tags, old.run_link, old.description
        )
        if old.current_stage != "None":
            registry.transition_model_version_stage(name, str(number), old.current_stage)
    for number in set(range(1, max(numbers))) - numbers:
        registry.delete_model_version(name, str(number))
    for alias, version in model.aliases.items():
        registry.set_registered_model_alias(name, alias, version)


def _source_now(source: str, store: Path, runs: Mapping[str, str]) -> str:
    run_id, _, folder = source.removeprefix("runs:/").partition("/")
    if run_id in runs:
        return f"{runs[run_id]}/{folder}"
    # The registry may also hold models of other stores, so use the new path only if it exists.
    now = moved_to(source, store) if moved_from(source, store) else source
    return now if Path(url2pathname(urlsplit(now).path)).exists() else source
