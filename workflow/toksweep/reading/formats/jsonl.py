"""JSON Lines, with a record on each line, and JSON documents that hold a list or columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.chat import is_message
from toksweep.reading.columns import (
    Columns,
    Item,
    choice_of,
    column_index,
    label_columns,
    no_column,
    same_name,
)
from toksweep.reading.decoding import (
    LongLineError,
    decoded_lines,
    first_bytes,
    has_plain_lines,
    suffix_of,
)
from toksweep.reading.json_text import is_valid, parse, parse_file
from toksweep.reading.log import ReadingLog
from toksweep.reading.spans import Span
from toksweep.reading.values import Values, holds_sentences, items_of

Records = Iterable[tuple[int, Any]]


def read(path: Path, corpus: Corpus, log: ReadingLog, only: Span | None = None) -> Iterator[Item]:
    form, place, records = _records_of_slice(only, corpus) if only else _records(path, corpus)
    keys = _TextKeys(corpus)
    yield from items_of(_values(records, place, keys, corpus), place, log)
    if not (only and only.start):  # If the file is sliced, check only the first slice.
        keys.require_in_most()
    shown = " and ".join(excerpt(name, 40) for name in keys.names)
    noun = "keys" if len(keys.names) > 1 else "key"
    log.took(path.name, f"{form}, {noun} {shown}" if shown else form)


def can_slice(path: Path, corpus: Corpus) -> bool:
    """JSON Lines can be sliced, and a JSON document cannot."""
    if not has_plain_lines(path, corpus.encoding):
        return False
    lines = filter(str.strip, decoded_lines(path, corpus.encoding))
    try:
        return sum(map(is_valid, islice(lines, 2))) == 2
    except InputError:
        return False


def _records_of_slice(span: Span, corpus: Corpus) -> tuple[str, str, Records]:
    path = span.path
    lines = enumerate(
        map(str.strip, decoded_lines(path, corpus.encoding, only=span)), span.first_line
    )
    return "JSON Lines", f"{path}, line", ((n, parse(line, path, n)) for n, line in lines if line)


def _records(path: Path, corpus: Corpus) -> tuple[str, str, Records]:
    """Decide whether the file is JSON Lines or one document, and parse it.

    Return a description of the file, the words that precede a record's number in an error, and the
    numbered records.
    """
    lines = enumerate(map(str.strip, decoded_lines(path, corpus.encoding)), 1)
    filled = ((number, line) for number, line in lines if line)
    is_json, by_line = suffix_of(path) == ".json", f"{path}, line"
    try:
        number, first = next(filled)
    except StopIteration:
        return "JSON Lines", by_line, []
    except LongLineError:  # json.dump writes a whole document on one line.
        if not is_json and b"[" not in first_bytes(path).partition(b"{")[0]:
            raise
        number, spans_lines = 1, False
    else:
        spans_lines = first in ("[", "{", "[{") or (is_json and not is_valid(first))
        if not spans_lines and (second := next(filled, None)):
            all_lines = chain([(number, first), second], filled)
            return "JSON Lines", by_line, ((n, parse(line, path, n)) for n, line in all_lines)
    document = parse_file(path, corpus.encoding)
    inside = _records_in(document, str(path), corpus, is_json=is_json or spans_lines)
    if inside is None:
        return "one JSON record", by_line, [(number, document)]
    return "JSON", f"{path}, record", enumerate(inside, 1)


def _values(records: Records, place: str, keys: "_TextKeys", corpus: Corpus) -> Iterator[Values]:
    labels, are_objects = label_columns(corpus).items(), None
    has_labels = any(column for _, column in labels)
    for number, record in records:
        if are_objects and not has_labels and (texts := keys.plain_values_in(record)):
            yield Values(number, texts)
            continue
        here = f"{place} {number}"
        if record is None or record in ("", [], {}):
            yield Values(number, [])
            continue
        if isinstance(record, list) and corpus.columns:
            record = {str(n): value for n, value in enumerate(record, 1)}
        if are_objects not in (None, is_object := isinstance(record, dict)):
            raise InputError(
                f"{here}: the file mixes objects with bare values, so {excerpt(record, 40)} may "
                "not be text. Give all the records one shape."
            )
        are_objects = is_object
        texts = keys.values_in(record, here) if is_object else [record]
        cells = (_label(record, here, *label) for label in labels) if any(texts) else ()
        yield Values(number, texts, *cells)


class _TextKeys:
    """Takes the text from each JSON record, using the keys that corpus.column names.

    A record without those keys gives no text. If corpus.column is not set, all records must have
    the same single key for their text.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._are_named = bool(corpus.columns) and not any(map(str.isdecimal, corpus.columns))
        self.names = corpus.columns if self._are_named else []
        self._last_keys: list[str] = []
        self._records = 0
        self._lacking: Counter[str] = Counter()
        self._errors: dict[str, InputError] = {}

    def plain_values_in(self, record: Any) -> list[Any] | None:
        """Quickly get a record's text, as a list of one value, if just one key is being read.

        Return None if the record needs the slower `values_in`, for example because its key is
        `Text` where `text` was expected.
        """
        if type(record) is not dict or not (self._are_named or list(record) == self._last_keys):
            return None
        if len(self.names) != 1 or self.names[0] not in record:
            return None
        self._records += 1
        return [record[self.names[0]]]

    def values_in(self, record: dict[str, Any], place: str) -> list[Any]:
        if not self._are_named and list(record) != self._last_keys:
            self._infer(record, place)
        self._records += 1
        return [self._value(record, place, name) for name in self.names]

    def require_in_most(self) -> None:
        """Refuse a key that half of the records lack, since the user probably meant another."""
        for name, lacking in self._lacking.items():
            if 2 * lacking >= self._records:
                raise self._errors[name]

    def _value(self, record: dict[str, Any], place: str, name: str) -> Any:
        if name in record or any(same_name(name, key) for key in record):
            return _field(record, place, "column", name)
        self._lacking[name] += 1
        if name not in self._errors:
            self._errors[name] = no_column(place, list(record), name)
        return None

    def _infer(self, record: dict[str, Any], place: str) -> None:
        self._last_keys = keys = list(record)
        sample = [[str(value) for value in record.values()]]
        implied = [keys[n] for n in Columns.find(place, keys, self._corpus, sample).texts]
        for before, now in zip(self.names, implied, strict=False):
            if not same_name(before, now):
                raise InputError(
                    f"{place} has {excerpt(now)} where the records before it have "
                    f"{excerpt(before)}. Name the one to read, such as: {choice_of([before], 0)}"
                )
        self.names = implied


