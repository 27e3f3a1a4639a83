"""Refuse to start a sweep that would overwrite the user's files.

A sweep writes only to a new folder or to one that a sweep made, and never over its own inputs. It
replaces the results of another corpus only if the user set the sweep's name explicitly.
"""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from toksweep.errors import InputError
from toksweep.pipeline.request import Request
from toksweep.store.files import NewerFormatError, read_record
from toksweep.store.layout import OWN_NAMES, Layout
from toksweep.store.manifest import Manifest, relative_paths


def require_own_folder(layout: Layout) -> None:
    """Raise an InputError unless the sweep's folder is new, empty or was made by a sweep."""
    folder = layout.folder
    if any(path.is_file() for path in (folder, folder.parent)):
        raise InputError(f"{folder}: a file is in the way. Choose another --out or name.")
    is_ours = _manifest(layout) or layout.request.exists() or layout.lock.exists()
    if not is_ours and any(path.is_file() for path in folder.rglob("*")):
        raise InputError(
            f"{folder} holds files that are not a sweep's. Choose another --out or name."
        )


def require_inputs_elsewhere(request: Request, config_files: Sequence[Path]) -> None:
    """Raise an InputError if an input file lies where the sweep writes its outputs."""
    # A corpus may have many thousands of files, and strings compare far faster than Paths.
    written = tuple(f"{(request.layout.folder / name).resolve()}{os.sep}" for name in OWN_NAMES)
    for file in (*request.corpus_files, *request.baseline_files, *map(str, config_files)):
        if f"{os.path.realpath(file)}{os.sep}".startswith(written):
            raise InputError(
                f"{file} is an input, and this sweep would overwrite it. "
                "Copy it elsewhere, or choose another folder: --set name=other"
            )


def require_same_corpus(request: Request) -> None:
    """Raise an InputError if the sweep's folder holds the results of a different corpus.

    By default a sweep is named after its corpus file, and two corpora can have the same file name.
    """
    layout, config = request.layout, request.config
    if not (stored := _manifest(layout)):
        return
    # Compare only the first path, which is the one that names the sweep.
    corpus = stored.config["corpus"]
    sources = [corpus, *corpus.get("sources", {}).values()]
    before, now = [path for its in sources for path in its["path"]][:1], config.corpus.paths()[:1]
    is_same = before == now  # the same path, even if edited, or both corpora are generated
    if before and now:
        is_same = (
            Path(before[0]).resolve() == Path(now[0]).resolve()
            # The corpus was moved together with the sweep's folder.
            or stored.relative_paths.get(before[0]) == relative_paths(config, layout.folder)[now[0]]
            # The corpus is a copy, with the same content.
            or {*request.corpus_files.values()} <= {*stored.inputs.values()}
        )
    if not is_same:
        raise InputError(
            f"{layout.folder} holds the sweep of {', '.join(before) or 'a generated corpus'}. "
            "Keep both with --set name=other, or replace it with "
            f"--set name={shlex.quote(config.name)}"
        )


def _manifest(layout: Layout) -> Manifest | None:
    try:
        return read_record(layout.manifest, Manifest)
    except NewerFormatError:
        raise
    except InputError:
        return None
