"""JSON Lines, and JSON documents that hold a list of records or a set of columns."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from toksweep.config.decoding import decoded_lines
from toksweep.config.schema import Corpus
from toksweep.corpus.columns import (
    Columns,
    Item,
    choice_of,
    column_index,
    label_columns,
    same_name,
)
from toksweep.corpus.formats import suffix_of
from toksweep.corpus.reading_log import ReadingLog
from toksweep.corpus.values import as_text, holds_sentences, joined_warning
from toksweep.errors import InputError, excerpt

# Numbers stay as they were written.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode


def json_items(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    form, noun, records = _records(path, corpus)
    named = corpus.column is not None and not corpus.column.isdecimal()
    key = corpus.column if named else None
    labels = label_columns(corpus)
    names: list[str] = []
    found = lacking = 0
    first_lack: InputError | None = None
    for number, record in records:
        place = f"{path}, {noun} {number}"
        if isinstance(record, list) and corpus.column:
            record = {str(n): value for n, value in enumerate(record, 1)}
        if record is None or record == {}:
            yield Item(number, "")
            continue
        if isinstance(record, dict) and not named and list(record) != names:
            names = list(record)
            key = _same_key(place, record, key, corpus)
        try:
            value = _field(place, record, key) if isinstance(record, dict) else record
        except InputError as error:
            if any(same_name(name, key or "") for name in record):
                raise
            first_lack, lacking = first_lack or error, lacking + 1
            yield Item(number, "")
            continue
        found += 1
        if found == 1:
            log.took(path.name, f"{form}, key {excerpt(key, 40)}" if key else form)
            if holds_sentences(value):
                log.warn(joined_warning(f"{path.name}, {noun} {number}"))
        text = as_text(value, place)
        cells = (_label(place, record, c, s) if c and text else "" for s, c in labels.items())
        yield Item(number, text, *cells)
    if first_lack and lacking >= found:
        raise first_lack  # If so many lack the key, it is more likely the wrong one.


def _same_key(place: str, record: dict[str, Any], key: str | None, corpus: Corpus) -> str:
    """The key that the settings imply. With no name to go by, every record must agree on it."""
    names = list(record)
    sample = [[str(value) for value in record.values()]] if key is None else ()
    implied = names[Columns.find(place, names, corpus, sample).text]
    if key is not None and not same_name(key, implied):
        raise InputError(
            f"{place} has {excerpt(implied)} where the records before it have {excerpt(key)}. "
            f"Name the one to read, such as: {choice_of([key], 0)}"
        )
    return implied


def _field(place: str, record: dict[str, Any], key: str | None, setting: str = "column") -> Any:
    if key in record:
        return record[key]
    return list(record.values())[column_index(place, list(record), key or "", setting)]


def _label(place: str, record: Any, column: str, setting: str) -> str:
    if not isinstance(record, dict):
        raise InputError(f"{place} has no column {excerpt(column)} (corpus.{setting}): no keys.")
    return as_text(_field(place, record, column, setting), place, key=setting)


def _records(path: Path, corpus: Corpus) -> tuple[str, str, Iterable[tuple[int, Any]]]:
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
        return "one JSON record", "line", [(start[0][0], document)]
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
    if len(tables) == 1 and not has_column:
        return columns[tables[0]]  # as in {"version": 1, "data": [{"text": ...}, ...]}
    all_columns = is_json and len(columns) == len(document)
    if not all_columns and not any(map(holds_sentences, columns.values())):
        return None
    names = list(document)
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
