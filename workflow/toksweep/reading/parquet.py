"""Parquet, read by pyarrow a batch at a time."""

from collections.abc import Iterator
from itertools import count, repeat
from pathlib import Path
from typing import Any

from toksweep.config.decoding import decompressed
from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Columns, Item
from toksweep.reading.reading_log import ReadingLog
from toksweep.reading.values import as_text, holds_sentences, joined_warning


def parquet_items(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    import pyarrow
    import pyarrow.parquet

    with decompressed(path) as handle:
        try:
            yield from _items(path, pyarrow.parquet.ParquetFile(handle), corpus, log)
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise InputError(
                f"{path}: not readable as Parquet ({error}). Export it again."
            ) from None


def _items(path: Path, file: Any, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    fields = [field for field in file.schema_arrow if not field.name.startswith("__index_")]
    if not fields:
        return
    names = [field.name for field in fields]
    is_text = [["text" if "string" in str(field.type) else "" for field in fields]]
    columns = Columns.find(str(path), names, corpus, is_text)
    log.took(path.name, f"Parquet, column {columns.text + 1} ({excerpt(names[columns.text], 40)})")

    def values(batch: Any, n: int | None) -> Any:
        if n is None:
            return repeat(None)
        # A batch holds every column of a name, in the file's order.
        same_name = batch.schema.get_all_field_indices(names[n])
        return batch.column(same_name[names[:n].count(names[n])]).to_pylist()

    wanted = list(dict.fromkeys(names[n] for n in columns.all if n is not None))
    numbers = count(1)
    for batch in file.iter_batches(batch_size=4096, columns=wanted):
        rows = zip(*(values(batch, n) for n in columns.all), numbers, strict=False)
        for text, group, together, number in rows:
            place = f"{path}, row {number}"
            if number == 1 and holds_sentences(text):
                log.warn(joined_warning(f"{path.name}, row 1"))
            yield Item(
                number,
                as_text(text, place, corpus.encoding),
                as_text(group, place, corpus.encoding, "group"),
                as_text(together, place, corpus.encoding, "keep_together"),
            )
