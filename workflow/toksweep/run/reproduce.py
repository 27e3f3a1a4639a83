"""Compare a stored sweep with a fresh run of its config."""

import glob
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from toksweep.config.checks import check
from toksweep.config.load import with_settings
from toksweep.config.objectives import LM_BITS
from toksweep.config.schema import Config, Tracking
from toksweep.measure.metrics import METRICS
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results, tokenizer_digests

# PyTorch promises the same floats only on the same hardware.
_TOLERANCES = dict.fromkeys(METRICS, 1e-9) | {LM_BITS: 0.02}
_DECISIVE = ("toksweep", "tokenizers", "sentencepiece", "torch", "python")


def config_to_repeat(stored: Results, corpus: Sequence[str] = ()) -> Config:
    """Files that moved along with the sweep are preferred to those where they once were."""

    def located(path: str) -> str:
        relative = stored.manifest.relative_paths.get(path)
        if relative is None:
            return path
        moved = os.path.normpath(stored.layout.folder.resolve() / relative)
        return moved if Path(moved).exists() or glob.glob(moved, recursive=True) else path  # noqa: PTH207

    config = stored.config
    settings: dict[str, object] = {"baselines": list(map(located, config.baselines))}
    for key in ("path", "validation", "test"):
        if paths := getattr(config.corpus, key):
            settings[f"corpus.{key}"] = list(map(located, paths))
    if isinstance(config.units.inventory, str):
        settings["units.inventory"] = located(config.units.inventory)
    if corpus:
        settings["corpus.path"] = list(corpus)
    config = replace(with_settings(config, settings), tracking=Tracking(enabled=False))
    check(config)
    return config


def differences(stored: Results, fresh: Results) -> Iterator[str]:
    was, now = stored.manifest, fresh.manifest
    if was.winner != now.winner:
        yield f"the winner was {was.winner}, and is now {now.winner}"
    for name, found in tokenizer_digests(stored.layout, stored.rows).items():
        if found != was.tokenizers.get(name):
            yield f"{name}: the stored tokenizer is not the one that the manifest records"
    before, after = ({row.variant: row for row in results.rows} for results in (stored, fresh))
    for name in sorted(before.keys() | after.keys()):
        if name not in before or name not in after:
            yield f"{name}: only in the {'stored' if name in before else 'new'} sweep"
        elif changes := list(_changes(before[name], after[name])):
            same_file = was.tokenizers.get(name) == now.tokenizers.get(name)
            more = f", and {len(changes) - 2} more" if len(changes) > 2 else ""
            file = "" if same_file else "another tokenizer; "
            yield f"{name}: {file}{', '.join(changes[:2])}{more}"
        elif was.tokenizers.get(name) != now.tokenizers.get(name):
            yield f"{name}: another tokenizer, with the same metrics"


def likely_causes(stored: Results, fresh: Results) -> list[str]:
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


def _changes(before: Row, after: Row) -> Iterator[str]:
    for field in ("status", "vocab_size"):
        if getattr(before, field) != getattr(after, field):
            yield f"{field} {getattr(before, field)} -> {getattr(after, field)}"
    for metric, tolerance in _TOLERANCES.items():
        if before.has(metric) and after.has(metric):
            if not math.isclose(before[metric], after[metric], rel_tol=tolerance, abs_tol=1e-9):
                yield f"{metric} {before[metric]:.9g} -> {after[metric]:.9g}"
        elif before.has(metric):
            yield f"no {metric}"
