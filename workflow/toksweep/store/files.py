"""Stored files: written whole or not at all, versioned, and identified by digest."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, TextIO, TypeVar, overload

from toksweep.config.convert import adapter, plain
from toksweep.errors import InputError
from toksweep.version import FORMAT_VERSION

T = TypeVar("T")


class NewerFormatError(InputError):
    """A later release wrote the file, so it must not be taken for damaged and replaced."""


class InFolder:
    """An attribute that is a path within its object's `folder`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, _: type) -> Path:
        folder: Path = instance.folder
        return folder / self._name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft path that takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_record(path: Path, record: Any) -> None:
    """Store a dataclass as JSON, with the format version."""
    versioned = {
        "format_version": FORMAT_VERSION,
        **(plain(record) if is_dataclass(record) else record),
    }
    write_text(path, json.dumps(versioned, ensure_ascii=False, indent=1) + "\n")


@overload
def read_record(path: Path) -> dict[str, Any]: ...
@overload
def read_record(path: Path, kind: type[T]) -> T: ...
def read_record(path: Path, kind: Any = dict) -> Any:
    """A record of this or an earlier format. Fields that a format lacks take their defaults."""
    try:
        data = json.loads(path.read_text(encoding="utf-8"))
        if (version := data["format_version"]) > FORMAT_VERSION:
            raise NewerFormatError(
                f"{path} has format {version}, and this toksweep reads up to "
                f"{FORMAT_VERSION}. Upgrade toksweep."
            )
        if kind is dict:
            del data["format_version"]
        return adapter(kind).validate_python(data)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged(path) from error


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. Run the sweep again to restore it.")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*values: object) -> str:
    """A short digest of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def copy_folder(source: Path, target: Path) -> None:
    """`shutil.copytree` would gather its errors into one list, which hides a full disk."""
    for file in filter(Path.is_file, source.rglob("*")):
        write_bytes(target / file.relative_to(source), file.read_bytes())
