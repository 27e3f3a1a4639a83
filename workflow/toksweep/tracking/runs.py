"""Create or update a sweep's MLflow runs from its files, writing only what has changed.

Each sweep has a parent run, with a child run for each variant. If anything that the variants depend
on changes, new runs are created. The old runs stay, along with any notes on them.
"""

import json
import math
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Experiment, InputTag, Metric, Param, Run, RunTag

from toksweep.config.load import config_text
from toksweep.config.uri import sqlite_file
from toksweep.store.files import digest
from toksweep.store.manifest import Results
from toksweep.tracking.connection import all_pages, is_database
from toksweep.tracking.contents import GROUP_PREFIX, RunContents, SweepContents
from toksweep.tracking.database import artifact_location, moved_from
from toksweep.tracking.saved_view import CURRENT, VARIANT, save_view
from toksweep.version import FORMAT_VERSION

_SWEEP, _FILES, _FIGURES = "toksweep.sweep", "toksweep.files", "toksweep.figures"
_CURVES = "toksweep.curves"
_OURS = f"tags.`{_SWEEP}` != ''"
_PARENT = "mlflow.parentRunId"
_VALUE_CHARACTERS = 5000  # the longest param or tag that every MLflow store accepts


class Logger:
    """Writes one sweep to MLflow, as a parent run with a child run for each variant."""

    def __init__(self, client: MlflowClient, uri: str, results: Results, key: str) -> None:
        self.client, self.results, self.key = client, results, key
        # A warning for the caller to print, since output is redirected while MLflow works.
        self.notice = ""
        self.experiment = self._experiment(uri)
        self.contents, self.dataset = SweepContents(results), _dataset(results)
        self.shared_tags = {
            **{f"version.{name}": version for name, version in results.manifest.versions.items()},
            "toksweep.format_version": str(FORMAT_VERSION),
            _SWEEP: key,
            CURRENT: "true",
        }

    def log(self) -> tuple[str, dict[str, str]]:
        """Write all runs. Returns the parent run's id, and the run id of each variant by name."""
        name = self.results.config.name
        ours = list(all_pages(self.client.search_runs, [self.experiment.experiment_id], _OURS))
        parents = {run.data.tags[_SWEEP]: run for run in ours if VARIANT not in run.data.tags}
        parent = (parents.get(self.key) or self._create(name, self.shared_tags)).info.run_id

        earlier: dict[str, list[Run]] = defaultdict(list)
        for run in ours:
            if run.data.tags.get(_PARENT) == parent:
                earlier[run.data.tags.get(VARIANT)].append(run)
        tried = {row.variant: row for row in self.results.rows if row.status != "dropped"}

        def write(variant: str) -> str:
            wanted = self.contents.variant(tried[variant])
            place = {_PARENT: parent, VARIANT: variant}
            return self._write(_run_for(wanted, earlier[variant]), wanted, place)

        children = {variant: write(variant) for variant in tried}
        current = {parent, *children.values()}
        for run in ours:
            if run.info.run_id not in current and run.data.tags.get(CURRENT) != "false":
                if run.info.status == "RUNNING":  # left over from an interrupted sweep
                    self.client.set_terminated(run.info.run_id, "KILLED")
                self.client.set_tag(run.info.run_id, CURRENT, "false")
        self._log_parent(parent)
        return parent, children

    def _log_parent(self, run_id: str) -> None:
        config = self.results.config
        self._write(self.client.get_run(run_id), self.contents.parent(), {})
        self.client.log_text(run_id, config_text(config), "config.yaml")
        save_view(self.client, self.experiment, config.select.objective, config.select.require)

    def _experiment(self, uri: str) -> Experiment:
        """Find or create the sweep's MLflow experiment.

        Artifacts are kept beside a local database, at an absolute path that MLflow cannot change.
        So if the database has been moved, the old experiment is renamed and a new one is created.
        If the database is moved back, the old experiment gets its name back.
        """
        client, name, store = self.client, self.results.config.name, sqlite_file(uri)
        root = (store or self.results.layout.folder).parent
        found = self._restored(name)
        if found and store and (former := moved_from(found.artifact_location or "", store)):
            aside = _name_aside(name, former)
            client.rename_experiment(found.experiment_id, aside)
            self.notice = (
                f"{store} was moved from {former}. The runs made there are now in: {aside}"
            )
            if found := self._restored(_name_aside(name, root)):
                client.rename_experiment(found.experiment_id, name)
        location = artifact_location(root, name) if is_database(uri) else None
        return found or client.get_experiment(client.create_experiment(name, location))

    def _restored(self, name: str) -> Experiment | None:
        """The experiment with this name, or None.

        A deleted experiment is restored, because MLflow does not let its name be used again.
        """
        experiment = self.client.get_experiment_by_name(name)
        if experiment and experiment.lifecycle_stage == "deleted":
            self.client.restore_experiment(experiment.experiment_id)
        return experiment

    def _create(self, name: str, tags: dict[str, str]) -> Run:
        return self.client.create_run(self.experiment.experiment_id, run_name=name, tags=tags)

    def _write(self, run: Run | None, wanted: RunContents, place: Mapping[str, str]) -> str:
        """Create or update an MLflow run, and return its id.

        The last step marks the run as finished. If writing is interrupted, the next sweep therefore
        sees an unfinished run and completes it.
        """
        figures = " ".join(key for key in wanted.metrics if not key.startswith(GROUP_PREFIX))
        tags = {**self.shared_tags, **place, **wanted.tags}
        tags |= {_FILES: wanted.files_digest, _FIGURES: figures}
        if wanted.curves:
            tags[_CURVES] = digest(wanted.curves)
        tags = {key: _text(value) for key, value in tags.items()}
        run = run or self._create(wanted.name, tags)
        run_id, stored = str(run.info.run_id), run.data
        metrics = _changed_metrics(run, wanted.metrics)
        is_whole = run.info.status not in ("RUNNING", "KILLED")
        has_files = is_whole and stored.tags.get(_FILES) == wanted.files_digest
        if not (has_files and wanted.files_digest):
            for file in wanted.files:
                self.client.log_artifact(run_id, str(file))
        metrics += _missing_points(run, wanted)
        if not (run.inputs and run.inputs.dataset_inputs):
            self.client.log_inputs(run_id, [self.dataset])
        self.client.log_batch(
            run_id,
            metrics=metrics,
            params=[Param(k, _text(v)) for k, v in wanted.params.items() if k not in stored.params],
            tags=[RunTag(k, v) for k, v in tags.items() if stored.tags.get(k) != v],
        )
        if run.info.status != (status := "FAILED" if wanted.failed else "FINISHED"):
            self.client.set_terminated(run_id, status)
        return run_id


