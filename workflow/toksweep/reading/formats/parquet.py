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
from toksweep.reading.spans import Span
from toksweep.reading.values import Values, items_of

# A row may be a whole book, so rows and pages are read a few at a time.
_BATCH_ROWS, _BUFFER_BYTES = 256, 1 << 20


def read(path: Path, corpus: Corpus, log: ReadingLog, only: Span | None = None) -> Iterator[Item]:
    import pyarrow
    import pyarrow.parquet

    with decompressed(path) as file:
        # Parquet is read from its end, so a compressed file must be unpacked first.
        whole = file if can_slice(path, corpus) else io.BytesIO(file.read())
        try:
            table = pyarrow.parquet.ParquetFile(whole, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            rows = _rows(path, table, corpus, log, only)
            yield from items_of(rows, f"{path}, row", log, corpus.encoding)
        except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
            raise InputError(
                f"{path}: not readable as Parquet ({error}). Export it again."
            ) from None


def can_slice(path: Path, _: Corpus) -> bool:
    """Whether the file is not compressed as a whole. Its slices are then runs of row groups."""
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _row_groups(file: Any, only: Span | None) -> range:
    """The indexes of the row groups to read: all of them, or those for the byte range `only`.

    For example, the second quarter of the file's bytes gets the second quarter of its row groups.
    """
    if not only:
        return range(file.num_row_groups)
    ends, size = (only.start, only.start + only.size), only.path.stat().st_size
    return range(*(file.num_row_groups * end // size for end in ends))


def _rows(
    path: Path, file: Any, corpus: Corpus, log: ReadingLog, only: Span | None
) -> Iterator[Values]:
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
        # Columns may share a name. The batch then holds all of them, in the file's order.
        same_name = batch.schema.get_all_field_indices(names[n])
        return batch.column(same_name[names[:n].count(names[n])]).to_pylist()

    if not (row_groups := _row_groups(file, only)):
        return
    numbers = count(1 + sum(file.metadata.row_group(n).num_rows for n in range(row_groups.start)))
    wanted = list(dict.fromkeys(names[n] for n in columns.used))
    for batch in file.iter_batches(_BATCH_ROWS, list(row_groups), wanted, use_threads=False):
        texts = zip(*(cells(batch, n) for n in columns.texts), strict=True)
        labels = cells(batch, columns.group), cells(batch, columns.together)
        for row, group, together in zip(texts, *labels, strict=False):
            yield Values(next(numbers), row, group, together)
