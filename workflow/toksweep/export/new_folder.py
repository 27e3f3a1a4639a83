"""Fill a new or empty folder, so that a failure leaves no partial output."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from toksweep.errors import InputError
from toksweep.wording import listed


def _require_empty(folder: Path, apart_from: str = "") -> None:
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name a new or an empty folder.")
    present = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    if names := sorted(present - {apart_from}):
        raise InputError(
            f"{folder} already holds {listed(names, 3)}, and nothing is overwritten. "
            "Name a new or an empty folder."
        )


@contextmanager
def draft_folder(within: Path | None = None) -> Iterator[Path]:
    """Yield an empty temporary folder with the usual permissions, and remove it afterwards."""
    with TemporaryDirectory(prefix=".toksweep-", dir=within) as temporary:
        # Use a subfolder, because the temporary folder itself is readable only by its owner.
        draft = Path(temporary, "draft")
        draft.mkdir()
        yield draft


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder, and move its files into `folder` if the block succeeds."""
    _require_empty(folder)
    # A rename cannot cross file systems, so work in the nearest folder that already exists.
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder, so {folder} cannot be made. Name another.")
    with draft_folder(nearest) as draft:
        yield draft
        # Keep an existing folder and move the files in: it may be a mount point or the working
        # directory.
        if nearest == folder:
            # Check again, in case files appeared while the block ran.
            _require_empty(folder, apart_from=draft.parent.name)
            for path in list(draft.iterdir()):
                path.rename(folder / path.name)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(folder)
