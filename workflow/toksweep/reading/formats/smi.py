"""SMILES files: a molecule on each line, then perhaps its name."""

import re
from collections.abc import Iterator
from pathlib import Path

from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Item, label_indexes
from toksweep.reading.decoding import decoded_lines
from toksweep.reading.log import ReadingLog

_COLUMNS = ["smiles", "name"]
_LINE = re.compile(r"((?:\[[^\][\s]*\]|[^\s,;])*)[\s,;]*(.*)", re.DOTALL)
_TOKEN = r"(?:\[[^\][\s]+\]|Cl|Br|[BCNOPSFIHbcnops*]|%\d\d|[-=#$:/\\.()%\d<>~@+])"
_SMILES = re.compile(rf"(?![\d-]){_TOKEN}++")
_SPACED_TOKENS = re.compile(rf"{_TOKEN}(?: {_TOKEN}){{2,}}+")
_HEADER = re.compile(r"[\w-]*smiles[\w-]*|smi", re.IGNORECASE)


def read(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    labels = label_indexes(str(path), _COLUMNS, corpus)
    log.took(path.name, "SMILES, without the names")
    is_first = True
    for number, line in enumerate(map(str.strip, decoded_lines(path, corpus.encoding)), 1):
        cells = _LINE.findall(line)[0]
        molecule, name = cells
        if line.startswith("#"):
            log.count("line of comment")
        elif _HEADER.fullmatch(molecule):
            log.count("line of header")
        else:
            doubted = (name or is_first) and line and corpus.format is None
            if doubted and (not _SMILES.fullmatch(molecule) or _SPACED_TOKENS.fullmatch(line)):
                raise InputError(
                    f"{path}, line {number}: {excerpt(line, 40)} does not look like a molecule and "
                    "its name. For the first word of each line: --set corpus.format=smi, for whole "
                    "lines: --set corpus.format=text, and for a table, set corpus.column."
                )
            is_first = is_first and not line
            yield Item(number, [molecule], *("" if n is None else cells[n] for n in labels))
