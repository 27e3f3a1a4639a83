"""Files of typed records: JSON Lines and Parquet."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from toksweep.config.decoding import decoded_lines, is_unicode
from toksweep.config.schema import Corpus
from toksweep.corpus.columns import column_index
from toksweep.errors import InputError, excerpt

# Numbers stay as they were written.
_parse = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode


def json_cells(path: Path, corpus: Corpus) -> Iterator[tuple[int, str]]:
    for number, record in _json_records(path, corpus):
        place = f"{path}, line {number}"
        if isinstance(record, dict):
            index = column_index(place, list(record), corpus.column)
            record = list(record.values())[index] if record else None
        yield number, _text(record, place)


def parquet_cells(path: Path, corpus: Corpus) -> Iterator[tuple[int, str]]:
    import pyarrow
    import pyarrow.parquet

    numbers = count(1)
    try:
        with path.open("rb") as handle:
            file = pyarrow.parquet.ParquetFile(handle)
            names = [name for name in file.schema_arrow.names if not name.startswith("__index_")]
            name = names[column_index(str(path), names, corpus.column)]
            for batch in file.iter_batches(batch_size=4096, columns=[name]):
                for value, number in zip(batch.column(0).to_pylist(), numbers, strict=False):
                    yield number, _text(value, f"{path}, row {number}")
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not readable as Parquet ({error}). Export it again.") from None


def _json_records(path: Path, corpus: Corpus) -> Iterator[tuple[int, Any]]:
    lines = decoded_lines(path, corpus.encoding)
    number = 0
    try:
        if ".json" in path.suffixes and _is_array(path, corpus):
            yield from enumerate(_parse("\n".join(lines)), 1)
            return
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield number, _parse(line.strip())
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"{path}, line {number or getattr(error, 'lineno', 1)}: not valid JSON "
            f"({getattr(error, 'msg', 'nested too deep')}). Put one record on each line, or read "
            "whole lines: --set corpus.format=text"
        ) from None


def _is_array(path: Path, corpus: Corpus) -> bool:
    lines = (line.strip() for line in decoded_lines(path, corpus.encoding))
    return next(filter(None, lines), "").startswith("[")


def _text(value: Any, place: str) -> str:
    """A list is a sequence of units, which a space joins."""
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, list | dict | bytes) for part in parts):
        raise InputError(f"{place}: {excerpt(value)} is not text. Choose another corpus.column.")
    text = " ".join(
        json.dumps(part) if isinstance(part, bool) else str(part)
        for part in parts
        if part is not None
    )
    if not is_unicode(text):
        raise InputError(f"{place}: half of a surrogate pair is not text. Repair or remove it.")
    return text
