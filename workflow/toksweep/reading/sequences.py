"""FASTA and FASTQ, read by dnaio. A record's lines make one sequence, and its header is left."""

import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from toksweep.config import limits
from toksweep.config.decoding import decoded_lines
from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Item, label_indexes
from toksweep.reading.reading_log import ReadingLog

_COLUMNS = ["sequence", "id", "description"]  # The last two are the header, cut at its first space.
_NUMBERING = re.compile(r"^\d+ (?=[A-Za-z]+( |$))")  # GenBank starts a line with its position.
_BASES = frozenset("ACGTUN-")


def sequence_items(path: Path, corpus: Corpus, log: ReadingLog, form: str) -> Iterator[Item]:
    import dnaio

    labels = label_indexes(str(path), _COLUMNS, corpus)
    log.took(path.name, f"{form.upper()}, one sequence a record")
    headers: deque[tuple[int, str]] = deque()
    tidied = _tidied(path, corpus, form, headers)
    reader = dnaio.FastaReader if form == "fasta" else dnaio.FastqReader
    try:
        for record in reader(io.BufferedReader(_Stream(tidied))):
            number, header = headers.popleft()
            if len(record.sequence) > limits.LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: a sequence of over {limits.LINE_CHARACTERS:,} "
                    "characters. Cut it into windows, as `seqkit sliding` does."
                )
            cells = [record.sequence, *header[1:].split(maxsplit=1), "", ""]
            yield Item(number, record.sequence, *("" if n is None else cells[n] for n in labels))
    except dnaio.FileFormatError as error:
        cause = " ".join(str(error.message).split())[:200].rstrip(".")
        raise InputError(
            f"{path}, line {headers[0][0] if headers else 1}: not valid {form.upper()} ({cause}). "
            "Repair the record, or set corpus.format."
        ) from None


def holds_nucleotides(path: Path, corpus: Corpus, form: str) -> bool:
    """Judged by the first lines: in a protein, about a third of the letters are also bases."""
    lines = islice(_tidied(path, corpus, form, deque()), 40)
    sequences = islice(lines, 1, None, 4) if form == "fastq" else lines
    letters = "".join(line[:1000].strip() for line in sequences if line[0] != ">").upper()
    return sum(letter in _BASES for letter in letters) > 0.9 * len(letters)


def _tidied(
    path: Path, corpus: Corpus, form: str, headers: deque[tuple[int, str]]
) -> Iterator[str]:
    """The file as dnaio wants it: in ASCII, and without comments, spaces or stray blank lines.

    Headers may hold any character, so they are kept aside, each with its line number.
    """
    position = 0  # among the lines of a FASTQ record, whose sequence may be an empty line
    for number, line in enumerate(map(str.strip, decoded_lines(path, corpus.encoding)), 1):
        if form == "fasta" and line[:1] in ("", ";", "#"):
            continue
        if form == "fastq" and position % 4 == 0 and not line:
            continue
        opening = ">" if form == "fasta" else "@"
        if line.startswith(opening) if form == "fasta" else position % 4 == 0:
            if not line.startswith(opening):
                raise _stray(path, number, line, form)
            headers.append((number, line))
            line = opening
        elif form == "fastq" and position % 4 == 2 and line.startswith("+"):
            line = "+"
        else:
            line = "".join(_NUMBERING.sub("", line).split())
            if not position or not line.isascii() or (form == "fasta" and ">" in line):
                raise _stray(path, number, line, form)
        position += 1
        yield line + "\n"


def _stray(path: Path, number: int, line: str, form: str) -> InputError:
    shape = "a line with > and then letters" if form == "fasta" else "four lines, the first with @"
    return InputError(
        f"{path}, line {number}: not valid {form.upper()}, where a record is {shape}: "
        f"{excerpt(line, 40)}. Repair the line, or set corpus.format."
    )


class _Stream(io.RawIOBase):
    """Lines as the binary file that dnaio reads."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._pending = lines, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._pending.readinto(buffer):
            return size
        self._pending = io.BytesIO("".join(islice(self._lines, 64)).encode())
        return self._pending.readinto(buffer)
