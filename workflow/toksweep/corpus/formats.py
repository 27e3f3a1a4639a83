"""Name a file's format, from the settings or else from its extension."""

import re
from itertools import islice
from pathlib import Path

from toksweep.config.decoding import SET_ENCODING, decoded_lines, uncompressed_name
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
# These begin with valid text, so decoding alone would let them through.
_NOT_A_CORPUS = {
    r"%PDF-": "a PDF. Export its text",
    r"\{\\rtf1": "rich text. Save it as plain text",
    r"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or name it .xlsx",
    r".{257}ustar[\0 ][0 ]": "a tar archive. Unpack it",
    r"version https://git-lfs\.github\.com/spec/": "a Git LFS pointer. Run git lfs pull",
}


def suffix_of(file: Path) -> str:
    return uncompressed_name(file).suffix.lower()


def has_known_suffix(file: Path) -> bool:
    return suffix_of(file) in _BY_SUFFIX


def file_format(file: Path, corpus: Corpus) -> str:
    by_name = _BY_SUFFIX.get(suffix_of(file), "text")
    is_table = by_name in ("text", "smi") and (corpus.column or corpus.separator)
    return corpus.format or ("table" if is_table else by_name)


def refuse_documents(file: Path, corpus: Corpus) -> None:
    """Stop at a file that only passes for text, unless the settings say that it is text."""
    if corpus.format or corpus.encoding:
        return
    start = "".join(islice(decoded_lines(file), 1))[:4096]
    for signature, what in _NOT_A_CORPUS.items():
        if re.match(signature, start):
            raise InputError(f"{file} is {what}. If it is text: --set corpus.format=text")
    if "\0" in start and len(re.findall(r"[\0-\x08\x0e-\x1f]", start)) > 0.4 * len(start):
        raise InputError(f"{file}, line 1: binary data, not text. If it is text: {SET_ENCODING}")
