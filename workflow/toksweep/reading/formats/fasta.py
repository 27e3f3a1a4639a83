"""FASTA and FASTQ, read by dnaio. A record is one whole sequence, without its header."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from toksweep.config import limits
from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Item, label_indexes
from toksweep.reading.decoding import as_file, decoded_lines
from toksweep.reading.log import ReadingLog

_COLUMNS = ["sequence", "id", "description"]  # The last two are the header, cut at its first space.
_NUMBERING = re.compile(r"^\d+ (?=[A-Za-z]+( |$))")  # GenBank starts a line with its position.
_STRAY = re.compile(r"[>/\\].*")  # a header, an end of record, or an escape for what is not ASCII
_ESCAPE = re.compile(r"\\(x[89a-f][0-9a-f]|u[0-9a-f]{4}|U000[0-9a-f]{5})")
_BASES = frozenset("ACGTUN-")


def read(path: Path, corpus: Corpus, log: ReadingLog, form: str = "fasta") -> Iterator[Item]:
    import dnaio

    labels = label_indexes(str(path), _COLUMNS, corpus)
    log.took(path.name, f"{form.upper()}, one sequence a record")
    file = as_file(_escaped(_lines(path, corpus, form)))
    reader = dnaio.FastaReader if form == "fasta" else dnaio.FastqReader
    has_upper = has_lower = False
    try:
        for number, record in enumerate(reader(file), 1):
            sequence, header = "".join(record.sequence.split()), _unescaped(record.name)
            if fault := _fault(sequence, form):
                raise InputError(f"{path}, record {number} ({excerpt(header, 30)}): {fault}")
            has_upper = has_upper or sequence != sequence.lower()
            has_lower = has_lower or sequence != sequence.upper()
            cells = [sequence, *header.split(maxsplit=1), "", ""]
            yield Item(number, [sequence], *("" if n is None else cells[n] for n in labels))
    except dnaio.FileFormatError as error:
        line = "" if error.line is None else f", line {error.line + 1}"
        cause = " ".join(str(error.message).split())[:200].rstrip(".")
        raise InputError(
            f"{path}{line}: not valid {form.upper()} ({cause}). "
            "Repair the record, or set corpus.format."
        ) from None
    if has_upper and has_lower and not log.is_lowercased:
        log.warn(
            f"{path.name} has letters in both upper and lower case, so a and A are different "
            "units. If lower case only marks repeats, join them: --set preprocess=lowercase"
        )


def read_fastq(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    return read(path, corpus, log, "fastq")


def holds_nucleotides(path: Path, corpus: Corpus, form: str) -> bool:
    """Whether over 90% of the first lines' letters are bases. In a protein, about a third are."""
    lines = islice(_lines(path, corpus, form), 40)
    sequences = islice(lines, 1, None, 4) if form == "fastq" else lines
    letters = "".join(line[:1000] for line in sequences if line[:1] not in ">#").replace(" ", "")
    return sum(letter in _BASES for letter in letters.upper()) > 0.9 * len(letters)


def _lines(path: Path, corpus: Corpus, form: str) -> Iterator[str]:
    """The lines without the comments, numbers and blank lines that would upset dnaio."""
    taken = 0
    for line in map(str.strip, decoded_lines(path, corpus.encoding)):
        if form == "fasta":
            yield "" if line.startswith(";") else _NUMBERING.sub("", line)
        elif line or taken % 2:  # In FASTQ's four lines, the second and the fourth may be empty.
            taken += 1
            yield line


def _escaped(lines: Iterator[str]) -> Iterator[bytes]:
    """Escape what is not ASCII, since dnaio refuses it and a header may hold any character."""
    while chunk := "".join(f"{line}\n" for line in islice(lines, 64)):
        yield chunk.encode("ascii", "backslashreplace")


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1][1:], 16)), text)


def _fault(sequence: str, form: str) -> str | None:
    if len(sequence) > limits.LINE_CHARACTERS:
        return (
            f"a sequence of over {limits.LINE_CHARACTERS:,} characters. "
            "Cut it into windows, as `seqkit sliding` does."
        )
    if stray := _STRAY.search(sequence):
        return (
            f"not valid {form.upper()}, since {excerpt(_unescaped(stray[0]), 20)} is no part of a "
            "sequence. Delete it, or set corpus.format."
        )
    return None
