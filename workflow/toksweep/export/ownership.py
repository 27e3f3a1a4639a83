"""What an export may replace in a folder that the user names, and the one way to replace it.

Every path that an export writes or deletes is new, or provably toksweep's own, and is not an
input. The proof is a choice.json of ours that lists the file's digest. Only a tokenizer's
files are ever touched, so a model's weights can share the folder.
"""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from toksweep.config.schema import Config
from toksweep.errors import InputError
from toksweep.export.previous import is_sweeps_best
from toksweep.store.choice import (
    CHOICE,
    EXPORTED,
    REFIT,
    Choice,
    Refit,
    exported_names,
    record_in,
)
from toksweep.store.files import copy_folder, file_digest
from toksweep.store.layout import Layout
from toksweep.store.upgrades import with_file_digests


def require_writable(folder: Path, config: Config, layout: Layout) -> None:
    """Refuse an export that would lose something. The sweep's own best/ goes to previous/ whole."""
    is_best = is_sweeps_best(folder, layout)
    if not is_best and any(map(_keeps_winners, [folder.resolve(), *folder.resolve().parents])):
        raise InputError(f"{folder} is where a sweep keeps its winners. Export to another folder.")
    for place in (folder,) if is_best else (folder, folder / REFIT):
        if os.path.lexists(place) and not place.is_dir():
            raise InputError(f"{place} is not a folder. Move it, or export to another place.")
        changed = {path.resolve() for path in (place, *map(place.joinpath, EXPORTED))}
        for source in _inputs(config):
            if source.resolve() in changed:
                raise InputError(
                    f"{source} is an input of this sweep, and an export to {place} would change "
                    "it. Name another folder, or give the sweep a copy of it."
                )
        if not is_best:
            own_files(place)


def own_files(folder: Path) -> list[Path]:
    """The files that an export to this folder would replace. Refuses if it may not replace one."""
    present = [folder / name for name in exported_names(folder) if os.path.lexists(folder / name)]
    record = record_in(folder)
    record = record and with_file_digests(record, folder)
    for file in present:
        if not (file.is_file() and record and _is_listed(file, folder, record)):
            raise _not_ours(file)
    return present


def replace_files(old: Sequence[Path], draft: Path, folder: Path) -> None:
    """Put a draft's files in the place of the `old` ones: all of them, or on any error none.

    The old files leave before the new ones come, with choice.json last out and first in. Even a
    killed process thus leaves no mix of two exports, and no file that the next one would refuse.
    """
    places = (".", REFIT)
    names = [Path(at, name) for at in places for name in reversed(exported_names(draft / at))]
    names = [name for name in names if (draft / name).exists()]
    for target in map(folder.joinpath, names):  # Only the draft tells which files its base has.
        if os.path.lexists(target) and target not in old:
            raise _not_ours(target)
    folder.mkdir(parents=True, exist_ok=True)
    # Renaming cannot cross file systems, so the draft is first copied beside its destination.
    with TemporaryDirectory(prefix=".toksweep-", dir=folder) as beside, ExitStack() as undo:
        staged = Path(beside, "new")
        copy_folder(draft, staged)
        moves = [(file, Path(beside, f"old-{n}")) for n, file in enumerate(old)]
        moves += [(staged / name, folder / name) for name in names]
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(_move_back, target, source)
            source.rename(target)
        undo.pop_all()
    for emptied in sorted({file.parent for file in old} - {folder}, reverse=True):
        with suppress(OSError):  # It stays unless it is empty.
            emptied.rmdir()


def _not_ours(file: Path) -> InputError:
    return InputError(
        f"{file} was not written by toksweep, or has changed since, and an export would "
        "replace it. Move it, or export to another folder."
    )


def _keeps_winners(folder: Path) -> bool:
    sweep = Layout(folder.parent)
    is_sweep = sweep.state.exists() or sweep.leaderboard.exists()
    return folder in (sweep.best, sweep.previous) and is_sweep


def _move_back(target: Path, source: Path) -> None:
    with suppress(FileNotFoundError):  # The move that failed has nothing to undo.
        target.rename(source)


def _inputs(config: Config) -> Iterator[Path]:
    for source in config.inputs:
        yield from map(Path, [source] if os.path.lexists(source) else glob.glob(source))  # noqa: PTH207


def _is_listed(file: Path, folder: Path, record: Choice | Refit) -> bool:
    name = file.relative_to(folder).as_posix()
    return name == CHOICE or (record.files or {}).get(name) == file_digest(file)
