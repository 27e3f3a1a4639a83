"""Find the records in a JSON file: one on each line, or a list or columns in one document."""

import json
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

from toksweep.config.decoding import decoded_lines
from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Columns, same_name
from toksweep.reading.formats import suffix_of
from toksweep.reading.values import holds_sentences

ONE_RECORD = "one JSON record"

# Numbers stay as they were written. NaN is what Python writes for a missing value.
_decode = json.JSONDecoder(
    parse_int=str,
    parse_float=str,
    parse_constant=lambda name: None if name == "NaN" else name,
    strict=False,
).decode


def json_records(path: Path, corpus: Corpus) -> tuple[str, str, Iterable[tuple[int, Any]]]:
    """What the file is, what its numbers count, and its numbered records."""
    lines = enumerate(decoded_lines(path, corpus.encoding), 1)
    filled = ((number, line.strip()) for number, line in lines if line.strip())
    start = list(islice(filled, 2))
    is_json = suffix_of(path) == ".json"
    spans_lines = start and (start[0][1] in ("[", "{") or (is_json and not _parses(start[0][1])))
    if spans_lines or len(start) == 1:
        document = _parse("\n".join(decoded_lines(path, corpus.encoding)), path, 1)
        records = _unpacked(document, str(path), corpus, is_json=is_json or bool(spans_lines))
        if records is not None:
            return "JSON", "record", enumerate(records, 1)
        return ONE_RECORD, "line", [(start[0][0], document)]
    return "JSON Lines", "line", ((n, _parse(line, path, n)) for n, line in chain(start, filled))


def _unpacked(document: Any, place: str, corpus: Corpus, *, is_json: bool) -> list[Any] | None:
    """The records inside a file's only value, or None if that value is itself a record."""
    if isinstance(document, list):
        nested = any(isinstance(value, dict | list) for value in document)
        return document if is_json or nested or holds_sentences(document) else None
    if not isinstance(document, dict) or not document or corpus.format:
        return None
    columns = {name: cells for name, value in document.items() if (cells := _cells(value))}
    tables = [name for name, cells in columns.items() if all(isinstance(c, dict) for c in cells)]
    has_column = any(same_name(name, corpus.column or "") for name in document.keys() - tables)
    if len(tables) == 1 and not has_column and (corpus.column or len(document) == 1):
        return columns[tables[0]]  # as in {"version": 1, "data": [{"text": ...}, ...]}
    all_columns = is_json and len(columns) == len(document)
    if all_columns or any(map(holds_sentences, columns.values())):
        return _transposed(list(document), columns, place, corpus)
    return None


def _transposed(
    names: list[str], columns: dict[str, list[Any]], place: str, corpus: Corpus
) -> list[Any] | None:
    """Columns as records, or None if the key that holds the text is not a column."""
    sample = [[str((columns.get(name) or [""])[0]) for name in names]]
    chosen = Columns.find(place, names, corpus, sample)
    if (length := len(columns.get(names[chosen.text], []))) == 0:
        return None
    for n in chosen.all:
        if n is not None and len(columns.get(names[n], [])) != length:
            raise InputError(f"{place}: {excerpt(names[n])} does not have {length:,} values.")
    aligned = {name: cells for name, cells in columns.items() if len(cells) == length}
    return [
        {name: aligned[name][n] if name in aligned else None for name in names}
        for n in range(length)
    ]


def _cells(value: Any) -> list[Any]:
    """A column's cells. pandas writes them as an object whose keys are the row numbers."""
    if isinstance(value, dict) and all(map(str.isdecimal, value)):
        return list(value.values())
    return value if isinstance(value, list) else []


def _parses(line: str) -> bool:
    try:
        _decode(line)
    except (json.JSONDecodeError, RecursionError):
        return False
    return True


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return _decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"{path}, line {first_line + getattr(error, 'lineno', 1) - 1}: not valid JSON "
            f"({getattr(error, 'msg', 'nested too deep')}). Put one record on each line, or read "
            "whole lines: --set corpus.format=text"
        ) from None
