"""Take note of what a sweep will read: its files' digests, and its libraries' versions."""

import platform
from importlib.metadata import version
from pathlib import Path

from toksweep.config.schema import Config
from toksweep.config.uri import tracking_uri
from toksweep.errors import InputError
from toksweep.pipeline.request import Request
from toksweep.reading.finding import find_files, main_files
from toksweep.store.files import file_digest
from toksweep.store.layout import Layout
from toksweep.training.pretrained import baseline_file
from toksweep.version import __version__

_LIBRARIES = ("tokenizers", "sentencepiece", "numpy", "mlflow", "snakemake")


def request_for(config: Config, out: Path) -> Request:
    baselines = [baseline_file(path) for path in map(Path, config.baselines) if path.is_absolute()]
    libraries = [*_LIBRARIES, *["torch"] * config.confirm.enabled]
    return Request(
        layout=Layout(out / config.name),
        config=config,
        corpus_files={str(file): file_digest(file) for file in _corpus_files(config)},
        baseline_files={str(file): file_digest(file) for file in baselines},
        versions={"toksweep": __version__, "python": platform.python_version()}
        | {library: _installed(library) for library in libraries},
        tracking_uri=tracking_uri(config.tracking.uri, out) if config.tracking.enabled else "",
    )


def _corpus_files(config: Config) -> list[Path]:
    corpus, inventory = config.corpus, config.units.inventory
    files = [*main_files(corpus), *find_files([*corpus.validation, *corpus.test])]
    if corpus.gold:
        if not Path(corpus.gold).is_file():
            raise InputError(f"corpus.gold: {corpus.gold}: no such file. Check the path.")
        files.append(Path(corpus.gold))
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
