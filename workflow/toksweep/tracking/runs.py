"""Bring MLflow's runs in line with a sweep's files, adding only what is missing.

A parent run stands for a sweep's name and everything its variants depend on. When that changes,
new runs are made and the old ones stay, with whatever notes people gave them.
"""

import json
import time
from collections.abc import Iterator, Mapping
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag

from toksweep.config.load import config_text
from toksweep.config.objectives import LM_BITS
from toksweep.config.uri import sqlite_file
from toksweep.store.choice import CHOICE
from toksweep.store.files import digest, read_record
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.tracking.registry import crown
from toksweep.tracking.store import artifact_location
from toksweep.version import FORMAT_VERSION

_SWEEP, _VARIANT, _CURRENT = "toksweep.sweep", "toksweep.variant", "toksweep.current"
_FILES = "toksweep.files"
_PARENT = "mlflow.parentRunId"
_RUN_STATUS = {"ok": "FINISHED", "skipped": "FINISHED", "failed": "FAILED"}


class Logger:
    def __init__(self, client: MlflowClient, uri: str, results: Results, key: str) -> None:
        self.client, self.results, self.key = client, results, key
        self.layout, self.manifest = results.layout, results.manifest
        self.experiment = self._experiment(uri)

    def log(self) -> list[str]:
        """Returns the ids of the sweep's runs."""
        name, ours = self.results.config.name, list(self._our_runs())
        parents = (run for run in ours if _VARIANT not in run.data.tags)
        parent = next((run for run in parents if run.data.tags[_SWEEP] == self.key), None)
        parent = parent or self._create(name, {})
        parent_id = parent.info.run_id
        found = {
            run.data.tags[_VARIANT]: run for run in ours if run.data.tags.get(_PARENT) == parent_id
        }
        children = {}
        for row in self.results.rows:
            tags = {_VARIANT: row.variant, _PARENT: parent_id}
            children[row.variant] = found.get(row.variant) or self._create(row.variant, tags)
            self._log_variant(children[row.variant], row)
        self._log_parent(parent)
        if winner := self.manifest.winner:
            crown(
                self.client,
                name,
                children[winner],
                self.layout.best,
                self.manifest.tokenizers[winner],
            )
        current = [parent_id, *(run.info.run_id for run in children.values())]
        for run in ours:
            if run.info.run_id not in current and run.data.tags.get(_CURRENT) != "false":
                self.client.set_tag(run.info.run_id, _CURRENT, "false")
        return current

    def _experiment(self, uri: str) -> str:
        name = self.results.config.name
        if experiment := self.client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":  # it would block its name for good
                self.client.restore_experiment(experiment.experiment_id)
            return str(experiment.experiment_id)
        file = sqlite_file(uri)
        root = file.parent if file else self.layout.folder.parent
        has_own_storage = uri.startswith(("http", "databricks"))
        location = None if has_own_storage else artifact_location(root, name)
        return str(self.client.create_experiment(name, location))

    def _our_runs(self) -> Iterator[Run]:
        token = None
        while True:
            page = self.client.search_runs(
                [self.experiment], f"tags.`{_SWEEP}` != ''", page_token=token
            )
            yield from page
            if not (token := page.token):
                return

    def _create(self, name: str, tags: dict[str, str]) -> Run:
        ours = {_SWEEP: self.key, "toksweep.format_version": str(FORMAT_VERSION)}
        return self.client.create_run(self.experiment, run_name=name, tags=ours | tags)

    def _log_variant(self, run: Run, row: Row) -> None:
        files = self.layout.variant(row.variant)
        metrics = dict(row.figures)
        if row.vocab_size:
            metrics |= {"vocab_size": row.vocab_size, **read_record(files.resources)}
        params: dict[str, Any] = {"strategy": row.strategy}
        if not row.is_baseline:
            params |= {
                "algorithm": row.algorithm,
                "library": row.library,
                "requested_size": row.requested_size,
            }
        tags = {"status": row.status, "reason": row.reason}
        tags["winner"] = str(row.variant == self.manifest.winner).lower()
        tags[_FILES] = digest(self.manifest.tokenizers.get(row.variant), row.figures.get(LM_BITS))
        if run.data.tags.get(_FILES) != tags[_FILES]:
            for file in (files.tokenizer, files.metrics):
                if file.exists():
                    self.client.log_artifact(run.info.run_id, str(file))
            if row.has(LM_BITS):
                self._log_curves(run, read_record(files.language_model))
        self._update(run, params, metrics, tags, _RUN_STATUS[row.status])

    def _log_curves(self, run: Run, model: dict[str, Any]) -> None:
        points = [
            Metric(f"lm/{curve}_bits_per_unit/seed_{n}", value, _now(), epoch)
            for n, trained in enumerate(model["runs"])
            for curve, values in trained["curves"].items()
            for epoch, value in enumerate(values, 1)
        ]
        self.client.log_batch(run.info.run_id, metrics=points)

    def _log_parent(self, run: Run) -> None:
        layout, choice = self.layout, read_record(self.layout.best / CHOICE)
        for file in (layout.leaderboard, layout.report, layout.manifest, layout.best / CHOICE):
            self.client.log_artifact(run.info.run_id, str(file))
        self.client.log_text(run.info.run_id, config_text(self.results.config), "config.yaml")
        metrics = {f"test_{name}": value for name, value in choice.get("test", {}).items()}
        tags = {"winner": choice["variant"] or "none", "why": choice["why"]}
        tags |= {key: json.dumps(self.manifest.config[key]) for key in ("sweep", "select")}
        self._update(run, {}, metrics, tags, "FINISHED")

    def _update(
        self,
        run: Run,
        params: Mapping[str, Any],
        metrics: Mapping[str, float],
        tags: Mapping[str, str],
        status: str,
    ) -> None:
        data, run_id = run.data, run.info.run_id
        if not (run.inputs and run.inputs.dataset_inputs):
            self.client.log_inputs(run_id, [self._dataset()])
        versions = {f"version.{name}": version for name, version in self.manifest.versions.items()}
        tags = {**tags, **versions, _CURRENT: "true"}
        self.client.log_batch(
            run_id,
            metrics=[
                Metric(k, v, _now(), 0) for k, v in metrics.items() if data.metrics.get(k) != v
            ],
            params=[
                Param(key, _text(value))
                for key, value in {**self._shared_params(), **params}.items()
                if key not in data.params
            ],
            tags=[RunTag(k, v[:5000]) for k, v in tags.items() if data.tags.get(k) != v[:5000]],
        )
        if run.info.status != status:
            self.client.set_terminated(run_id, status)

    def _shared_params(self) -> dict[str, Any]:
        """Params cannot change, so these are only settings that would start a new parent run."""
        config = self.manifest.config
        return {
            **{
                key: config[key]
                for key in ("seed", "preprocess", "special_tokens", "byte_fallback")
            },
            **{
                f"units.{key}": value
                for key, value in config["units"].items()
                if key != "inventory"
            },
            "max_token_units": config["sweep"]["max_token_units"],
            "effort": config["training"]["effort"],
        }

    def _dataset(self) -> DatasetInput:
        summary = self.layout.corpus.summary
        dataset = Dataset(
            name=summary.source,
            digest=digest(self.manifest.splits),
            source_type="local",
            source=json.dumps({"uri": str(self.layout.corpus.folder)}),
            profile=json.dumps({"lines": summary.lines, "units": summary.units}),
        )
        return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])


def _text(value: object) -> str:
    return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:5000]


def _now() -> int:
    return int(time.time() * 1000)
