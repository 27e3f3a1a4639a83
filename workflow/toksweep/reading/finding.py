"""Turn the files, folders and globs that a user names into a list of files."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.formats import has_known_suffix
from toksweep.reading.reading_log import ReadingLog
from toksweep.store.layout import holds_results

_EXPORTED = re.compile(r"choice\.json|special_tokens_map\.json|tokenizer(_config)?\.(json|model)")
_STORE = re.compile(r"mlflow\.db([.-].*)?")
_ABOUT_THE_CORPUS = re.compile(r"(readme|licen[cs]e|copying|changelog)\b", re.IGNORECASE)
_OURS = "result of toksweep"


def main_files(corpus: Corpus, log: ReadingLog | None = None) -> list[Path]:
    """The files of corpus.path, without the user's own validation and test files."""
    held_out = {file.resolve() for file in find_files([*corpus.validation, *corpus.test], log)}
    return [file for file in find_files(corpus.path, log) if file.resolve() not in held_out]


def find_files(paths: Sequence[str], log: ReadingLog | None = None) -> list[Path]:
    """Distinct files, in a fixed order."""
    log = log or ReadingLog()
    found: dict[Path, Path] = {}
    for text in paths:
        path = Path(text)
        if path.is_dir():
            files = _in_folder(path, log)
        elif path.exists():
            if not path.is_file():
                raise InputError(f"{text} is a pipe or a device. Save the text to a file first.")
            files = [path]
        else:
            files = _matching(text, log)
        if not files:
            cause = "no files in this folder" if path.is_dir() else "no such file"
            raise InputError(f"{text}: {cause}. Check the path.")
        for file in files:
            # A link's own name tells the format where its target is a blob in a cache.
            named = file.parent.resolve() / file.name
            found.setdefault(file.resolve(), named if has_known_suffix(file) else file.resolve())
    return list(found.values())


def _matching(pattern: str, log: ReadingLog) -> list[Path]:
    root = next(folder for folder in Path(pattern).parents if not glob.has_magic(str(folder)))
    files, ours = [], set()
    for file in filter(Path.is_file, map(Path, sorted(glob.glob(pattern, recursive=True)))):  # noqa: PTH207
        holders = [
            folder
            for folder in file.parents
            if holds_results(folder) or (root in folder.parents and _is_export(folder))
        ]
        if holders or _is_our_file(file):
            ours.add(holders[-1] if holders else file.parent)
        else:
            files.append(file)
    log.count(_OURS, len(ours))
    return files


def _in_folder(folder: Path, log: ReadingLog) -> list[Path]:
    """The files of a known format or, if there are none, all of them."""
    if holds_results(folder):
        raise InputError(f"{folder} holds the results of a sweep. Name the corpus itself.")
    files = sorted(_walk(folder, log))
    taken = [file for file in files if has_known_suffix(file)] or files
    left = [str(file.relative_to(folder)) for file in sorted(set(files) - set(taken))]
    log.files_passed_over += left
    for file in taken:
        if _ABOUT_THE_CORPUS.match(file.name):
            instead = f", and {left[0]} was not" if left else ""
            log.warn(
                f"{file.name} was read as part of the corpus{instead}. "
                "To choose the files, name them or give a glob."
            )
    return taken


def _walk(folder: Path, log: ReadingLog) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        paths = sorted(Path(entry.path) for entry in entries)
    for path in paths:
        if path.name.startswith((".", "~$")):  # Office writes ~$NAME while a file is open.
            log.count("item with a hidden name")
        elif path.is_file():
            if not _is_our_file(path):
                yield path
        elif path.is_symlink() or not path.is_dir():
            log.files_passed_over.append(path.name)
        elif holds_results(path) or _is_export(path):
            log.count(_OURS)
        else:
            yield from _walk(path, log)


def _is_export(folder: Path) -> bool:
    return (folder / "choice.json").is_file() and (folder / "tokenizer.json").is_file()


def _is_our_file(file: Path) -> bool:
    """An export may have been written into the very folder that holds the corpus."""
    exported = _EXPORTED.fullmatch(file.name) and _is_export(file.parent)
    return bool(exported or _STORE.fullmatch(file.name))
