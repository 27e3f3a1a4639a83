"""Find a corpus's files, and read each by its format."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from toksweep.config.decoding import decoded_lines
from toksweep.config.schema import Config, Corpus
from toksweep.corpus.generators import generate
from toksweep.corpus.reading_log import ReadingLog
from toksweep.corpus.records import json_cells, parquet_cells
from toksweep.corpus.tables import table_cells
from toksweep.errors import InputError
from toksweep.store.layout import holds_results

_FORMATS = {
    **dict.fromkeys((".txt", ".text", ".smi"), "text"),
    **dict.fromkeys((".csv", ".tsv", ".tab"), "table"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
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


Line = Record


def main_lines(config: Config) -> Iterator[Record]:
    return map(_on_one_line, main_records(config))


def main_records(config: Config, log: ReadingLog | None = None) -> Iterator[Record]:
    """The records of the corpus, without the user's own validation and test files."""
    if generator := config.corpus.generator:
        lines = enumerate(generate(generator, config.seed), 1)
        return (Record(text, f"the {generator.kind} generator", number) for number, text in lines)
    return read_files(main_files(config.corpus), config.corpus, log or ReadingLog())


def main_files(corpus: Corpus) -> list[Path]:
    held_out = find_files([*corpus.validation, *corpus.test])
    return [file for file in find_files(corpus.path) if file not in held_out]


def read_files(
    files: Sequence[Path], corpus: Corpus, log: ReadingLog | None = None
) -> Iterator[Record]:
    readers = {
        "text": _text_lines,
        "table": table_cells,
        "jsonl": json_cells,
        "parquet": parquet_cells,
    }
    for file in files:
        source, form = str(file), file_format(file, corpus)
        group = file.stem if corpus.group == "file" else ""
        if log:
            log.took(file.name, form)
        for number, text in readers[form](file, corpus):
            together = str(number) if corpus.keep_together == "line" else ""
            record = Record(text, source, number, group, together)
            if log and not log.first_sequence and text.strip():
                log.first_sequence = text
            yield record if log else _on_one_line(record)


def _on_one_line(record: Record) -> Record:
    return record._replace(text=record.text.replace("\n", " ").replace("\r", " "))


def file_format(file: Path, corpus: Corpus) -> str:
    by_name = _FORMATS.get(_suffix(file), "text")
    is_table = by_name == "text" and (corpus.column or corpus.separator)
    return corpus.format or ("table" if is_table else by_name)


def find_files(paths: Sequence[str]) -> list[Path]:
    """Files, folders and globs, as a list of distinct files in a fixed order."""
    found: list[Path] = []
    for text in paths:
        path = Path(text)
        if path.is_dir():
            files = _in_folder(path)
        elif path.exists():
            if not path.is_file():
                raise InputError(f"{text} is a pipe or a device. Save the text to a file first.")
            files = [path]
        else:
            matches = map(Path, sorted(glob.glob(text, recursive=True)))  # noqa: PTH207
            files = [m for m in matches if m.is_file() and not any(map(holds_results, m.parents))]
        if not files:
            cause = "no files in this folder" if path.is_dir() else "no such file"
            raise InputError(f"{text}: {cause}. Check the path.")
        found += files
    return list(dict.fromkeys(file.resolve() for file in found))


def _in_folder(folder: Path) -> list[Path]:
    """The files of a known format; if there are none, all. Never hidden files or our results."""
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if f[0] != "." and not holds_results(Path(parent, f))]
        files += (Path(parent, name) for name in names if name[0] != ".")
    files = sorted(filter(Path.is_file, files))
    return [file for file in files if _suffix(file) in _FORMATS] or files


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def _text_lines(file: Path, corpus: Corpus) -> Iterator[tuple[int, str]]:
    return enumerate(decoded_lines(file, corpus.encoding), 1)
