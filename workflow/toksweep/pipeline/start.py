"""Make a sweep's folder ready for Snakemake, for `toksweep run` and plain `snakemake` alike."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from toksweep.config.checks import check, check_extras
from toksweep.config.load import is_given, load_config
from toksweep.config.schema import Config
from toksweep.corpus.defaults import with_corpus_defaults
from toksweep.errors import SweepError
from toksweep.pipeline.inputs import request_for
from toksweep.pipeline.ownership import (
    require_inputs_elsewhere,
    require_own_folder,
    require_same_corpus,
)
from toksweep.pipeline.repair import discard_unsound_outputs
from toksweep.pipeline.request import Request
from toksweep.store.files import digest, write_text
from toksweep.store.layout import Layout
from toksweep.training.plan import check_grid

_GRACE_SECONDS = 2  # The processes of a killed run take a moment to end.


def make_request(
    files: Sequence[Path],
    corpus: Sequence[str],
    settings: Mapping[str, Any],
    out: Path,
    records: Sequence[str] | None = None,
) -> Request:
    """What a user asks for. `records` are a corpus that is not in a file, and get a copy."""
    config = load_config(files, corpus, settings)
    is_named = is_given("name", files, settings)
    if records is not None:
        config = _with_copy(records, config, out, keeps_name=is_named or bool(files))
    request = checked_request(config, out)
    require_inputs_elsewhere(request, files)
    if not is_named:
        require_same_corpus(request)
    return request


def checked_request(config: Config, out: Path) -> Request:
    config = with_corpus_defaults(config)
    check(config)
    check_extras(config)
    check_grid(config)
    request = request_for(config, out.expanduser().resolve())
    require_own_folder(request.layout)
    return request


@contextmanager
def started(request: Request) -> Iterator[None]:
    """Hold the sweep's folder, with the request saved in it for the jobs."""
    with locked(request.layout):
        discard_unsound_outputs(request)
        request.save()
        yield


@contextmanager
def locked(layout: Layout) -> Iterator[None]:
    """One run of a sweep at a time. The system frees the lock however its holder ends."""
    layout.state.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(layout.lock).acquire(_GRACE_SECONDS)
    except Timeout:
        raise SweepError(
            f"{layout.folder} is in use: this sweep is already running. "
            "Wait for it, or run under another name: --set name=other"
        ) from None
    with held:
        yield


def _with_copy(records: Sequence[str], config: Config, out: Path, *, keeps_name: bool) -> Config:
    """The copy is named after its content, so other text never takes its place."""
    json_lines = "".join(json.dumps(record) + "\n" for record in records)
    stem = f"lines-{digest(json_lines)[:8]}"
    name = config.name if keeps_name else stem
    layout = Layout(out.expanduser().resolve() / name)
    require_own_folder(layout)
    copy = layout.folder / "input" / f"{stem}.jsonl"
    with locked(layout):
        write_text(copy, json_lines)
    corpus = replace(
        config.corpus, path=[str(copy)], generator=None, format=None, column=None, encoding=None
    )
    return replace(config, name=name, corpus=corpus)
