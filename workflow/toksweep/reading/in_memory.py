"""Read a corpus that is passed from Python, as a string or as an iterable of strings."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

from toksweep.errors import InputError, excerpt
from toksweep.reading.decoding import is_unicode
from toksweep.reading.formats import has_known_suffix

# Such as `data/lines`, `~/corpus` or `lines.txt`, but not the molecule `C/C=C/C` or `CC.Cl`.
_PATH = re.compile(r"(?=.*[ad-z]{3})(?:[\w.~:*-]*[/\\])+[\w.*-]*|[\w.*-]+\.[a-z][a-z.]{1,9}")
_IN_A_FOLDER = re.compile(r"(\S+ )?\S*[/\\]\S+")  # such as `My Files/DATA.TXT`
_MOST_FILE_NAMES = 20  # A longer list of names that no file has may well be the corpus itself.
_MISSING = ("None", "nan", "<NA>")  # what pandas holds for an empty cell


def given_records(text: str | Iterable[str]) -> list[str]:
    """The lines of a string, or the items of an iterable. An iterator may yield batches of them.

    A path is refused, since a tokenizer trained on a file's name would look like a success.
    """
    if isinstance(text, PathLike):
        _refuse_path(text)
    if isinstance(text, str) and _names_a_path(text):
        _refuse_path(text, " If it is the text itself, put it in a list.")
    lines = re.split(r"\r\n|\r|\n", text) if isinstance(text, str) else _only_column(text)
    if isinstance(lines, bytes) or not isinstance(lines, Iterable):
        raise InputError(
            f"expected a string or lines, got a {type(lines).__name__}. "
            "Pass a string, a list of strings or one column of a table."
        )
    # Accept batches from an iterator, as `tokenizers` does. A plain list of lists is refused
    # instead, because its inner lists are more likely to be lists of units.
    items = _unbatched(lines) if isinstance(lines, Iterator) else lines
    records = [_record(item, number) for number, item in enumerate(items, 1)]
    are_names = len(records) <= _MOST_FILE_NAMES and all(map(_is_a_corpus_name, records))
    if records and (are_names or all(map(_is_a_file, records))):
        _refuse_path(records[0])
    return sorted(records) if isinstance(lines, Set) else records  # A set's order differs by run.


def _only_column(given: Any) -> Any:
    """The values of a table's only column, as Python objects. Any other input is returned as it is.

    Iterating over the table itself would yield the names of its columns.
    """
    names = getattr(given, "column_names", getattr(given, "columns", None))
    if names is None and not isinstance(given, Mapping):
        return given.to_pylist() if hasattr(given, "to_pylist") else given
    names = list(given if names is None else names)
    if len(names) != 1 or isinstance(column := given[names[0]], str | Mapping):
        raise InputError(
            f"expected lines, got a {type(given).__name__} with {excerpt(names)}. "
            "Pass the one column that holds the text."
        )
    return _only_column(column)


def _unbatched(items: Iterable[object]) -> Iterator[object]:
    for item in items:
        is_batch = isinstance(item, list | tuple) or getattr(item, "ndim", 0) == 1
        yield from _only_column(item) if is_batch else [item]


def _names_a_path(text: str) -> bool:
    """Whether a string looks like a path. Such a string is too short to be a corpus anyway."""
    if len(text) >= 1000 or "\n" in text:
        return False
    is_in_a_folder = bool(_IN_A_FOLDER.fullmatch(text)) and has_known_suffix(Path(text))
    return is_in_a_folder or os.path.exists(text) or bool(_PATH.fullmatch(text))  # noqa: PTH110


def _is_a_corpus_name(text: str) -> bool:
    """Whether the text looks like a corpus file's name, such as `data/*.csv`, existing or not.

    Only a single word of ASCII counts. A sentence may also end in a file's name, and a sentence in
    Chinese has no spaces to tell it from a word.
    """
    is_one_word = text.isascii() and len(text.split()) == 1
    return is_one_word and "://" not in text and has_known_suffix(Path(text))


def _is_a_file(text: str) -> bool:
    """Whether the text is an existing path. A plain word such as `test` never counts as one."""
    return bool(re.search(r"\w[./]\w", text)) and os.path.exists(text)  # noqa: PTH110


def _refuse_path(text: str | PathLike[str], advice: str = "") -> NoReturn:
    raise InputError(
        f"{text} is a path, and text is wanted. Pass the open file, or use "
        f"run(corpus=PATH).{advice}"
    )


def _record(item: object, number: int) -> str:
    if isinstance(item, PathLike):
        _refuse_path(item)
    if not isinstance(item, str):
        if str(item) in _MISSING:
            return ""
        raise InputError(
            f"line {number}: {excerpt(item)} is not text. Make each line a string: "
            "decode bytes, and for a list of units use ' '.join(units)."
        )
    if not is_unicode(item):
        raise InputError(f"line {number}: half of a surrogate pair is not text. Remove it.")
    # Lines from an open file end in a line break, and the first may have a byte order mark.
    line = item.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
    # A text of several lines is a document, and keeps its final line break.
    return item.removeprefix("\ufeff") if "\n" in line else line
