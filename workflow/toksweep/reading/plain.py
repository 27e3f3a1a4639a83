"""Plain text: one sequence on each line."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

from toksweep.config.decoding import decoded_lines, lines_with_ends
from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Item, label_columns
from toksweep.reading.reading_log import ReadingLog

# A file may be named .txt whatever it holds. Text can start like this too, so we only warn.
_LOOKS_LIKE = {
    "fasta": re.compile(r">.*\n[A-Za-z*-]{10,}(\n|$)"),
    "fastq": re.compile(r"@.*\n[A-Za-z]+\n\+"),
    "jsonl": re.compile(r'\{\s*".*":.*\}(\n|$)'),
}


def text_items(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    for key, column in label_columns(corpus).items():
        if column:
            raise InputError(
                f"{path} is read as plain text, so it has no column {excerpt(column)} "
                f"(corpus.{key}). If it is a table, set corpus.column too. "
                f"Otherwise: --set corpus.{key}={'file' if key == 'group' else 'line'}"
            )
    if corpus.record == "file":
        text = "".join(lines_with_ends(path, corpus.encoding))
        log.took(path.name, "text, one record a file")
        return iter([Item(1, text)])
    log.took(path.name, f"text, one record a {corpus.record or 'line'}")
    start = "".join(line[:300] + "\n" for line in islice(decoded_lines(path, corpus.encoding), 3))
    for form, pattern in _LOOKS_LIKE.items():
        if corpus.format is None and pattern.match(start):
            log.warn(
                f"{path.name} was read as whole lines, but starts like the format {form}. "
                f"Say which it is: --set corpus.format={form} or --set corpus.format=text"
            )
    if "\0" in start and corpus.encoding is None:
        log.warn(
            f"{path.name} holds NUL characters. If it is UTF-16: --set corpus.encoding=utf-16-le"
        )
    lines = enumerate(decoded_lines(path, corpus.encoding), 1)
    items = (Item(number, line.rstrip(" \t")) for number, line in lines)
    return _paragraphs(items) if corpus.record == "paragraph" else items


def _paragraphs(lines: Iterator[Item]) -> Iterator[Item]:
    for has_text, run in groupby(lines, key=lambda line: bool(line.text.strip())):
        if has_text:
            paragraph = list(run)
            yield Item(paragraph[0].number, "\n".join(line.text for line in paragraph))
