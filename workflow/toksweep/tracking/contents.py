"""What each of a sweep's runs should hold, worked out from the sweep's files alone."""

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
    """What one run should hold. MLflow cannot change a param, so what may change is not one."""

    name: str
    params: Mapping[str, object]
    metrics: Mapping[str, float]
    tags: Mapping[str, str]
    files: Sequence[Path]
    files_digest: str = ""  # With none, the files are uploaded every time.
    curves: Mapping[str, Sequence[float]] = field(default_factory=dict)
    failed: bool = False


class SweepContents:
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
        """Only settings whose change starts a new parent run can be params."""
        settings = self.settings
        units = {key: value for key, value in settings["units"].items() if key != "inventory"}
        return {
            **{key: settings[key] for key in ("seed", "preprocess", "byte_fallback")},
            "special_tokens": list(self.results.config.language.special_tokens),
            **{f"units.{key}": value for key, value in units.items()},
            "max_token_units": settings["sweep"]["max_token_units"],
            "effort": settings["training"]["effort"],
        }


def group_key(label: str) -> str:
    """A group's part of a metric's key: `group/en`, or `group/pt_BR_--1f0c…` for `pt(BR)`.

    MLflow allows few characters in a key, and reads a key as a path. Any label that it might
    refuse gets a digest after `--`, which no plain label holds, so distinct labels stay distinct.
    """
    if len(label) <= _LABEL_CHARACTERS and _PLAIN_LABEL.fullmatch(label):
        return GROUP_PREFIX + label
    readable = re.sub(r"\W+", "_", label)[:_LABEL_CHARACTERS]
    return f"{GROUP_PREFIX}{readable}--{digest(label)}"
