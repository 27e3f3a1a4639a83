"""Name a file's format, from the settings or else from its extension."""

import re
from pathlib import Path

from toksweep.config.decoding import SET_ENCODING, decoded_lines, decompressed, uncompressed_name
from toksweep.config.schema import Corpus
from toksweep.errors import InputError

_BY_SUFFIX = {
    suffix: name
    for name, suffixes in {
        "text": ".txt .text",
        "table": ".csv .tsv .tab",
        "jsonl": ".jsonl .ndjson .json",
        "parquet": ".parquet .parq .pq",
        "xlsx": ".xlsx .xlsm",
        "fasta": ".fasta .fa .faa .fna .ffn .frn .fas .fsa .mfa .pep",
        "fastq": ".fastq .fq",
        "smi": ".smi .smiles",
    }.items()
    for suffix in suffixes.split()
}
# Some of these are valid text, and for the others advice on encodings would mislead.
_NOT_A_CORPUS = {
    rb"%PDF-": "a PDF. Export its text",
    rb"\{\\rtf1": "rich text. Save it as plain text",
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or name it .xlsx",
    rb"\xd0\xcf\x11\xe0": "an Office file. Save it as .xlsx or as text",
    rb"PAR1\x15": "Parquet. Name it .parquet",
    rb"(?s).{257}ustar[\0 ][0 ]": "a tar archive. Unpack it",
    rb"version https://git-lfs\.github\.com/spec/": "a Git LFS pointer. Run git lfs pull",
}


def suffix_of(file: Path) -> str:
    return uncompressed_name(file).suffix.lower()


def has_known_suffix(file: Path) -> bool:
    return suffix_of(file) in _BY_SUFFIX


def format_by_name(file: Path) -> str:
    return _BY_SUFFIX.get(suffix_of(file), "text")


def file_format(file: Path, corpus: Corpus) -> str:
    by_name = format_by_name(file)
    is_table = by_name in ("text", "smi") and (corpus.column or corpus.separator)
    return corpus.format or ("table" if is_table else by_name)


def refuse_documents(file: Path, corpus: Corpus) -> None:
    """Stop at a file that only passes for text, unless the settings say that it is text."""
    if corpus.format or corpus.encoding:
        return
    with decompressed(file) as opened:
        head = opened.read(512)
    for signature, what in _NOT_A_CORPUS.items():
        if re.match(signature, head):
            raise InputError(f"{file} is {what}. If it is text: --set corpus.format=text")
    start = next(decoded_lines(file), "")[:4096]
    if "\0" in start and len(re.findall(r"[\0-\x08\x0e-\x1f]", start)) > 0.4 * len(start):
        raise InputError(f"{file}, line 1: binary data, not text. If it is text: {SET_ENCODING}")
