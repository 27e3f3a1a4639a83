"""Export into a folder that the user names, without destroying any of the user's files.

An export may overwrite or delete a file only if toksweep wrote it and it is not an input of the
sweep. A file counts as toksweep's if the folder's choice.json lists its digest. Only tokenizer
files are touched, so a model's weights can share the folder.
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
    """Raise an InputError if exporting to this folder would overwrite an input or a user's file.

    A user's files in the sweep's own best/ are safe, because that folder is moved to previous/.
    """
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
    """The existing files that an export to this folder would replace.

    Raises an InputError if toksweep did not write one of them, or if it has been edited since.
    """
    present = [folder / name for name in exported_names(folder) if os.path.lexists(folder / name)]
    record = record_in(folder)
    record = record and with_file_digests(record, folder)
    for file in present:
        if not (file.is_file() and record and _is_listed(file, folder, record)):
            raise _not_ours(file)
    return present


def replace_files(old: Sequence[Path], draft: Path, folder: Path) -> None:
    """Replace the `old` files in `folder` with those in `draft`, or change nothing on an error.

    The order of the steps matters if the process is killed. Old files go before new ones arrive, so
    two exports are never mixed. choice.json is removed last and added first, because a later export
    replaces only the files that choice.json lists.
    """
    places = (".", REFIT)
    names = [Path(at, name) for at in places for name in reversed(exported_names(draft / at))]
    names = [name for name in names if (draft / name).exists()]
    # Check again here, since the file names of an extended tokenizer are known only now.
    for target in map(folder.joinpath, names):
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
        with suppress(OSError):  # rmdir fails if the folder still has files.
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
    with suppress(FileNotFoundError):  # If the move itself failed, there is nothing to undo.
        target.rename(source)


def _inputs(config: Config) -> Iterator[Path]:
    for source in config.inputs:
        yield from map(Path, [source] if os.path.lexists(source) else glob.glob(source))  # noqa: PTH207


def _is_listed(file: Path, folder: Path, record: Choice | Refit) -> bool:
    name = file.relative_to(folder).as_posix()
    return name == CHOICE or (record.files or {}).get(name) == file_digest(file)