def _name_aside(name: str, folder: Path) -> str:
    return f"{name} (before move {digest(str(folder.resolve()))[:6]})"


def _run_for(wanted: RunContents, runs: Sequence[Run]) -> Run | None:
    """The variant's existing run to update, or None if a new run is needed.

    A run that has different loss curves is not reused, because old and new points would mix.
    """
    if not wanted.curves:
        return min(runs, key=lambda run: run.data.tags.get(CURRENT) != "true", default=None)
    by_curves = {run.data.tags.get(_CURVES): run for run in runs}
    return by_curves.get(digest(wanted.curves)) or by_curves.get(None)


def _changed_metrics(run: Run, wanted: Mapping[str, float]) -> list[Metric]:
    """The metrics that differ from those stored in the run.

    MLflow cannot delete a metric, so a toksweep metric that no longer applies is set to NaN.
    """
    stored, figures = run.data.metrics, run.data.tags.get(_FIGURES, "").split()
    ours = [key for key in stored if key in figures or key.startswith(GROUP_PREFIX)]
    values = {**dict.fromkeys(ours, math.nan), **wanted}
    return [
        Metric(key, value, _now(), 0)
        for key, value in values.items()
        if key not in stored or not _same(stored[key], value)
    ]


def _same(first: float, second: float) -> bool:
    return first == second or (math.isnan(first) and math.isnan(second))


def _missing_points(run: Run, wanted: RunContents) -> list[Metric]:
    """All the points of each loss curve that is not yet completely logged in the run.

    Some of them may be logged already. MLflow ignores those, because they get the same timestamp as
    before: the run's start time.
    """
    return [
        Metric(key, value, run.info.start_time, epoch)
        for key, values in wanted.curves.items()
        if run.data.metrics.get(key) != values[-1]
        for epoch, value in enumerate(values, 1)
    ]


def _dataset(results: Results) -> DatasetInput:
    corpus = results.layout.corpus
    dataset = Dataset(
        name=corpus.summary.source[:500],
        digest=digest(results.manifest.splits),
        source_type="local",
        source=json.dumps({"uri": str(corpus.folder)}),
        profile=json.dumps({"lines": corpus.summary.lines, "units": corpus.summary.units}),
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])


def _text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:_VALUE_CHARACTERS]


def _now() -> int:
    return int(time.time() * 1000)
