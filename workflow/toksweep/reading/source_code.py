"""Tell source code from data, by the names of its files."""

from collections.abc import Sequence
from pathlib import Path

from toksweep.config.decoding import uncompressed_name

_SUFFIXES = frozenset(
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


def is_code(file: Path) -> bool:
    suffix = uncompressed_name(file).suffix.lower()
    if suffix in _ALSO_LANGUAGES:
        return not any(file.with_suffix(other).exists() for other in _LANGUAGES if other != suffix)
    return suffix in _SUFFIXES


def is_mostly_code(folder: Path, code: Sequence[Path], data: Sequence[Path]) -> bool:
    """A data set may come with a few scripts, and a repository with one large file of data."""
    is_project = len(code) >= _MANY_FILES or any((folder / name).exists() for name in _MANIFESTS)
    return size_of(code) > size_of(data) or (is_project and len(code) > len(data))


def size_of(files: Sequence[Path]) -> int:
    return sum(file.stat().st_size for file in files)
