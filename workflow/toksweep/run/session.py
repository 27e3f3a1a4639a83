"""Make a sweep's folder ready for Snakemake, for `toksweep run` and plain `snakemake` alike."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from toksweep.config.checks import check_extras
from toksweep.config.load import storable
from toksweep.config.schema import Config
from toksweep.config.uri import URI_VARIABLE, sqlite_file, tracking_uri
from toksweep.errors import InputError
from toksweep.run import receipts
from toksweep.run.keys import make_request
from toksweep.run.lock import lock
from toksweep.run.request import Request
from toksweep.store.files import read_record, write_record
from toksweep.store.layout import Layout
from toksweep.tracking.store import has_runs
from toksweep.train.plan import check_grid

SWEEP_VARIABLE = "TOKSWEEP_SWEEP"


@dataclass(frozen=True)
class Session:
    request: Request
    uri: str
    lock: TextIO

    @property
    def environment(self) -> dict[str, str]:
        """For Snakemake and its jobs. The URI travels only here, because it may hold a password."""
        return {SWEEP_VARIABLE: str(self.request.layout.folder), URI_VARIABLE: self.uri}


def begin(config: Config, out: Path) -> Session:
    check_extras(config)
    check_grid(config)
    out = out.expanduser().resolve()
    layout = Layout(out / config.name)
    uri = tracking_uri(config.tracking.uri, out) if config.tracking.enabled else ""
    request = make_request(config, layout, uri)
    _require_ours(layout)
    held = lock(layout)
    # We hold the lock, so Snakemake's own can only be left from a run that was killed.
    for leftover in ("locks", "incomplete"):
        shutil.rmtree(layout.folder / ".snakemake" / leftover, ignore_errors=True)
    record = {"keys": request.keys, "inputs": request.inputs, "versions": request.versions}
    write_record(layout.request, {"config": storable(config), **record})
    receipts.audit(request)
    if not _still_logged(request, uri):
        receipts.withdraw(request, "track")
    return Session(request, uri, held)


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


def _still_logged(request: Request, uri: str) -> bool:
    """Only an embedded store can be asked quickly; a server is brought up to date every time."""
    file = sqlite_file(uri)
    if not file or not request.is_done("track"):
        return False
    return has_runs(file, read_record(request.layout.logged_runs)["runs"])
