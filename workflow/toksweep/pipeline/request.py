"""A sweep as it was asked for. Jobs are separate processes, so they read it from the folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toksweep.config.convert import convert, plain
from toksweep.config.schema import Config, storable
from toksweep.config.uri import URI_VARIABLE, job_environment
from toksweep.reading.parts import Listing
from toksweep.store.files import read_record, write_record
from toksweep.store.layout import Layout

FOLDER_VARIABLE = "TOKSWEEP_SWEEP"


@dataclass(frozen=True)
class Request:
    layout: Layout
    config: Config
    corpus_files: dict[str, str]  # each path, and its fingerprint
    baseline_files: dict[str, str]
    versions: dict[str, str]
    tracking_uri: str  # empty without tracking
    base_files: dict[str, str] = field(default_factory=dict)  # each name, and its path
    notice: str = ""  # the units that were chosen for the user, and why
    listing: Listing = field(default_factory=Listing)

    @classmethod
    def load(cls) -> "Request":
        """The request that a parent process has saved, and named in the environment."""
        layout = Layout(Path(os.environ[FOLDER_VARIABLE]))
        record = read_record(layout.request)
        config = convert(Config, record.pop("config"))
        record["listing"] = convert(Listing, record["listing"])
        return cls(layout, config, **record, tracking_uri=os.environ[URI_VARIABLE])

    def save(self) -> None:
        record: dict[str, Any] = vars(self) | {"config": storable(self.config)}
        record["listing"] = plain(self.listing)
        del record["layout"], record["tracking_uri"]
        write_record(self.layout.request, record)

    @property
    def environment(self) -> dict[str, str]:
        """What the jobs need. The URI is never saved, because it may hold a password."""
        return {
            FOLDER_VARIABLE: str(self.layout.folder),
            **job_environment(self.tracking_uri),
            "PYTHONUTF8": "1",
            "OPENBLAS_NUM_THREADS": "1",  # Otherwise NumPy would use more cores than a job has.
        }