def _field(record: dict[str, Any], place: str, setting: str, key: str) -> Any:
    if key in record:
        return record[key]
    return list(record.values())[column_index(place, list(record), key, setting)]


def _label(record: Any, place: str, setting: str, column: str | None) -> Any:
    if not column:
        return None
    if not isinstance(record, dict):
        raise InputError(f"{place} has no column {excerpt(column)}. Unset corpus.{setting}.")
    return _field(record, place, setting, column)


def _records_in(
    document: Any, place: str, corpus: Corpus, *, is_json: bool
) -> Iterable[Any] | None:
    """Find the records in a file that is a single JSON value, such as `{"data": [...]}`.

    Return None if the whole value is one record.
    """
    if isinstance(document, Iterator):
        return document
    if isinstance(document, list):
        is_record = not is_json and not _holds_records(document)
        return None if is_record or _is_conversation(document, corpus) else document
    if not isinstance(document, dict) or corpus.format:
        return None
    lists = {
        name: cells
        for name, value in document.items()
        if (cells := _cells(value)) and not _is_conversation(cells, corpus)
    }
    tables = [name for name, cells in lists.items() if all(isinstance(c, dict) for c in cells)]
    named = [name for name in document if any(same_name(name, c) for c in corpus.columns)]
    if len(tables) == 1 and set(named) <= set(tables) and (corpus.columns or len(document) == 1):
        return lists[tables[0]]  # as in {"version": 1, "data": [{"text": ...}, ...]}
    are_columns = is_json and len(lists) == len(document) > 0
    if not are_columns and not any(map(_holds_records, lists.values())):
        if is_json and (listed := [name for name in named if name in lists]):
            raise InputError(
                f"{place}: the list {excerpt(listed[0])} may be a column, or the units of one "
                "record. For a column, delete the keys that hold no list. For one record: "
                "--set corpus.format=jsonl"
            )
        return None
    names = list(document)
    chosen = Columns.find(place, names, corpus, [[str(lists.get(n, [""])[0]) for n in names]])
    if not (length := len(lists.get(names[chosen.texts[0]], []))):
        return None
    for name in (names[n] for n in chosen.used):
        if len(lists.get(name, [])) != length:
            raise InputError(f"{place}: {excerpt(name)} does not have {length:,} values.")
    blank = [None] * length
    columns = [cells if len(cells := lists.get(name, [])) == length else blank for name in names]
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _holds_records(values: list[Any]) -> bool:
    return any(isinstance(value, dict | list) for value in values) or holds_sentences(values)


def _is_conversation(values: list[Any], corpus: Corpus) -> bool:
    """Whether a JSON list is one conversation, to be read as a single record.

    If corpus.column names a key of the messages, such as `content`, the answer is False, so that
    each message is read as its own record.
    """
    if not values or not is_message(values[0]) or not all(isinstance(v, dict) for v in values):
        return False
    return not any(same_name(key, column) for key in values[0] for column in corpus.columns)


def _cells(value: Any) -> list[Any]:
    """A column's cells. pandas writes them as an object whose keys are the row numbers."""
    if isinstance(value, dict) and all(map(str.isdecimal, value)):
        return list(value.values())
    return value if isinstance(value, list) else []
