"""Take the text and its labels from each record of a JSON file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import (
    Columns,
    Item,
    choice_of,
    column_index,
    label_columns,
    no_column,
    same_name,
)
from toksweep.reading.json_shapes import ONE_RECORD, json_records
from toksweep.reading.reading_log import ReadingLog
from toksweep.reading.values import as_text, holds_sentences, joined_warning


def json_items(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    form, noun, records = json_records(path, corpus)
    key, labels = _TextKey(corpus), label_columns(corpus).items()
    objects = bare_values = 0
    for number, record in records:
        place = f"{path}, {noun} {number}"
        if isinstance(record, list) and corpus.column:
            record = {str(n): value for n, value in enumerate(record, 1)}
        is_object = isinstance(record, dict)
        value = key.value_in(record, place) if is_object else record
        if not (text := as_text(value, place)):
            yield Item(number, "")
            continue
        if not objects + bare_values:
            log.took(path.name, f"{form}, key {excerpt(key.name, 40)}" if is_object else form)
            is_whole_file = form == ONE_RECORD and isinstance(value, list) and not corpus.format
            if is_whole_file or holds_sentences(value):
                log.warn(joined_warning(f"{path.name}, {noun} {number}"))
        objects, bare_values = objects + is_object, bare_values + (not is_object)
        yield Item(number, text, *(_label(record, place, *label) for label in labels))
    key.require_in_most()
    if objects and bare_values:
        log.warn(f"{path.name} mixes objects with bare values, and both were read as text.")


class _TextKey:
    """The key that holds the text. Records may lack it only if the user has named it."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._is_named = bool(corpus.column and not corpus.column.isdecimal())
        self.name = corpus.column if self._is_named else None
        self._last_keys: list[str] = []
        self._having = self._lacking = 0
        self._first_lacking: tuple[dict[str, Any], str] | None = None

    def value_in(self, record: dict[str, Any], place: str) -> Any:
        if not record:
            return None
        if not self._is_named and list(record) != self._last_keys:
            self._infer(record, place)
        name = self.name or ""
        if name in record or any(same_name(name, key) for key in record):
            self._having += 1
            return _field(record, place, "column", name)
        self._lacking += 1
        self._first_lacking = self._first_lacking or (record, place)
        return None

    def require_in_most(self) -> None:
        """If half of the records lack the key, it is more likely the wrong one."""
        if self._first_lacking and self._lacking >= self._having:
            record, place = self._first_lacking
            raise no_column(place, list(record), self.name or "")

    def _infer(self, record: dict[str, Any], place: str) -> None:
        self._last_keys = keys = list(record)
        sample = [[str(value) for value in record.values()]]
        implied = keys[Columns.find(place, keys, self._corpus, sample).text]
        if self.name is not None and not same_name(self.name, implied):
            raise InputError(
                f"{place} has {excerpt(implied)} where the records before it have "
                f"{excerpt(self.name)}. Name the one to read, such as: {choice_of([self.name], 0)}"
            )
        self.name = implied


def _field(record: dict[str, Any], place: str, setting: str, key: str) -> Any:
    if key in record:
        return record[key]
    return list(record.values())[column_index(place, list(record), key, setting)]


def _label(record: Any, place: str, setting: str, column: str | None) -> str:
    if not column:
        return ""
    if not isinstance(record, dict):
        raise InputError(f"{place} has no column {excerpt(column)}. Unset corpus.{setting}.")
    return as_text(_field(record, place, setting, column), place, key=setting)
