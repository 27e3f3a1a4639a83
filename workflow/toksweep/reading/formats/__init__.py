"""One module for each format. To add one, list it here and in config/choices.py."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from toksweep.config.choices import FORMAT_OF_SUFFIX
from toksweep.config.schema import Corpus
from toksweep.reading.columns import Item
from toksweep.reading.decoding import NotTextError, first_bytes, has_stray_nul, suffix_of
from toksweep.reading.formats import conllu, fasta, jsonl, parquet, smi, table, text, xlsx


class Format(NamedTuple):
    """How to read one file format."""

    # `read` takes a Path, a Corpus and a ReadingLog. If `can_slice` allows, it also takes a Span.
    read: Callable[..., Iterator[Item]]
    item: str  # what a message calls one of its items
    counted_in: str = "line"  # what an item's number counts
    is_binary: bool = False
    can_slice: Callable[[Path, Corpus], bool] | None = None  # whether several jobs can share a file


FORMATS = {
    "text": Format(text.read, "line", can_slice=text.can_slice),
    "table": Format(table.read, "row"),
    "xlsx": Format(xlsx.read, "row", "row", is_binary=True),
    "jsonl": Format(jsonl.read, "record", can_slice=jsonl.can_slice),
    "parquet": Format(parquet.read, "row", "row", is_binary=True, can_slice=parquet.can_slice),
    "fasta": Format(fasta.read, "record", "record"),
    "fastq": Format(fasta.read_fastq, "record", "record"),
    "smi": Format(smi.read, "line"),
    "conllu": Format(conllu.read, "sentence", "sentence"),
}

# The first bytes of files that are not a corpus, and what to tell the user. Without this check,
# some would be read as text, and the others would get misleading advice about encodings.
_NOT_A_CORPUS = {
    rb"%PDF-": "a PDF. Export its text",
    rb"\{\\rtf1": "rich text. Save it as plain text",
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or name it .xlsx",
    rb"\xd0\xcf\x11\xe0": "an Office file. Save it as .xlsx or as text",
    rb"PAR1\x15": "Parquet. Name it .parquet",
    rb"(?s).{257}ustar[\0 ][0 ]": "a tar archive. Unpack it",
    rb"version https://git-lfs\.github\.com/spec/": "a Git LFS pointer. Run git lfs pull",
}


def has_known_suffix(file: Path) -> bool:
    return suffix_of(file) in FORMAT_OF_SUFFIX


def format_by_name(file: Path) -> str:
    return FORMAT_OF_SUFFIX.get(suffix_of(file), "text")


def file_format(file: Path, corpus: Corpus) -> str:
    by_name = format_by_name(file)
    is_table = by_name in ("text", "smi") and (corpus.columns or corpus.separator)
    return corpus.format or ("table" if is_table else by_name)


def is_text(file: Path) -> bool:
    """Whether a file with an unknown extension starts like text, unlike an image or a PDF."""
    head = first_bytes(file)
    return not has_stray_nul(head) and not any(re.match(start, head) for start in _NOT_A_CORPUS)


def refuse_documents(file: Path, corpus: Corpus) -> None:
    """Refuse a PDF, an archive or other binary data, unless the settings say that it is text."""
    if corpus.encoding:
        return
    head = first_bytes(file)
    for signature, what in _NOT_A_CORPUS.items():
        if not corpus.format and re.match(signature, head):
            raise NotTextError(f"{file} is {what}. If it is text: --set corpus.format=text")
    # UTF-16 text in most alphabets decodes as UTF-8 with no error. It shows in the control
    # characters, which make up half of its bytes.
    if has_stray_nul(head) and sum(byte < 32 for byte in head) > 0.4 * len(head):
        raise NotTextError(
            f"{file} is binary data, or UTF-16 with no byte order mark. If it is text, name its "
            "encoding, such as: --set corpus.encoding=utf-16-le"
        )
