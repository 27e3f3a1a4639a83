"""Parse JSON, keeping numbers as they were written and refusing a key that occurs twice."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from toksweep.config import limits
from toksweep.errors import InputError, excerpt
from toksweep.reading.decoding import decoded_blocks

_NOT_SPACE = re.compile(r"\S")
_AFTER_ITEM = re.compile(r"\s*([,\]])")


class Number(str):
    """A JSON number as it was written, so that 1.50 does not become 1.5."""

    __slots__ = ()  # A document may hold millions of numbers.


class _RepeatedKeyError(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=Number,
    parse_float=Number,
    parse_constant=lambda name: None if name == "NaN" else name,  # pandas' empty cell
    strict=False,
)


def is_valid(text: str) -> bool:
    with suppress(json.JSONDecodeError, RecursionError):
        json.loads(text, parse_int=str, strict=False)
        return True
    return False


def parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        place = str(path) if "\n" in text.strip() else f"{path}, line {first_line}"
        raise _explained(error, path, first_line, place) from None


def parse_file(path: Path, encoding: str | None) -> Any:
    """Parse a file that is one JSON value. A large array is returned as an iterator of items."""
    blocks = decoded_blocks(path, encoding, long_lines=True)
    text = _more_than(limits.LINE_CHARACTERS, blocks)
    if len(text) > limits.LINE_CHARACTERS and text.lstrip().startswith("["):
        return _array_items(text, blocks, path)
    text += _more_than(limits.JSON_OBJECT_CHARACTERS - len(text), blocks)
    if len(text) > limits.JSON_OBJECT_CHARACTERS:
        raise InputError(
            f"{path} is one JSON object of over {limits.JSON_OBJECT_CHARACTERS:,} characters, "
            "which is too large to read into memory. Save its records as an array or as JSON "
            "Lines, which may have any size. For a list under the key data: jq -c '.data[]'"
        )
    return parse(text, path, 1)


def written(value: Any) -> str:
    """The value as JSON text on one line, with a space after each comma and colon.

    Chat templates write the arguments of a tool call in this way.
    """
    if isinstance(value, dict):
        # Parquet gives every object the keys of all the others, with no value.
        pairs = (f"{written(key)}: {written(v)}" for key, v in value.items() if v is not None)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, Number):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def _more_than(characters: int, blocks: Iterator[str]) -> str:
    """Join text from `blocks` until it is longer than `characters` or the blocks run out."""
    taken = []
    while characters >= 0 and (block := next(blocks, None)) is not None:
        taken.append(block)
        characters -= len(block)
    return "".join(taken)


def _array_items(text: str, blocks: Iterator[str], path: Path) -> Iterator[Any]:
    """Parse an array an item at a time. `text` is the start of the file, and `blocks` the rest.

    `text` is a window that moves through the file. It is refilled before each item, so that it has
    room for the longest record that is allowed.
    """
    longest, first_line, number = limits.LINE_CHARACTERS, 1, 0
    position, separator, has_more = text.index("[") + 1, ",", True
    while separator == ",":
        if has_more and len(text) - position <= longest:
            more = _more_than(longest, blocks)
            first_line += text.count("\n", 0, position)
            text, position, has_more = text[position:] + more, 0, len(more) > longest
        number += 1
        try:
            start = _NOT_SPACE.search(text, position)
            item, end = _DECODER.raw_decode(text, start.start() if start else len(text))
            if not (after := _AFTER_ITEM.match(text, end)):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, end)
        except (ValueError, RecursionError) as error:
            place = f"{path}, record {number}"
            if has_more and isinstance(error, json.JSONDecodeError) and _ran_on(error, position):
                raise InputError(f"{place}: over {longest:,} characters. Split it.") from None
            raise _explained(error, path, first_line, place) from None
        position, separator = after.end(), after[1]
        yield item
    if text[position:].strip() or any(map(str.strip, blocks)):
        raise _explained(json.JSONDecodeError("Extra data", text, position), path, first_line, "")


def _ran_on(error: json.JSONDecodeError, start: int) -> bool:
    """Whether parsing failed because the record is longer than the text that was read ahead."""
    return error.msg.startswith("Unterminated") or error.pos - start >= limits.LINE_CHARACTERS


def _explained(error: Exception, path: Path, first_line: int, place: str) -> InputError:
    """Turn a JSON parser's error into an InputError that names the line.

    The error for a repeated key has no line number, so that message names `place` instead.
    """
    if isinstance(error, _RepeatedKeyError):
        return InputError(
            f"{place}: an object has the key {excerpt(error.args[0])} twice, so one of its values "
            "would be lost. Rename or delete one."
        )
    return InputError(
        f"{path}, line {first_line + getattr(error, 'lineno', 1) - 1}: not valid JSON "
        f"({getattr(error, 'msg', 'nested too deep')}). Put one record on each line, or read "
        "whole lines: --set corpus.format=text"
    )
