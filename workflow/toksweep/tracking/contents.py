"""Build the params, metrics, tags and artifacts of a sweep's MLflow runs from its files."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from toksweep.config.convert import plain
from toksweep.config.objectives import LM_BITS
from toksweep.store.choice import CHOICE, read_choice
from toksweep.store.files import digest
from toksweep.store.language_models import curves
from toksweep.store.leaderboard import GroupRow, Row, read_groups
from toksweep.store.manifest import Results
from toksweep.store.variant import read_resources

GROUP_PREFIX = "group/"
_PLAIN_LABEL = re.compile(r"\w+(?:[ .-]\w+)*")
_LABEL_CHARACTERS = 60


@dataclass(frozen=True)
class RunContents:
    """The data to log to one MLflow run.

    MLflow cannot update a param, so values that may change are logged as tags or metrics.
    """

    name: str
    params: Mapping[str, object]
    metrics: Mapping[str, float]
    tags: Mapping[str, str]
    files: Sequence[Path]
    files_digest: str = ""  # If this is empty, the files are uploaded every time.
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    failed: bool = False


class SweepContents:
    """Builds the contents of a sweep's parent run, and of the child run of each variant."""

    def __init__(self, results: Results) -> None:
        self.results, self.layout, self.manifest = results, results.layout, results.manifest
        self.settings = plain(results.config)
        self.groups: dict[str, list[GroupRow]] = defaultdict(list)
        for row in read_groups(self.layout.groups):
            self.groups[row.variant].append(row)

    def parent(self) -> RunContents:
        layout, choice = self.layout, read_choice(self.layout.best)
        labels = {row.group for rows in self.groups.values() for row in rows}
        files = (layout.leaderboard, layout.groups, layout.report, layout.manifest)
        return RunContents(
            name=self.results.config.name,
            params=self._shared_params(),
            metrics={f"test_{name}": value for name, value in choice.test.items()},
            tags={
                "winner": choice.variant or "none",
                "why": choice.why,
                **{key: json.dumps(self.settings[key]) for key in ("sweep", "select", "model")},
                **{group_key(label): label for label in labels},
            },
            files=[file for file in (*files, layout.best / CHOICE) if file.exists()],
        )

    def variant(self, row: Row) -> RunContents:
        files = self.layout.variant(row.variant)
        params = {
            "strategy": row.strategy,
            "algorithm": row.algorithm,
            "library": row.library,
            "requested_size": row.requested_size,
            "balance": row.balance,
        }
        metrics = dict(row.figures)
        if row.vocab_size:
            metrics |= {"vocab_size": row.vocab_size, **read_resources(files.resources).figures}
        for group in self.groups[row.variant]:
            key = group_key(group.group)
            metrics |= {f"{key}/{name}": value for name, value in group.figures.items()}
        return RunContents(
            name=row.variant,
            params=self._shared_params() | {k: v for k, v in params.items() if v not in ("", None)},
            metrics=metrics,
            tags={
                "status": row.status,
                "reason": row.reason,
                "derived": str(row.derived).lower(),
                "winner": str(row.variant == self.manifest.winner).lower(),
            },
            files=[file for file in (files.tokenizer, files.metrics) if file.exists()],
            files_digest=digest(self.manifest.tokenizers.get(row.variant), row.status),
            curves=curves(files.language_model) if row.has(LM_BITS) else {},
            failed=row.status == "failed",
        )

    def _shared_params(self) -> dict[str, object]:
        """The MLflow params that every run of the sweep has.

        MLflow cannot update a param. So a setting belongs here only if changing it makes toksweep
        create new runs.
        """
        settings = self.settings
        units = {key: value for key, value in settings["units"].items() if key != "inventory"}
        return {
            **{key: settings[key] for key in ("seed", "preprocess", "byte_fallback")},
            "special_tokens": list(self.results.config.syntax.special_tokens),
            **{f"units.{key}": value for key, value in units.items()},
            "max_token_units": settings["sweep"]["max_token_units"],
            "effort": settings["training"]["effort"],
        }


def group_key(label: str) -> str:
    """The prefix of a group's metric keys: `group/en`, or `group/pt_BR_--1f0c…` for `pt(BR)`.

    MLflow allows few characters in a key, and treats a key as a path. A label that MLflow might
    reject is simplified and gets `--` and a digest appended, so different labels never share a key.
    """
    if len(label) <= _LABEL_CHARACTERS and _PLAIN_LABEL.fullmatch(label):
        return GROUP_PREFIX + label
    readable = re.sub(r"\W+", "_", label)[:_LABEL_CHARACTERS]
    return f"{GROUP_PREFIX}{readable}--{digest(label)}"
