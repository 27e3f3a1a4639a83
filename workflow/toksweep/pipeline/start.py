"""Check a sweep's settings and prepare its folder, for both `toksweep run` and `snakemake`."""

import json
import platform
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from toksweep.config.checks import check, check_extras
from toksweep.config.load import given_keys, load_config
from toksweep.config.schema import Config
from toksweep.config.uri import tracking_uri
from toksweep.corpus.defaults import settled
from toksweep.errors import InputError, SweepError
from toksweep.export.previous import announcing_previous
from toksweep.pipeline.fingerprints import fingerprints
from toksweep.pipeline.ownership import (
    require_inputs_elsewhere,
    require_own_folder,
    require_same_corpus,
)
from toksweep.pipeline.repair import discard_unsound_outputs
from toksweep.pipeline.request import Request
from toksweep.reading.parts import Listing
from toksweep.store.files import digest, write_text
from toksweep.store.layout import Layout
from toksweep.training.extension.base import Base
from toksweep.training.hub import download
from toksweep.training.plan import check_grid
from toksweep.training.pretrained import files_read
from toksweep.version import __version__

# How long to wait for the lock, since the processes of a killed run take a moment to end.
_GRACE_SECONDS = 2
_LIBRARIES = ("tokenizers", "sentencepiece", "numpy", "mlflow", "snakemake")


def make_request(
    files: Sequence[Path], corpus: Sequence[str], settings: Mapping[str, Any], out: Path
) -> Request:
    """Build a sweep's request from config files, corpus paths and individual settings.

    Raises an InputError if the settings are invalid or the sweep would overwrite the user's files.
    """
    config, notice = settled(files, corpus, settings)
    request = replace(checked_request(config, out), notice=notice)
    require_inputs_elsewhere(request, files)
    if "name" not in given_keys(files, settings):
        require_same_corpus(request)
    return request


@contextmanager
def request_for_lines(
    files: Sequence[Path], records: Sequence[str], settings: Mapping[str, Any], out: Path
) -> Iterator[Request]:
    """Yield the request for a sweep over strings in memory, after saving them to a file.

    The file is in the sweep's folder and is named after its content, so other text never overwrites
    it. It is removed again if the sweep rejects its input.
    """
    json_lines = "".join(json.dumps(record) + "\n" for record in records)
    stem = f"lines-{digest(json_lines)[:8]}"
    config = load_config(files, (), settings)
    name = config.name if files or "name" in settings else stem
    layout = Layout(out.expanduser().resolve() / name)
    require_own_folder(layout)
    copy = layout.folder / "input" / f"{stem}.jsonl"
    new = [path for path in (copy, *copy.parents) if not path.exists()]
    reading = {f"corpus.{key}": None for key in ("format", "column", "encoding")}
    try:
        with locked(layout):
            write_text(copy, json_lines)
        named = {"name": name} if name == stem else {}
        yield make_request(files, [str(copy)], {**settings, **reading, **named}, out)
    except InputError as error:
        # The copy is deleted below, so the message should not name it.
        error.args = (str(error).replace(str(copy), "lines"),)
        if layout.folder in new:
            shutil.rmtree(layout.folder)
        for path in new:
            with suppress(OSError):  # Another sweep may be using a parent folder by now.
                path.unlink() if path == copy else path.rmdir()
        raise


def checked_request(config: Config, out: Path) -> Request:
    """Validate the config and the output folder, and build the sweep's request."""
    check(config)
    check_extras(config)
    check_grid(config)
    request = _request_for(config, out.expanduser().resolve())
    require_own_folder(request.layout)
    return request


@contextmanager
def started(request: Request) -> Iterator[None]:
    """Lock the sweep's folder, delete its outdated outputs, and save `request` for jobs to read."""
    with locked(request.layout):
        discard_unsound_outputs(request)
        request.save()
        yield


@contextmanager
def locked(layout: Layout) -> Iterator[None]:
    """Lock the sweep's folder against other runs. The lock is freed even if the process dies."""
    layout.state.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(layout.lock).acquire(_GRACE_SECONDS)
    except Timeout:
        raise SweepError(
            f"{layout.folder} is in use: this sweep is already running. "
            "Wait for it, or run under another name: --set name=other"
        ) from None
    with held, announcing_previous(layout):
        yield


def _request_for(config: Config, out: Path) -> Request:
    """Describe the sweep for its jobs: the config, fingerprints of inputs and library versions."""
    baselines = [file for source in config.baselines for file in _baseline_files(source)]
    libraries = [*_LIBRARIES, "torch"] if config.confirm.enabled else list(_LIBRARIES)
    base = _base_files(config)
    listing = Listing.of(config.corpus)
    others = [*_other_inputs(config), *base.values()]
    return Request(
        base_files={name: str(file) for name, file in base.items()},
        layout=Layout(out / config.name),
        config=config,
        listing=listing,
        corpus_files=fingerprints(listing.files, by_content=not listing.is_large)
        | fingerprints(others),
        baseline_files=fingerprints(baselines),
        versions={"toksweep": __version__, "python": platform.python_version()}
        | {library: _installed(library) for library in libraries},
        tracking_uri=tracking_uri(config.tracking.uri, out) if config.tracking.enabled else "",
    )


def _baseline_files(source: str) -> list[Path]:
    """The local files of a baseline tokenizer.

    A baseline from the hub is downloaded now, because jobs may run on a node with no network.
    """
    if Path(source).is_absolute():
        return files_read(Path(source))
    try:
        return [download(source)]
    except InputError:
        # Let the sweep go on. The baseline's job will try again, and report the cause.
        return []


def _base_files(config: Config) -> dict[str, Path]:
    """Fetch the files of the tokenizer to extend, if there is one.

    A tokenizer that cannot be extended is rejected here, before the sweep's folder is touched.
    """
    if not config.extend.base:
        return {}
    try:
        return dict(Base.fetched(config.extend.base, to_export=True).files)
    except InputError as error:
        raise InputError(f"extend.base: {error}") from None


def _other_inputs(config: Config) -> list[Path]:
    corpus, inventory = config.corpus, config.units.inventory
    files: list[Path] = []
    for key, path in {"corpus.gold": corpus.gold, "extend.keep": config.extend.keep}.items():
        if path and not Path(path).is_file():
            raise InputError(f"{key}: {path}: no such file. Check the path.")
        files += [Path(path)] if path else []
    if not isinstance(inventory, str):
        return files
    if not Path(inventory).is_file():
        raise InputError(f"units.inventory: {inventory}: no such file. Give a file, or a [list].")
    return [*files, Path(inventory)]


def _installed(library: str) -> str:
    try:
        return version(library)
    except ImportError:  # It may be installed under another name, such as mlflow-skinny.
        return "unknown"
