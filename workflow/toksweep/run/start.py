"""Make a sweep's folder ready for Snakemake, for `toksweep run` and plain `snakemake` alike."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from toksweep.config.checks import check_extras
from toksweep.config.schema import Config
from toksweep.corpus.defaults import with_corpus_defaults
from toksweep.errors import InputError, SweepError
from toksweep.run.repair import discard_unsound_outputs
from toksweep.run.request import Request
from toksweep.store.files import read_record
from toksweep.store.layout import Layout
from toksweep.train.plan import check_grid

_GRACE_SECONDS = 2  # The processes of a killed run take a moment to end.


@contextmanager
def started(config: Config, out: Path) -> Iterator[Request]:
    """Check the request, and hold the sweep's folder for it."""
    config = with_corpus_defaults(config)
    check_extras(config)
    check_grid(config)
    request = Request.of(config, out.expanduser().resolve())
    _require_ours(request.layout)
    with locked(request.layout):
        discard_unsound_outputs(request)
        request.save()
        yield request


@contextmanager
def locked(layout: Layout) -> Iterator[None]:
    """One run of a sweep at a time. The system frees the lock however its holder ends."""
    layout.state.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(layout.state / "lock").acquire(_GRACE_SECONDS)
    except Timeout:
        raise SweepError(
            f"{layout.folder} is in use: this sweep is already running. "
            "Wait for it, or run under another name: --set name=other"
        ) from None
    with held:
        yield


def _require_ours(layout: Layout) -> None:
    """A sweep overwrites files, so it takes only a folder that is new, empty or a sweep's."""
    folder = layout.folder
    if any(path.is_file() for path in (folder, folder.parent)):
        raise InputError(f"{folder}: a file is in the way. Choose another --out or name.")
    if layout.manifest.exists() and b'"format_version"' in layout.manifest.read_bytes()[:100]:
        with suppress(ValueError):
            json.loads(layout.manifest.read_bytes())
            read_record(layout.manifest)  # refuses a newer format
    elif folder.exists() and not layout.state.exists() and any(folder.iterdir()):
        raise InputError(
            f"{folder} holds files that are not a sweep's. Choose another --out or name."
        )
