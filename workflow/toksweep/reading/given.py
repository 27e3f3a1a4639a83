"""A corpus that is passed from Python, and is not in a file."""

import os
import re
from collections.abc import Iterable, Mapping, Set
from os import PathLike

from toksweep.errors import InputError, excerpt
from toksweep.reading.decoding import is_unicode

_MISSING = ("None", "nan", "<NA>")  # what pandas holds for an empty cell


def given_records(text: str | Iterable[str]) -> list[str]:
    """A string has a record on each line. Any other iterable has one in each item."""
    if isinstance(text, PathLike) or (isinstance(text, str) and os.path.isfile(text)):  # noqa: PTH113
        raise InputError(
            f"{text} is a path, and text is wanted. Pass the open file, or use run(corpus=PATH)."
        )
    if isinstance(text, str):
        text = re.split(r"\r\n|\r|\n", text)
    # Iterating over a table would give the names of its columns.
    is_table = isinstance(text, Mapping) or hasattr(text, "columns")
    if is_table or isinstance(text, bytes) or not isinstance(text, Iterable):
        raise InputError(
            f"expected a string or lines, got a {type(text).__name__}. "
            "Pass a string, a list of strings or one column of a table."
        )
    records = [_record(item, number) for number, item in enumerate(text, 1)]
    return sorted(records) if isinstance(text, Set) else records  # A set's order differs by run.


def _record(item: object, number: int) -> str:
    if not isinstance(item, str):
        if str(item) in _MISSING:
            return ""
        raise InputError(
            f"line {number}: {excerpt(item)} is not text. Make each line a string; "
            "for a list of units, use ' '.join(units)."
        )
    if not is_unicode(item):
        raise InputError(f"line {number}: half of a surrogate pair is not text. Remove it.")
    # Lines from an open file bring their ends, and the first may bring a byte order mark.
    return item.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
