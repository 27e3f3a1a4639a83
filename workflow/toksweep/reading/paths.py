"""Turn the files, folders and globs that a user names into a list of files."""

import glob
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.columns import label_columns
from toksweep.reading.decoding import suffix_of
from toksweep.reading.formats import format_by_name, has_known_suffix, is_text
from toksweep.reading.log import ReadingLog
from toksweep.store.base_files import KEPT_OF_A_BASE
from toksweep.store.choice import CHOICE, EXPORTED, TOKENIZER, exported_names
from toksweep.store.layout import holds_results

_MAYBE_EXPORTED = frozenset((*EXPORTED, *KEPT_OF_A_BASE))
_STORE = re.compile(r"mlflow\.db([.-].*)?")
_PAPERWORK = re.compile(
    r"(readme|licen[cs]e|copying|changelog|citation|cmakelists|package-lock|dataset_infos?"
    r"|requirements-dev)(\.\w+)?|requirements\.txt|.+\.lock",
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
_MANY_FILES = 10  # This many files of code are part of the corpus, however small they are.
_SMALL_SHARE = 0.1  # A kind of file with less than this share of a folder's bytes is left out.


def main_files(corpus: Corpus, log: ReadingLog | None = None) -> list[Path]:
    """The files of corpus.path, without the user's own validation and test files."""
    held_out = _by_target([*corpus.validation, *corpus.test], log or ReadingLog(), wants_data=False)
    names_columns = any([*corpus.columns, *label_columns(corpus).values()])
    wants_data = names_columns or corpus.format not in (None, "text")
    files = _by_target(corpus.path, log or ReadingLog(), wants_data=wants_data)
    return [file for target, file in files.items() if target not in held_out]


def is_source_code(corpus: Corpus, files: Sequence[Path]) -> bool:
    """Whether most of the corpus's bytes are in files whose extensions are those of code."""
    if corpus.column or corpus.format not in (None, "text"):
        return False
    return 2 * size_of([file for file in files if is_code(file)]) > size_of(files)


def find_files(
    paths: Sequence[str], log: ReadingLog | None = None, *, wants_data: bool = False
) -> list[Path]:
    """The distinct files that these files, folders and globs stand for, in a fixed order.

    With `wants_data`, the settings name a column or a format, so a folder's code is left out.
    """
    return list(_by_target(paths, log or ReadingLog(), wants_data=wants_data).values())


def _by_target(paths: Sequence[str], log: ReadingLog, *, wants_data: bool) -> dict[str, Path]:
    """The files, keyed by their real paths, so that a file with two paths is read only once."""
    found: dict[str, Path] = {}
    real_folder = cache(os.path.realpath)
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
            folder, name = os.path.split(file)
            named = file if real_folder(folder) == folder else Path(real_folder(folder), name)
            if not named.is_symlink():
                found.setdefault(str(named), named)
                continue
            # Keep a link's own name if its extension tells the format. The target may have no
            # extension: the Hugging Face cache names its files by their hashes.
            target = file.resolve()
            tells_format = has_known_suffix(file) or is_code(file)
            found.setdefault(str(target), named if tells_format else target)
    return found


def _matching(pattern: str, log: ReadingLog) -> list[Path]:
    """The files that match a glob, except toksweep's results and folders like `node_modules`.

    A folder of installed packages is kept if the pattern spells out its name.
    """
    root = next(folder for folder in Path(pattern).parents if not glob.has_magic(str(folder)))

    @cache
    def is_wanted(folder: Path) -> bool:
        if folder != folder.parent and not is_wanted(folder.parent):
            return False
        by_wildcard = root in folder.parents and folder.name not in Path(pattern).parts
        why = _why_left_out(folder) if by_wildcard else _OURS if holds_results(folder) else ""
        if why:
            log.count(why)
        return not why

    matches = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
    return [f for f in matches if f.is_file() and is_wanted(f.parent) and not _is_our_file(f)]


def _in_folder(folder: Path, log: ReadingLog, *, wants_data: bool) -> list[Path]:
    if holds_results(folder):
        raise InputError(f"{folder} holds the results of a sweep. Name the corpus itself.")
    files = list(_walk(folder, log))
    content = [file for file in files if not _PAPERWORK.fullmatch(file.name)]
    taken = set(
        _corpus_among(folder, content, wants_data=wants_data)
        or _corpus_among(folder, files, wants_data=False)
    )
    log.files_passed_over += [str(file.relative_to(folder)) for file in files if file not in taken]
    return [file for file in files if file in taken]


def _corpus_among(folder: Path, files: list[Path], *, wants_data: bool) -> list[Path]:
    """Choose the files in a folder that are the corpus, leaving out stray scripts and notes.

    The corpus is either the data files, such as CSV and JSON, or the plain text and source code,
    whichever holds most of the bytes. If that is unclear, an error asks the user to choose.
    """
    known, code, other = [], [], []
    for file in files:
        if has_known_suffix(file):
            known.append(file)
        elif is_code(file):
            code.append(file)
        elif is_text(file):
            other.append(file)
    if not code and not other:
        return known
    if wants_data:
        return max(known, other, key=size_of)
    code = _not_ignored(folder, code)
    total = size_of([*known, *code, *other])

    def unless_small(kind: list[Path]) -> list[Path]:
        return kind if size_of(kind) >= _SMALL_SHARE * total else []

    code = code if len(code) >= _MANY_FILES else unless_small(code)
    if not code and not unless_small(other):
        return known
    # Plain text of any kind can be read together, but tables and JSON need settings of their own.
    prose = [file for file in known if format_by_name(file) == "text"]
    plain = [*code, *unless_small(other), *unless_small(prose)]
    if 2 * size_of(plain) >= total:
        return plain
    if not code and 2 * size_of(known) >= total:
        return known
    raise _mixed(folder, [kind for kind in (known, code, other) if kind])


def _mixed(folder: Path, kinds: list[list[Path]]) -> InputError:
    largest = [max(kind, key=lambda file: file.stat().st_size) for kind in kinds]
    names = " and ".join(str(file.relative_to(folder)) for file in largest)
    globs = (f"{glob.escape(str(folder))}/**/*{file.suffix}" for file in largest)
    return InputError(
        f"{folder} holds both data files and source code or other text, such as {names}. Name "
        f"the ones to read, with one or more of: --corpus {shlex.join(globs)}"
    )


def _not_ignored(folder: Path, code: list[Path]) -> list[Path]:
    """Drop the files that the folder's .gitignore lists, unless that would drop them all.

    Ignored files are usually build output or copies of other projects.
    """
    if not code or not (rules := folder / ".gitignore").is_file():
        return code
    from pathspec import GitIgnoreSpec

    try:
        ignored = GitIgnoreSpec.from_lines(rules.read_text("utf-8-sig", "replace").splitlines())
    except ValueError as error:
        raise InputError(f"{rules}: {error}. Repair it, or name the files with a glob.") from None
    return [file for file in code if not ignored.match_file(file.relative_to(folder))] or code


def _walk(folder: Path, log: ReadingLog) -> Iterator[Path]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith((".", "~$")):  # Office writes ~$NAME while a file is open.
            log.count("item with a hidden name")
        elif path.is_file() if entry.is_symlink() else entry.is_file():
            if not _is_our_file(path):
                yield path
        elif not entry.is_dir(follow_symlinks=False):
            log.files_passed_over.append(entry.name)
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
    return (folder / CHOICE).is_file() and (folder / TOKENIZER).is_file()


def _is_our_file(file: Path) -> bool:
    """Whether toksweep wrote this file. An export or MLflow's store may lie beside the corpus."""
    if file.name in _MAYBE_EXPORTED and _is_export(file.parent):
        return file.name in exported_names(file.parent)
    return bool(_STORE.fullmatch(file.name))


def is_code(file: Path) -> bool:
    suffix = suffix_of(file)
    if suffix in _ALSO_LANGUAGES:
        return not any(file.with_suffix(other).exists() for other in _LANGUAGES if other != suffix)
    return suffix in _CODE_SUFFIXES


def size_of(files: Sequence[Path]) -> int:
    return sum(file.stat().st_size for file in files)
