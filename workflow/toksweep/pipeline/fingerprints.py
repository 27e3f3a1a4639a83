"""Detect that an input file has changed, between two runs or during one.

A file's fingerprint is normally its SHA-256. Hashing a large corpus at every start would take
minutes, so each file of a large corpus is identified by its size and time stamps instead.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from toksweep.errors import InputError
from toksweep.store.files import file_digest

_STAMP = "stamp"


def fingerprints(files: Iterable[Path], *, by_content: bool = True) -> dict[str, str]:
    """Map each file's path to its digest, or to its size and time stamps if not `by_content`."""
    return {str(file): file_digest(file) if by_content else _stamp(file) for file in files}


@contextmanager
def unchanged(at_start: Mapping[str, str]) -> Iterator[None]:
    """Raise an InputError if a file differs from its fingerprint before or after the block."""
    stamps = {name: _stamp(Path(name)) for name in at_start}
    changed = [
        name
        for name, recorded in at_start.items()
        if recorded != (stamps[name] if recorded.startswith(_STAMP) else file_digest(Path(name)))
    ]
    if not changed:
        yield
        changed = [name for name, stamp in stamps.items() if _stamp(Path(name)) != stamp]
    if changed:
        raise InputError(f"{changed[0]} changed while the sweep was running. Run it again.")


def _stamp(file: Path) -> str:
    """The file's size, mtime and ctime. Programs can reset the mtime, but not the ctime."""
    status = file.stat()
    return f"{_STAMP} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
