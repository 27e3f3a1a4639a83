"""Set up how MLflow's web UI shows a sweep.

Two tags on the experiment do this. One marks it as model training, and the other saves the columns
and order of its table of runs. The tags' format is internal to the UI, so a test checks the result
in a browser.
"""

import json
from collections.abc import Iterable, Iterator

from mlflow import MlflowClient
from mlflow.entities import Experiment

from toksweep.config.objectives import OBJECTIVES
from toksweep.tracking.connection import all_pages

CURRENT, VARIANT = "toksweep.current", "toksweep.variant"
_VIEW = "toksweep"
# The link must select the machine-learning mode: MLflow 3.18 does not infer it from the
# experiment's kind.
_QUERY = f"viewStateShareKey={_VIEW}&workflowType=machine_learning"
_KIND = "mlflow.experimentKind"
_NAME_COLUMN = "attributes.`Run Name`"
_MAIN_METRICS = ("vocab_size", "fertility", "known_split_rate", "roundtrip", "parity")


def save_view(
    client: MlflowClient, experiment: Experiment, objective: str, constrained: Iterable[str]
) -> None:
    """Make MLflow's UI list the sweep's current variants in a table, sorted by `objective`."""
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
    # Keep this kind if it is set, since only a user can have chosen it.
    if experiment.tags.get(_KIND) != "genai_development":
        tags[_KIND] = "custom_model_development"
    for key, value in tags.items():
        if experiment.tags.get(key) != value:
            client.set_experiment_tag(experiment.experiment_id, key, value)


def sweep_pages(client: MlflowClient) -> Iterator[tuple[Experiment, str]]:
    """Yield each sweep's experiment, and the URL path of its table of variants in MLflow's UI.

    The table's layout is saved first if it is missing or out of date.
    """
    current_parent = f"tags.`{CURRENT}` = 'true' AND tags.`select` != ''"
    for experiment in sorted(all_pages(client.search_experiments), key=lambda found: found.name):
        number = experiment.experiment_id
        for parent in client.search_runs([number], current_parent, max_results=1):
            select = json.loads(parent.data.tags["select"])
            save_view(client, experiment, select["objective"], select["require"])
            yield experiment, f"/#/experiments/{number}/runs?{_QUERY}"
