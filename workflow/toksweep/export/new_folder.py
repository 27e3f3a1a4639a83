"""Write a folder that holds nothing yet, whole or not at all."""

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
def new_folder(folder: Path) -> Iterator[Path]:
    """A draft whose files go into `folder` if the block ends well."""
    _require_empty(folder)
    # Renaming cannot cross file systems, so the draft is made as near to its place as can be.
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder, so {folder} cannot be made. Name another.")
    with TemporaryDirectory(prefix=".toksweep-", dir=nearest) as temporary:
        draft = Path(temporary, "draft")  # Unlike its parent, it has the usual permissions.
        draft.mkdir()
        yield draft
        if nearest == folder:  # It may be a mount point or the working folder, so it has to stay.
            _require_empty(folder, apart_from=Path(temporary).name)  # The work may have been long.
            for path in list(draft.iterdir()):
                path.rename(folder / path.name)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(folder)
