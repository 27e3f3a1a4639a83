"""Turn the files, folders and globs that a user names into a list of files."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.decoding import first_bytes, has_stray_nul, suffix_of
from toksweep.reading.formats import has_known_suffix
from toksweep.reading.log import ReadingLog
from toksweep.store.layout import holds_results

_EXPORTED = re.compile(
    r"(choice|new_tokens|special_tokens_map)\.json|tokenizer(_config)?\.(json|model)"
)
_STORE = re.compile(r"mlflow\.db([.-].*)?")
_PAPERWORK = re.compile(
    r"(readme|licen[cs]e|copying|changelog|citation|cmakelists|package-lock|dataset_infos?"
    r"|requirements-dev)(\.\w+)?|requirements\.txt",
    re.IGNORECASE,
)
_INSTALLED = ("__pycache__", "node_modules", "site-packages", "dist-packages")
_OURS = "result of toksweep"
_CODE_SUFFIXES = frozenset(
    """
    .asm .bash .bat .c .cc .cjs .clj .cmake .cpp .cs .css .cu .cuh .cxx .dart .el .erl .ex .exs
    .f90 .f95 .fs .glsl .go .groovy .h .hh .hpp .hs .htm .html .hxx .java .jl .js .jsx .kt .kts
    .lean .lisp .ll .lua .m .mjs .ml .mli .mm .nim .php .pl .pm .proto .ps1 .py .pyi .pyx .r .rb
    .rkt .rs .s .scala .scm .scss .sh .sol .sql .sv .svelte .swift .tcl .tex .ts .tsx .v .vb .vhd
    .vhdl .vue .zig .zsh
    """.split()  # noqa: SIM905
)
# Parallel text is named by language: beside train.en, train.cs is Czech and not C#.
_ALSO_LANGUAGES = (".cs", ".el", ".ml", ".pl", ".sv", ".ts")
_LANGUAGES = (".en", ".de", ".es", ".fr", ".ru", ".zh", *_ALSO_LANGUAGES)
_MANIFESTS = (
    *("pyproject.toml", "setup.py", "requirements.txt", "package.json", "Cargo.toml", "go.mod"),
    *("pom.xml", "build.gradle", "CMakeLists.txt", "Gemfile"),
)
_MANY_FILES = 10


def main_files(corpus: Corpus, log: ReadingLog | None = None) -> list[Path]:
    """The files of corpus.path, without the user's own validation and test files."""
    held_out = {file.resolve() for file in find_files([*corpus.validation, *corpus.test], log)}
    wants_data = bool(corpus.columns) or corpus.format not in (None, "text")
    files = find_files(corpus.path, log, wants_data=wants_data)
    return [file for file in files if file.resolve() not in held_out]


def is_source_code(corpus: Corpus) -> bool:
    """Whether most of the corpus's bytes are in files of source code. It goes by their names."""
    if corpus.column or corpus.format not in (None, "text"):
        return False
    files = main_files(corpus)
    return 2 * _size_of([file for file in files if is_code(file)]) > _size_of(files)


def find_files(
    paths: Sequence[str], log: ReadingLog | None = None, *, wants_data: bool = False
) -> list[Path]:
    """Distinct files, in a fixed order. With `wants_data`, a folder never means its code."""
    log = log or ReadingLog()
    found: dict[Path, Path] = {}
    for text in paths:
        path = Path(text)
        if path.is_dir():
            files = _in_folder(path, log, wants_data=wants_data)
        elif path.exists():
            if not path.is_file():
                raise InputError(f"{text} is a pipe or a device. Save the text to a file first.")
            files = [path]
        else:
            files = _matching(text, log)
        if not files:
            cause = "no files of text in this folder" if path.is_dir() else "no such file"
            raise InputError(f"{text}: {cause}. Check the path.")
        for file in files:
            # A link keeps its own name if that tells the format. In the hub's cache, for one, its
            # target is named by a hash.
            target, named = file.resolve(), file.parent.resolve() / file.name
            found.setdefault(target, named if has_known_suffix(file) or is_code(file) else target)
    return list(found.values())


