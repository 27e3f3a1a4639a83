"""Turn the typed values of JSON and Parquet into texts: lists, chat messages, numbers, bytes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from toksweep.config import limits
from toksweep.errors import InputError, excerpt
from toksweep.reading.chat import is_message, is_tool_definition, message_texts
from toksweep.reading.columns import Item
from toksweep.reading.decoding import SET_ENCODING, is_unicode
from toksweep.reading.json_text import written
from toksweep.reading.log import ReadingLog

_ROWS_SAMPLED = 200


class Values(NamedTuple):
    """One row of a JSON or Parquet file, before its lists, objects and numbers become text."""

    number: int
    texts: Sequence[Any]
    group: Any = None
    together: Any = None


def items_of(
    rows: Iterable[Values], place: str, log: ReadingLog, encoding: str | None = None
) -> Iterator[Item]:
    """Turn each row's values into texts. An error names `place` ("a.jsonl, line") and the row."""
    rows = iter(rows)
    head = list(islice(rows, _ROWS_SAMPLED))
    # One list such as ["Hi", "Bye"] could hold two units or two sentences. So the choice is made
    # once for each column, from its first rows.
    apart = {
        n: holds_sentences([part for row in head for part in _list_at(row.texts, n)])
        for n in range(max((len(row.texts) for row in head), default=0))
    }
    for number, cells, group, together in chain(head, rows):
        try:
            if len(cells) == 1 and type(cells[0]) is str and group is together is None:
                yield Item(number, (_spelled(cells[0], encoding),))  # A shortcut for the usual row.
                continue
            texts = [
                text
                for n, cell in enumerate(cells)
                for text in _texts(cell, encoding, log, apart=apart.get(n, False))
            ]
            labels = _joined(group, encoding), _joined(together, encoding)
        except ValueError as error:
            raise InputError(f"{place} {number}: {error}") from None
        except RecursionError:
            raise InputError(f"{place} {number}: nested too deep. Choose another column.") from None
        yield Item(number, texts, *labels)


def holds_sentences(values: Sequence[object]) -> bool:
    """Whether at least half of the values have several words, as sentences do."""
    spaced = sum(isinstance(value, str) and " " in value.strip() for value in values)
    return spaced >= len(values) / 2 > 0


def _list_at(cells: Sequence[Any], n: int) -> list[Any]:
    return cells[n] if n < len(cells) and isinstance(cells[n], list) else []


def _texts(value: Any, encoding: str | None, log: ReadingLog, *, apart: bool) -> list[str]:
    """The texts in one value. A flat list is joined into one text, unless `apart` is set."""
    if isinstance(value, str):
        return [_spelled(value, encoding)]
    if is_message(value) or (isinstance(value, list) and any(map(is_message, value))):
        return [_joined(text, encoding) for text in message_texts(value, log)]
    if is_tool_definition(value):
        return [_spelled(written(value), encoding)]
    if isinstance(value, list) and (apart or any(isinstance(v, list | dict) for v in value)):
        return [text for inner in value for text in _texts(inner, encoding, log, apart=False)]
    return [_joined(value, encoding)]


def _joined(value: object, encoding: str | None) -> str:
    if value is None:
        return ""
    parts = value if isinstance(value, list) else [value]
    return " ".join(_spelled(part, encoding) for part in parts if part is not None)


def _spelled(value: object, encoding: str | None) -> str:
    """A single value as text. Raises a ValueError, worded for the user, if it cannot be text."""
    if isinstance(value, str):
        if not is_unicode(value):
            raise ValueError("half of a surrogate pair is not text. Repair or remove it.")
        if len(value) > limits.LINE_CHARACTERS:
            raise ValueError(f"over {limits.LINE_CHARACTERS:,} characters. Split it.")
        return str(value)
    if isinstance(value, list | dict | tuple):
        raise ValueError(f"{excerpt(value)} is not text. Choose another column.")
    if not isinstance(value, bytes):
        return json.dumps(value) if isinstance(value, bool) else str(value)
    try:
        return value.decode(encoding or "utf-8")
    except UnicodeError:
        raise ValueError(
            f"not valid {encoding or 'utf-8'}. Choose another corpus.column, or if this one is "
            f"text: {SET_ENCODING}"
        ) from None
