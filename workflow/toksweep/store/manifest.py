"""manifest.json: what went into a sweep and what came out, enough to run it again."""

import os
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toksweep.config.convert import convert
from toksweep.config.migrations import migrated
from toksweep.config.schema import Config
from toksweep.errors import InputError
from toksweep.store.files import damaged, file_digest, read_record
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row, read_groups, read_leaderboard
from toksweep.store.upgrades import layout_of, never_measured, stored_verdict
from toksweep.store.verdict import Verdict
from toksweep.version import FORMAT_VERSION


@dataclass(frozen=True)
class Manifest:
    config: dict[str, Any]
    seed: int
    versions: dict[str, str]
    inputs: dict[str, str]  # each file that was read, and its SHA-256
    relative_paths: dict[str, str]  # the config's paths as seen from the sweep folder
    splits: dict[str, str]
    tokenizers: dict[str, str]
    winner: str | None
    rows: list[str] = field(default_factory=list)  # each variant, to detect lost leaderboard rows
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each other result file
    format_version: int = FORMAT_VERSION


def tokenizer_digests(layout: Layout, rows: Sequence[Row]) -> dict[str, str]:
    files = {
        row.variant: layout.variant(row.variant).tokenizer for row in rows if row.status == "ok"
    }
    return {name: file_digest(file) for name, file in sorted(files.items()) if file.exists()}


def relative_paths(config: Config, folder: Path) -> dict[str, str]:
    paths = filter(os.path.isabs, config.inputs)
    return {path: os.path.relpath(path, folder) for path in paths}


@dataclass(frozen=True)
class Results:
    """A finished sweep."""

    layout: Layout
    manifest: Manifest
    config: Config
    rows: list[Row]

    @classmethod
    def open(cls, folder: Path) -> "Results":
        """Read a finished sweep from its folder.

        A sweep of an earlier format is upgraded here, so other code sees only the current format.
        """
        layout = Layout(folder)
        if not layout.manifest.exists():
            raise InputError(f"{folder}: no finished sweep here. {_where_to_look(layout)}")
        manifest = read_record(layout.manifest, Manifest)
        layout = layout_of(folder, manifest.format_version)
        config = convert(Config, migrated(manifest.config, manifest.format_version))
        rows = read_leaderboard(layout.leaderboard, manifest.rows or manifest.tokenizers)
        if config.corpus.has_groups and layout.groups.exists():
            grouped = {row.variant for row in read_groups(layout.groups)}
            if not grouped.issuperset(manifest.tokenizers):
                raise damaged(layout.groups)
        return cls(layout, manifest, config, rows)

    @property
    def earlier_verdict(self) -> Verdict | None:
        """The stored verdict if an earlier release made this sweep, and otherwise None.

        Earlier releases chose by another rule, so their verdict cannot be computed again.
        """
        manifest = self.manifest
        if manifest.format_version == FORMAT_VERSION:
            return None
        objective, release = self.config.select.objective, manifest.versions["toksweep"]
        return stored_verdict(self.layout, manifest.winner, objective, release)

    def require_figures(self, wanted: Set[str]) -> None:
        """Raise an error if the release that made this sweep did not measure a wanted figure."""
        stored = {name for row in self.rows for name in row.figures}
        if missing := wanted & never_measured(self.manifest.format_version, stored):
            raise InputError(
                f"{self.layout.folder} was made by toksweep {self.manifest.versions['toksweep']}, "
                f"which did not measure {min(missing)}. Repeat its `toksweep run` command first."
            )

    def require_files(self) -> None:
        """Raise an error if the sweep's folder has no corpus, as in a copy of its results alone."""
        if not self.layout.corpus.summary_file.exists():
            raise InputError(
                f"{self.layout.folder} holds a sweep's figures but not its corpus and tokenizers. "
                "Run the sweep to get them."
            )


def _where_to_look(layout: Layout) -> str:
    if layout.request.exists():
        return "Its last run did not end; run the same command again."
    inside = sorted(str(manifest.parent) for manifest in layout.folder.glob("*/manifest.json"))
    return f"Name one of: {', '.join(inside)}" if inside else "Name a folder such as results/NAME."
