"""Compare a stored sweep with a fresh run of its config."""

import glob
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from toksweep.config.convert import plain
from toksweep.config.load import with_settings
from toksweep.config.objectives import LM_BITS, OBJECTIVES
from toksweep.config.schema import PATH_KEYS, Config, Files, Tracking
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results, tokenizer_digests

# The relative difference allowed in each metric. A language model's loss gets more room, because
# PyTorch gives identical results only on the same hardware.
_TOLERANCES = dict.fromkeys(OBJECTIVES, 1e-9) | {LM_BITS: 0.02}
del _TOLERANCES["vocab_size"]
_DECISIVE = ("toksweep", "tokenizers", "sentencepiece", "torch", "python")


@dataclass(frozen=True)
class Change:
    """One way in which a fresh run differs from the stored sweep."""

    variant: str  # empty for the sweep as a whole
    text: str


def config_to_repeat(stored: Results, corpus: Sequence[str] = ()) -> Config:
    """The stored sweep's config, with tracking off and with paths that are valid today.

    If an input file was moved together with the sweep's folder, its new place is used. `corpus`, if
    given, replaces the corpus paths.
    """

    def located(path: str) -> str:
        relative = stored.manifest.relative_paths.get(path)
        if relative is None:
            return path
        moved = os.path.normpath(stored.layout.folder.resolve() / relative)
        return moved if Path(moved).exists() or glob.glob(moved, recursive=True) else path  # noqa: PTH207

    def located_paths(files: Files) -> dict[str, list[str]]:
        given = {key: getattr(files, key) for key in PATH_KEYS}
        return {key: list(map(located, paths)) for key, paths in given.items() if paths}

    config = stored.config
    settings: dict[str, object] = {"baselines": list(map(located, config.baselines))}
    settings |= {f"corpus.{key}": paths for key, paths in located_paths(config.corpus).items()}
    sources = config.corpus.sources.items()
    settings["corpus.sources"] = {name: plain(its) | located_paths(its) for name, its in sources}
    if isinstance(config.units.inventory, str):
        settings["units.inventory"] = located(config.units.inventory)
    extend = config.extend
    single = {
        "corpus.gold": config.corpus.gold,
        "extend.base": extend.base,
        "extend.keep": extend.keep,
    }
    settings |= {key: located(path) for key, path in single.items() if path}
    if corpus:
        settings["corpus.path"] = list(corpus)
    return replace(with_settings(config, settings), tracking=Tracking(enabled=False))


def differences(stored: Results, fresh: Results) -> Iterator[Change]:
    """Yield each difference in the winner, the tokenizers and the metrics of two sweeps."""
    was, now = stored.manifest, fresh.manifest
    if was.winner != now.winner:
        yield Change("", f"the winner was {was.winner}, and is now {now.winner}")
    for name, found in tokenizer_digests(stored.layout, stored.rows).items():
        if found != was.tokenizers.get(name):
            yield Change(name, "the stored tokenizer is not the one that was recorded")
    before, after = ({row.variant: row for row in results.rows} for results in (stored, fresh))
    for name in sorted(before.keys() | after.keys()):
        if name not in before or name not in after:
            yield Change(name, f"only in the {'new' if name in after else 'stored'} sweep")
            continue
        if was.tokenizers.get(name) != now.tokenizers.get(name):
            yield Change(name, "another tokenizer")
        yield from _changed_figures(before[name], after[name])


def summarised(changes: Sequence[Change]) -> list[str]:
    """Summarise the changes as one line of text for each variant."""
    lines = []
    for variant, its_changes in groupby(changes, key=lambda change: change.variant):
        texts = [change.text for change in its_changes]
        more = f", and {len(texts) - 3} more" if len(texts) > 3 else ""
        prefix = f"{variant}: " if variant else ""
        lines.append(prefix + ", ".join(texts[:3]) + more)
    return lines


def likely_causes(stored: Results, fresh: Results) -> list[str]:
    """Possible reasons why two runs differ, such as changed inputs or library versions."""
    was, now = stored.manifest, fresh.manifest
    changed = [path for path, found in now.inputs.items() if found not in was.inputs.values()]
    causes = [f"{path} changed" for path in changed]
    if was.splits != now.splits:
        causes.insert(0, "the corpus changed: its splits are not the same")
    causes += [
        f"{library} was version {was.versions.get(library)}, and is now {now.versions.get(library)}"
        for library in _DECISIVE
        if was.versions.get(library) != now.versions.get(library)
    ]
    if any(row.status == "failed" for row in (*stored.rows, *fresh.rows)):
        causes.append("a variant failed in one of the runs")
    return causes or ["the stored files or toksweep's code were edited, or a hub baseline changed"]


def way_out(stored: Results, fresh: Results) -> str:
    """Tell the user which package versions to install to reproduce the stored sweep.

    Returns an empty string if those versions are already installed.
    """
    was, now = stored.manifest.versions, fresh.manifest.versions
    pins = [
        f"{package}=={was[package]}"
        for package in _DECISIVE
        if package != "python" and was.get(package) not in (None, "unknown", now.get(package))
    ]
    if not pins:
        return ""
    return (
        f"The same bytes are promised only by the versions that made it. Install {' '.join(pins)}."
    )


def _changed_figures(before: Row, after: Row) -> Iterator[Change]:
    for field in ("status", "vocab_size"):
        if (was := getattr(before, field)) != (now := getattr(after, field)):
            yield Change(before.variant, f"{field} {was} -> {now}")
    for metric, tolerance in _TOLERANCES.items():
        if before.has(metric) and not after.has(metric):
            yield Change(before.variant, f"no {metric}")
        elif before.has(metric):
            was, now = before[metric], after[metric]
            if not math.isclose(was, now, rel_tol=tolerance, abs_tol=1e-9):
                yield Change(before.variant, f"{metric} {was:.9g} -> {now:.9g}")
