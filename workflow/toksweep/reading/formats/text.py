"""Plain text, in which a record is a line, a paragraph or the whole file."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from pathlib import Path

from toksweep.config import limits
from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Item, label_columns
from toksweep.reading.decoding import decoded_blocks, decoded_lines, has_plain_lines
from toksweep.reading.log import ReadingLog
from toksweep.reading.spans import Span

# How other formats start. A .txt file that matches may be in that format or may be ordinary text,
# so the user is asked to say which.
_LOOKS_LIKE = {
    "fasta": re.compile(r">.*\n([A-Z*-]{10,}|[ACGTUNacgtun]{10,})\n"),
    "fastq": re.compile(r"@.*\n[A-Za-z]+\n\+"),
    "jsonl": re.compile(r'\{\s*"[^"\n]*"\s*:.*\}\n'),
    "conllu": re.compile(r"# global\.columns =|(#.*\n|\n)*1(-\d+)?(\t[^\t\n]+){9}\n"),
}


def read(path: Path, corpus: Corpus, log: ReadingLog, only: Span | None = None) -> Iterator[Item]:
    for key, column in label_columns(corpus).items():
        if column:
            raise InputError(
                f"{path} is read as plain text, so it has no column {excerpt(column)} "
                f"(corpus.{key}). If it is a table, set corpus.column too. "
                f"Otherwise: --set corpus.{key}={'file' if key == 'group' else 'line'}"
            )
    if corpus.record == "file":
        text = _joined(decoded_blocks(path, corpus.encoding), str(path))
        if not text.strip():
            return iter([])
        log.took(path.name, "text, one record a file")
        return iter([Item(1, [text])])
    log.took(path.name, f"text, one record a {corpus.record or 'line'}")
    lines = decoded_lines(path, corpus.encoding, only=only)
    first_line = only.first_line if only else 1
    start = list(islice(lines, 9))
    if not (corpus.format or corpus.record or (only and only.start)):
        _refuse_other_formats(path, start)
    trimmed = enumerate((line.rstrip(" \t") for line in chain(start, lines)), first_line)
    if corpus.record == "paragraph":
        return _paragraphs(path, trimmed)
    return (Item(number, (line,)) for number, line in trimmed)


def can_slice(path: Path, corpus: Corpus) -> bool:
    return corpus.record in (None, "line") and has_plain_lines(path, corpus.encoding)


def _refuse_other_formats(path: Path, first_lines: list[str]) -> None:
    start = "".join(f"{line.rstrip()}\n" for line in first_lines)
    for form, pattern in _LOOKS_LIKE.items():
        if pattern.match(start):
            raise InputError(
                f"{path} starts like the format {form}, but is not named so. Say which it is: "
                f"--set corpus.format={form} or, for whole lines, --set corpus.format=text"
            )


def _paragraphs(path: Path, lines: Iterator[tuple[int, str]]) -> Iterator[Item]:
    start = 1
    for has_text, run in groupby(lines, key=lambda line: bool(line[1].strip())):
        text = _joined((f"{line}\n" for _, line in run), f"{path}, line {start}")
        if has_text:
            yield Item(start, [text[:-1]])
        start += text.count("\n")


def _joined(lines: Iterator[str], place: str) -> str:
    kept, length = [], 0
    for line in lines:
        kept.append(line)
        if (length := length + len(line)) > limits.LINE_CHARACTERS:
            raise InputError(
                f"{place}: a record of over {limits.LINE_CHARACTERS:,} characters. Split it, or "
                "read it by lines: --set corpus.record=line"
            )
    return "".join(kept)