def _matching(pattern: str, log: ReadingLog) -> list[Path]:
    root = next(folder for folder in Path(pattern).parents if not glob.has_magic(str(folder)))

    @cache
    def is_wanted(folder: Path) -> bool:
        if folder != folder.parent and not is_wanted(folder.parent):
            return False
        by_wildcard = root in folder.parents and folder.name not in Path(pattern).parts
        why = _why_left_out(folder) if by_wildcard else _OURS * holds_results(folder)
        if why:
            log.count(why)
        return not why

    matches = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
    return [f for f in matches if f.is_file() and is_wanted(f.parent) and not _is_our_file(f)]


def _in_folder(folder: Path, log: ReadingLog, *, wants_data: bool) -> list[Path]:
    """A folder's source code if the folder is a repository, and otherwise its data."""
    if holds_results(folder):
        raise InputError(f"{folder} holds the results of a sweep. Name the corpus itself.")
    files = sorted(_walk(folder, log))
    code = [file for file in files if is_code(file)]
    rest = sorted(set(files) - set(code))
    taken = _data_among([file for file in rest if not _PAPERWORK.fullmatch(file.name)])
    if not wants_data and _is_mostly_code(folder, code := _not_ignored(folder, code), taken):
        taken = code
    taken = taken or _data_among(files)
    log.files_passed_over += [str(f.relative_to(folder)) for f in sorted(set(files) - set(taken))]
    return taken


def _data_among(files: Sequence[Path]) -> list[Path]:
    """The files of a known format, unless other text exceeds them both in number and in size."""
    known = [file for file in files if has_known_suffix(file)]
    if 2 * len(known) >= len(files):
        return known
    others = [f for f in files if not has_known_suffix(f) and not has_stray_nul(first_bytes(f))]
    exceed = len(others) > len(known) and _size_of(others) >= _size_of(known)
    return others if exceed else known


def _not_ignored(folder: Path, code: list[Path]) -> list[Path]:
    """The code without what .gitignore lists, which is built or copied from elsewhere."""
    if not code or not (rules := folder / ".gitignore").is_file():
        return code
    from pathspec import GitIgnoreSpec

    try:
        ignored = GitIgnoreSpec.from_lines(rules.read_text("utf-8-sig", "replace").splitlines())
    except ValueError as error:
        raise InputError(f"{rules}: {error}. Repair it, or name the files with a glob.") from None
    return [file for file in code if not ignored.match_file(file.relative_to(folder))] or code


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
        elif why := _why_left_out(path):
            log.count(why)
        else:
            yield from _walk(path, log)


def _why_left_out(folder: Path) -> str:
    if holds_results(folder) or _is_export(folder):
        return _OURS
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    if is_environment or folder.name in _INSTALLED:
        return "folder of installed or compiled code"
    return ""


def _is_export(folder: Path) -> bool:
    return (folder / "choice.json").is_file() and (folder / "tokenizer.json").is_file()


def _is_our_file(file: Path) -> bool:
    """An export may have been written into the very folder that holds the corpus."""
    exported = _EXPORTED.fullmatch(file.name) and _is_export(file.parent)
    return bool(exported or _STORE.fullmatch(file.name))


def is_code(file: Path) -> bool:
    suffix = suffix_of(file)
    if suffix in _ALSO_LANGUAGES:
        return not any(file.with_suffix(other).exists() for other in _LANGUAGES if other != suffix)
    return suffix in _CODE_SUFFIXES


def _is_mostly_code(folder: Path, code: Sequence[Path], data: Sequence[Path]) -> bool:
    """A data set may come with a few scripts, and a repository with one large file of data."""
    is_project = len(code) >= _MANY_FILES or any((folder / name).exists() for name in _MANIFESTS)
    return _size_of(code) > _size_of(data) or (is_project and len(code) > len(data))


def _size_of(files: Sequence[Path]) -> int:
    return sum(file.stat().st_size for file in files)
