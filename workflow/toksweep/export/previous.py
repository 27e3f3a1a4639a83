"""Replace a sweep's best/ folder, and keep the old one as previous/<n>/.

A model may depend on the old winner's ids, and the user may have edited or added files. So best/ is
never changed in place: the whole folder is renamed, and a new one takes its name.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from toksweep.errors import printable
from toksweep.store.choice import CHOICE, REFIT, exported_names, record_in
from toksweep.store.files import copy_folder
from toksweep.store.layout import Layout


def is_sweeps_best(folder: Path, layout: Layout) -> bool:
    return folder.resolve() == layout.best.resolve()


def replace_best(draft: Path, layout: Layout) -> None:
    """Replace best/ with the files in the folder `draft`. The caller must hold the sweep's lock.

    Even if the process is killed, the old files all survive, in best/ or in previous/, and best/ is
    never left half written.
    """
    best, old, new = layout.best.absolute(), _exported(layout.best), _exported(draft)
    if old == new:
        return
    # Copy the draft into the sweep's folder first, because a rename cannot cross file systems.
    staged = layout.state.absolute() / "best"
    shutil.rmtree(staged, ignore_errors=True)
    copy_folder(draft, staged)
    if _only_gains_a_refit(old, new) and not os.path.lexists(best / REFIT):
        (staged / REFIT).rename(best / REFIT)
        shutil.rmtree(staged)
    elif _holds_nothing(best):
        (best / CHOICE).unlink(missing_ok=True)
        staged.rename(best)
    else:
        kept = layout.previous.absolute() / str(max(_numbers(layout), default=0) + 1)
        kept.parent.mkdir(exist_ok=True)
        try:
            best.rename(kept)
            staged.rename(best)
        finally:
            if not os.path.lexists(best):
                kept.rename(best)


@contextmanager
def announcing_previous(layout: Layout) -> Iterator[None]:
    """When the block ends, tell the user if an earlier best/ was moved to previous/.

    This compares the folder before and after, so it works even if a cluster job made the move or
    the block fails.
    """
    before = _numbers(layout)
    try:
        yield
    finally:
        for number in sorted(_numbers(layout) - before):
            kept = printable(str(layout.previous / str(number)))
            print(f"best/ has changed. All that it held before is kept in {kept}", file=sys.stderr)


def _exported(folder: Path) -> dict[Path, bytes]:
    """The content of each exported file in the folder. Files that the user added are ignored."""
    places = (".", REFIT) if (folder / REFIT / CHOICE).exists() else (".",)
    names = [Path(place, name) for place in places for name in exported_names(folder / place)]
    return {name: (folder / name).read_bytes() for name in names if (folder / name).is_file()}


def _only_gains_a_refit(old: dict[Path, bytes], new: dict[Path, bytes]) -> bool:
    return bool(old) and old == {name: new[name] for name in new if name.parts[0] != REFIT}


def _holds_nothing(best: Path) -> bool:
    """Whether best/ is empty, or holds only the choice.json of a sweep that had no winner."""
    if best.is_symlink():
        return False
    names, record = [file.name for file in best.glob("*")], record_in(best)
    return not names or (names == [CHOICE] and record is not None and not record.variant)


def _numbers(layout: Layout) -> set[int]:
    return {int(path.name) for path in layout.previous.glob("*") if path.name.isdecimal()}
