"""A sweep as it was asked for. Jobs are separate processes, so they read it from the folder."""

import os
import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from toksweep.config.convert import convert
from toksweep.config.load import storable
from toksweep.config.schema import Config
from toksweep.config.uri import URI_VARIABLE, job_environment, tracking_uri
from toksweep.corpus.sources import find_files, main_files
from toksweep.errors import InputError
from toksweep.store.files import file_digest, read_record, write_record
from toksweep.store.layout import Layout
from toksweep.version import __version__

FOLDER_VARIABLE = "TOKSWEEP_SWEEP"
_LIBRARIES = ("tokenizers", "sentencepiece", "numpy", "transformers", "mlflow", "snakemake")


@dataclass(frozen=True)
class Request:
    layout: Layout
    config: Config
    corpus_files: dict[str, str]  # each path, and the SHA-256 of its content
    baseline_files: dict[str, str]
    versions: dict[str, str]
    tracking_uri: str  # empty without tracking

    @classmethod
    def of(cls, config: Config, out: Path) -> "Request":
        from toksweep.measure.baselines import baseline_file

        baselines = [
            baseline_file(path) for path in map(Path, config.baselines) if path.is_absolute()
        ]
        libraries = [*_LIBRARIES, *["torch"] * config.confirm.enabled]
        return cls(
            layout=Layout(out / config.name),
            config=config,
            corpus_files={str(file): file_digest(file) for file in _corpus_files(config)},
            baseline_files={str(file): file_digest(file) for file in baselines},
            versions={"toksweep": __version__, "python": platform.python_version()}
            | {library: _installed(library) for library in libraries},
            tracking_uri=tracking_uri(config.tracking.uri, out) if config.tracking.enabled else "",
        )

    @classmethod
    def load(cls) -> "Request":
        """The request that a parent process has saved, and named in the environment."""
        layout = Layout(Path(os.environ[FOLDER_VARIABLE]))
        record = read_record(layout.request)
        config = convert(Config, record.pop("config"))
        return cls(layout, config, **record, tracking_uri=os.environ[URI_VARIABLE])

    def save(self) -> None:
        record: dict[str, Any] = vars(self) | {"config": storable(self.config)}
        del record["layout"], record["tracking_uri"]
        write_record(self.layout.request, record)

    @property
    def environment(self) -> dict[str, str]:
        """What `load` needs. The URI is never saved, because it may hold a password."""
        return {FOLDER_VARIABLE: str(self.layout.folder), **job_environment(self.tracking_uri)}


def _corpus_files(config: Config) -> list[Path]:
    corpus, inventory = config.corpus, config.units.inventory
    files = [*main_files(corpus), *find_files([*corpus.validation, *corpus.test])]
    if not isinstance(inventory, str):
        return files
    if not Path(inventory).is_file():
        raise InputError(f"units.inventory: {inventory}: no such file. Give a file, or a [list].")
    return [*files, Path(inventory)]


def _installed(library: str) -> str:
    try:
        return version(library)
    except ImportError:  # It may be there under another name, such as mlflow-skinny.
        return "unknown"
