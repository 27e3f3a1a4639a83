"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from toksweep.config.decoding import lines_with_ends
from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.columns import Item
from toksweep.reading.formats import format_by_name, suffix_of
from toksweep.reading.headers import Row, head_of
from toksweep.reading.quoting import Quoting, split_rows, tsv_quoting
from toksweep.reading.reading_log import ReadingLog
from toksweep.reading.rows import Table
from toksweep.reading.separators import SEPARATORS, choose_separator

_BY_SUFFIX = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\1*[\r\n]*', re.IGNORECASE)
_HEAD_LINES = 2000


def table_items(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    hint = _EXCEL_HINT.fullmatch(next(lines_with_ends(path, corpus.encoding), ""))

    def lines() -> Iterator[str]:
        for n, line in enumerate(lines_with_ends(path, corpus.encoding)):
            yield "" if hint and n == 0 else line

    def head_under(separator: str, quoted: bool) -> list[Row]:
        start = islice(lines(), _HEAD_LINES)  # An open quote must not run on to the file's end.
        return head_of(split_rows(start, separator, quoted=quoted, strict=False))

    declared = _BY_SUFFIX.get(suffix_of(path))
    usual = [declared or "\t", *SEPARATORS, *" " * (format_by_name(path) == "smi")]
    separators = corpus.separator or (hint[1] if hint else usual)
    quoting = Quoting(quoted=corpus.quoted is not False)
    try:
        heads = {s: head_under(s, quoting.quoted) for s in dict.fromkeys(separators)}
        if not any(heads.values()):
            return
        separator = choose_separator(path, heads, corpus, declared)
        if separator == "\t" and corpus.quoted is None:
            quoting = tsv_quoting(lines(), header=corpus.header)
        head = head_under(separator, quoting.quoted)
        table = Table.of(path, head, corpus)
        if doubts := [quoting.doubts[n] for n in table.columns.all if n in quoting.doubts]:
            raise InputError(
                f"{path}, line {min(doubts)}: the quotes here may enclose a cell, or be part of "
                "its text. Say which: --set corpus.quoted=true or --set corpus.quoted=false"
            )
        form = f"a table separated by {SEPARATORS.get(separator, repr(separator))}"
        table.announce(form if quoting.quoted else f"{form}, no quoting", head, corpus, log)
        # Where the header has a space after each separator, such spaces are not the cells' own.
        spaced = {name[:1] for name in table.names[1:]} == {" "}
        rows = split_rows(lines(), separator, quoted=quoting.quoted, spaced=spaced)
        yield from table.items(rows, log, separator)
    except csv.Error as error:
        raise InputError(
            f"{path}, {error}. Close the quote, or double each quote within a cell. If quotes are "
            "plain text: --set corpus.quoted=false, or for whole lines: --set corpus.format=text"
        ) from None
