"""Stored files: written whole or not at all, versioned, and identified by digest."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from toksweep.errors import InputError
from toksweep.version import FORMAT_VERSION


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


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    versioned = {"format_version": FORMAT_VERSION, **record}
    write_text(path, json.dumps(versioned, ensure_ascii=False, indent=1) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        newer = record["format_version"] > FORMAT_VERSION
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is missing or damaged. Run the sweep again to restore it."
        ) from error
    if newer:
        raise InputError(
            f"{path} has format {record['format_version']}, and this toksweep reads up to "
            f"{FORMAT_VERSION}. Upgrade toksweep."
        )
    del record["format_version"]
    return record


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a file that we wrote. Only LF ends one: other breaks are data."""
    with path.open(encoding="utf-8", newline="\n") as file:
        for line in file:
            yield line.removesuffix("\n")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*values: object) -> str:
    """A short digest of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
