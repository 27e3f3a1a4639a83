"""The description of a sweep to run. It is saved in the sweep's folder for the jobs to read."""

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
    """Everything that a sweep's jobs need: its folder, config, input files and library versions."""

    layout: Layout
    config: Config
    corpus_files: dict[str, str]  # the fingerprint of each file, by path
    baseline_files: dict[str, str]
    versions: dict[str, str]
    tracking_uri: str  # empty without tracking
    # The path of each file of the tokenizer to extend, by file name.
    base_files: dict[str, str] = field(default_factory=dict)
    notice: str = ""  # tells the user which units were chosen automatically, and why
    listing: Listing = field(default_factory=Listing)

    @classmethod
    def load(cls) -> "Request":
        """Load the description of the sweep from the folder in the variable TOKSWEEP_SWEEP."""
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
        """The environment variables for jobs.

        The tracking URI is passed this way and never saved, because it may hold a password.
        """
        return {
            FOLDER_VARIABLE: str(self.layout.folder),
            **job_environment(self.tracking_uri),
            "PYTHONUTF8": "1",
            "OPENBLAS_NUM_THREADS": "1",  # Otherwise NumPy would use more cores than a job has.
        }
