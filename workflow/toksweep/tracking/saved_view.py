"""How MLflow's UI shows a sweep: as a training experiment, with a saved view of its variants.

The UI keeps both in tags of the experiment. Their format is the UI's own, so a test opens the
view in a browser.
"""

import json
from collections.abc import Iterable, Iterator

from mlflow import MlflowClient
from mlflow.entities import Experiment

from toksweep.config.objectives import OBJECTIVES
from toksweep.tracking.connection import all_pages

CURRENT, VARIANT = "toksweep.current", "toksweep.variant"
_VIEW = "toksweep"
# MLflow 3.18 takes its mode from the link or from a switch in the browser, and not from the kind.
_QUERY = f"viewStateShareKey={_VIEW}&workflowType=machine_learning"
_KIND = "mlflow.experimentKind"
_NAME_COLUMN = "attributes.`Run Name`"
_MAIN_METRICS = ("vocab_size", "fertility", "known_split_rate", "roundtrip", "parity")


def save_view(
    client: MlflowClient, experiment: Experiment, objective: str, constrained: Iterable[str]
) -> None:
    metrics = dict.fromkeys((objective, *constrained, *_MAIN_METRICS))
    columns = ["tags.`winner`", *(f"metrics.`{name}`" for name in metrics), "tags.`status`"]
    # The UI folds runs under their parent unless it is asked to sort or filter them.
    state = {
        "searchFilter": f"tags.`{CURRENT}` = 'true' AND tags.`{VARIANT}` != ''",
        "orderByKey": f"metrics.`{objective}`",
        "orderByAsc": OBJECTIVES.get(objective, True),
        "selectedColumns": columns,
        "columnOrder": [_NAME_COLUMN, *columns],
        "columnWidths": {
            _NAME_COLUMN: 300,
            "tags.`winner`": 80,
            **{f"metrics.`{name}`": 60 + 7 * len(name) for name in metrics},
        },
    }
    view = {
        "name": f"Variants by {objective}",
        "createdAt": experiment.creation_time,
        "state": json.dumps(state),
    }
    tags = {f"mlflow.sharedViewState.{_VIEW}": json.dumps(view)}
    if experiment.tags.get(_KIND) != "genai_development":  # Only a person chooses this kind.
        tags[_KIND] = "custom_model_development"
    for key, value in tags.items():
        if experiment.tags.get(key) != value:
            client.set_experiment_tag(experiment.experiment_id, key, value)


def sweep_pages(client: MlflowClient) -> Iterator[tuple[Experiment, str]]:
    """Each sweep's experiment and the path of its view, which is saved now if it has none."""
    current_parent = f"tags.`{CURRENT}` = 'true' AND tags.`select` != ''"
    for experiment in sorted(all_pages(client.search_experiments), key=lambda found: found.name):
        number = experiment.experiment_id
        for parent in client.search_runs([number], current_parent, max_results=1):
            select = json.loads(parent.data.tags["select"])
            save_view(client, experiment, select["objective"], select["require"])
            yield experiment, f"/#/experiments/{number}/runs?{_QUERY}"
