"""Read a corpus's files as records, each by its format and with its labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from toksweep.config.schema import Config, Corpus, Generator
from toksweep.errors import InputError, excerpt
from toksweep.reading.alignment import Length, check_alignment
from toksweep.reading.columns import Item, label_columns
from toksweep.reading.file_labels import file_labels
from toksweep.reading.finding import find_files, main_files
from toksweep.reading.formats import file_format, refuse_documents
from toksweep.reading.generators import generate
from toksweep.reading.molecules import molecule_items
from toksweep.reading.parquet import parquet_items
from toksweep.reading.plain import text_items
from toksweep.reading.reading_log import ReadingLog
from toksweep.reading.records import json_items
from toksweep.reading.sequences import sequence_items
from toksweep.reading.sheets import sheet_items
from toksweep.reading.source_code import is_code
from toksweep.reading.tables import table_items

__all__ = ["Record", "find_files", "main_files", "main_records", "read_files"]

# Each format's reader, and what it calls an item that holds no text.
_READERS: dict[str, tuple[Callable[[Path, Corpus, ReadingLog], Iterator[Item]], str]] = {
    "text": (text_items, "line with no text"),
    "table": (table_items, "row with no text"),
    "xlsx": (sheet_items, "row with no text"),
    "parquet": (parquet_items, "row with no text"),
    "jsonl": (json_items, "record with no text"),
    "fasta": (partial(sequence_items, form="fasta"), "record with no text"),
    "fastq": (partial(sequence_items, form="fastq"), "record with no text"),
    "smi": (molecule_items, "line with no text"),
}


class Record(NamedTuple):
    """One item of the corpus, whole: `text` is the cell exactly, line breaks and tabs included."""

    text: str
    source: str
    number: int
    group: str = ""
    together: str = ""

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.number}"


def main_records(config: Config, log: ReadingLog | None = None) -> Iterator[Record]:
    """The records of the corpus, without the user's own validation and test files."""
    log = log or ReadingLog()
    if config.corpus.generator:
        return _generated(config.corpus.generator, config, log)
    return read_files(main_files(config.corpus, log), config.corpus, log)


def read_files(
    files: Sequence[Path], corpus: Corpus, log: ReadingLog | None = None
) -> Iterator[Record]:
    """Records with no text are counted, not yielded. A label that is asked for is never empty."""
    log = log or ReadingLog()
    by_file, by_line = corpus.group == "file", corpus.keep_together == "line"
    main = main_files(corpus) if by_file or by_line else []
    labels = file_labels(files, main) if by_file else {}
    # Line 1 of a validation file is no translation of line 1 of a training file.
    part = f"{files[0].name}:" if main and files and files[0] not in main else ""
    one_file = len(corpus.path) == 1 and Path(corpus.path[0]).is_file()
    lengths = []
    for file in files:
        source, lines, texts = str(file), 0, 0
        if not one_file and is_code(file) and not corpus.record:
            items = _code_items(file, replace(corpus, record="file"), log)
        else:
            items = _items(file, corpus, log)
        for position, item in items:
            lines, texts = position, texts + 1
            group = labels[file] if by_file else _group(item, source, corpus)
            together = f"{part}{position}" if by_line else _together(item, corpus, log)
            yield Record(item.text, source, item.number, group, together)
        if not texts:
            log.files_passed_over.append(file.name)
        lengths.append(Length(file, lines, texts))
    if by_line:
        check_alignment(lengths, log)


def _items(file: Path, corpus: Corpus, log: ReadingLog) -> Iterator[tuple[int, Item]]:
    """The items with text, each with its position among all of the file's items."""
    form = file_format(file, corpus)
    if form not in ("parquet", "xlsx"):
        refuse_documents(file, corpus)
    reader, blank = _READERS[form]
    for position, item in enumerate(reader(file, corpus, log), 1):
        if item.text.strip():
            log.first_sequence = log.first_sequence or item.text
            yield position, item
        else:
            log.count(blank)


def _code_items(file: Path, corpus: Corpus, log: ReadingLog) -> Iterator[tuple[int, Item]]:
    try:
        yield from _items(file, corpus, log)
    except InputError:
        log.count("file of code that is not valid text")


def _group(item: Item, source: str, corpus: Corpus) -> str:
    if corpus.group and not item.group.strip():
        raise InputError(
            f"{source}, line {item.number}: the column {excerpt(corpus.group)} is empty, so the "
            "text has no group (corpus.group). Fill it in."
        )
    return item.group.strip()


def _together(item: Item, corpus: Corpus, log: ReadingLog) -> str:
    """An empty cell, such as the scaffold of a molecule with no ring, joins only equal texts."""
    if not corpus.keep_together or item.together.strip():
        return item.together.strip()
    log.warn(
        f"some rows have nothing in the column {excerpt(corpus.keep_together)} "
        "(corpus.keep_together), and each was split on its own."
    )
    return "\0" + item.text


def _generated(generator: Generator, config: Config, log: ReadingLog) -> Iterator[Record]:
    corpus = config.corpus
    source = f"the {generator.kind} generator"
    for key, column in label_columns(corpus).items():
        if column:
            raise InputError(f"{source} has no column {excerpt(column)}. Unset corpus.{key}.")
    group = generator.kind if corpus.group else ""
    for number, text in enumerate(generate(generator, config.seed), 1):
        log.first_sequence = log.first_sequence or text
        yield Record(text, source, number, group, str(number) if corpus.keep_together else "")
