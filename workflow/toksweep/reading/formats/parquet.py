"""Parquet, read by pyarrow a batch at a time."""

import io
from collections.abc import Iterator
from itertools import count, repeat
from pathlib import Path
from typing import Any

from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.columns import Columns, Item
from toksweep.reading.decoding import decompressed
from toksweep.reading.log import ReadingLog
from toksweep.reading.values import Values, items_of


def read(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    import pyarrow
    import pyarrow.parquet

    with path.open("rb") as file:
        is_plain = file.read(4) == b"PAR1"
    with decompressed(path) as file:
        # Parquet is read from its end, so a compressed file must be unpacked first.
        whole = file if is_plain else io.BytesIO(file.read())
        try:
            rows = _rows(path, pyarrow.parquet.ParquetFile(whole), corpus, log)
            yield from items_of(rows, f"{path}, row", log, corpus.encoding)
        except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
            raise InputError(
                f"{path}: not readable as Parquet ({error}). Export it again."
            ) from None


def _rows(path: Path, file: Any, corpus: Corpus, log: ReadingLog) -> Iterator[Values]:
    fields = [field for field in file.schema_arrow if not field.name.startswith("__index_")]
    if not fields:
        return
    names = [field.name for field in fields]
    is_text = [["text" if "string" in str(field.type) else "" for field in fields]]
    columns = Columns.find(str(path), names, corpus, is_text)
    log.took(path.name, f"Parquet, {columns.describe(names)}")

    def cells(batch: Any, n: int | None) -> Any:
        if n is None:
            return repeat(None)
        # A batch holds every column of a name, in the file's order.
        same_name = batch.schema.get_all_field_indices(names[n])
        return batch.column(same_name[names[:n].count(names[n])]).to_pylist()

    numbers, wanted = count(1), list(dict.fromkeys(names[n] for n in columns.used))
    for batch in file.iter_batches(batch_size=4096, columns=wanted):
        texts = zip(*(cells(batch, n) for n in columns.texts), strict=True)
        labels = cells(batch, columns.group), cells(batch, columns.together)
        for row, group, together in zip(texts, *labels, strict=False):
            yield Values(next(numbers), row, group, together)
