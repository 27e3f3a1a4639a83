"""Write files atomically, read them with a check of their format version, and hash them."""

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
    """A later release of toksweep wrote the file. It is not damaged, and must not be replaced."""


class InFolder:
    """A descriptor for a path: `plan = InFolder("plan.json")` gives `self.folder / "plan.json"`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, _: type) -> Path:
        folder: Path = instance.folder
        return folder / self._name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and rename it to `path` if the block raises no error."""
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
    """Open a UTF-8 text file that replaces `path` only once it is completely written."""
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
    """Read a JSON file that `write_record` wrote, as the dataclass `kind` or as a dict.

    The file may come from an earlier release. Fields that it lacks take their defaults.
    """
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
    """The error to raise for a stored file that is missing or cannot be parsed."""
    return InputError(f"{path} is missing or damaged. Run the sweep again to restore it.")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*values: object) -> str:
    """A short digest of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def copy_folder(source: Path, target: Path) -> None:
    """Copy all the files in a folder and its subfolders.

    `shutil.copytree` would gather all errors into one list, which would hide a full disk.
    """
    for file in filter(Path.is_file, source.rglob("*")):
        write_bytes(target / file.relative_to(source), file.read_bytes())
