"""CSV and TSV, read by the csv module."""

import csv
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from toksweep.config import limits
from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.columns import Item
from toksweep.reading.decoding import lines_with_ends, suffix_of
from toksweep.reading.log import ReadingLog
from toksweep.reading.rows import (
    Table,
    TableRow,
    head_of,
    named_header,
    unnamed_header,
    unpadded,
    usual_width,
)

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_BY_SUFFIX = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\1*\n?', re.IGNORECASE)
_OPENING_FENCE = re.compile(r"```\w*\s*")  # of a table that was copied from Markdown
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_HEAD_LINES = 2000


def read(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    try:
        yield from _items(path, corpus, log)
    except csv.Error as error:
        raise InputError(
            f"{path}, {error}. Close the quote, or double each quote within a cell. If quotes are "
            "plain text: --set corpus.quoted=false, or for whole lines: --set corpus.format=text"
        ) from None


def _items(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    first_line = next(lines_with_ends(path, corpus.encoding), "")
    hint = _EXCEL_HINT.fullmatch(first_line)
    closing_fence = _closing_fence(path, corpus) if _OPENING_FENCE.fullmatch(first_line) else 0
    not_rows = {1, closing_fence} if hint or closing_fence else set()

    def lines() -> Iterator[str]:
        for number, line in enumerate(lines_with_ends(path, corpus.encoding), 1):
            yield "" if number in not_rows else line

    def head(separator: str, quoted: bool | None) -> list[TableRow]:
        # Limit the lines, or an unclosed quote would be read to the end of the file.
        start = islice(lines(), _HEAD_LINES)
        return head_of(_rows(start, separator, quoted=quoted is not False, strict=False))

    declared = _BY_SUFFIX.get(suffix_of(path))
    space = [" "] if suffix_of(path).startswith(".smi") else []
    usual = [declared or "\t", *_SEPARATORS, *space]
    possible = corpus.separator or (hint[1] if hint else usual)
    heads = {separator: head(separator, corpus.quoted) for separator in dict.fromkeys(possible)}
    if not any(heads.values()):
        return
    separator = _separator(path, heads, corpus, declared)
    quoted = corpus.quoted
    if quoted is None:
        quoted = separator != "\t" or _tsv_is_quoted(lines(), _rows(lines(), "\t", quoted=True))
    start = head(separator, quoted)
    table = Table.of(path, start, corpus)
    if quoted is None:
        _require_one_reading(table, *(_rows(lines(), "\t", quoted=q) for q in (True, False)))
    form = f"a table separated by {_SEPARATORS.get(separator, repr(separator))}"
    table.announce(f"{form}, no quoting" if quoted is False else form, start, corpus, log)
    yield from table.items(_rows(lines(), separator, quoted=quoted is not False), log, separator)


def _closing_fence(path: Path, corpus: Corpus) -> int:
    """The number of the line that closes a Markdown code block around the table, or else 0."""
    lines = enumerate(map(str.strip, lines_with_ends(path, corpus.encoding)), 1)
    number, last_line = max((number, line) for number, line in lines if line)
    return number if last_line == "```" else 0


def _rows(
    lines: Iterable[str], separator: str, *, quoted: bool, strict: bool = True
) -> Iterator[TableRow]:
    """Every row, blank ones too. Broken quoting raises csv.Error, which names the line."""
    csv.field_size_limit(limits.LINE_CHARACTERS)
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    number = 1
    try:
        for cells in reader:
            if reader.line_num == number:  # What `unpadded` does to one line, but faster.
                yield TableRow(number, [cell.strip(" \t") for cell in cells])
            else:
                yield TableRow(number, list(map(unpadded, cells)))
            number = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {number}: broken quoting ({error})") from None


def _separator(
    path: Path, heads: Mapping[str, Sequence[TableRow]], corpus: Corpus, declared: str | None
) -> str:
    """Choose a table's separator, such as a comma or a tab, by trying each on the first rows.

    `heads` maps each candidate to the rows that it gives, likeliest candidate first. A separator
    wins if it gives a header with the column name that the user set. Failing that, it wins if it
    gives rows of equal width. If several fit equally well, an error asks the user to choose.
    """
    if not all(heads.values()):
        raise InputError(f"{path} holds only separators. If they are text, set corpus.separator.")
    likeliest, *others = heads
    if not others:
        return likeliest
    named = {s: row for s in heads if corpus.header and (row := named_header(heads[s], corpus))}
    if named:
        return min(named, key=lambda s: (len(named[s].cells) == 1, named[s].line))

    splitting = [s for s in heads if usual_width(heads[s]) > 1]
    even = [s for s in splitting if len({len(row.cells) for row in heads[s]}) == 1]
    if corpus.header:
        fitting = (
            even
            or [s for s in splitting if len(heads[s][0].cells) >= usual_width(heads[s])]
            or [s for s in splitting if len(unnamed_header(str(path), heads[s]).cells) > 1]
            or [s for s in heads if len(heads[s][0].cells) > 1 < _widest(heads[s][1:])]
        )
    else:
        fitting = even or splitting
        # The file may have one column whose text holds separators. So the separator that its
        # extension implies stays a candidate, even though it splits nothing.
        if declared and corpus.columns in ([], ["1"]) and declared not in fitting:
            fitting = fitting if even and _widest(heads[declared]) > 1 else [declared, *fitting]
    if declared == "\t" and "\t" in fitting and "\t" in splitting:
        return "\t"  # Commas are common in text, and tabs are not.
    if len(fitting) > 1:
        names = " or by ".join(_SEPARATORS.get(s, "spaces") for s in fitting)
        values = (shlex.quote('"\\t"' if s == "\t" else s) for s in fitting)
        choices = " or ".join(f"--set corpus.separator={value}" for value in values)
        raise InputError(f"{path} could be separated by {names}. Choose one: {choices}")
    return fitting[0] if fitting else likeliest


def _widest(rows: Sequence[TableRow]) -> int:
    return max((len(row.cells) for row in rows), default=0)


def _tsv_is_quoted(lines: Iterable[str], quoted_rows: Iterable[TableRow]) -> bool | None:
    """Whether a TSV file uses CSV's quoting, or None if its quotes could be read either way.

    Programs write TSV about as often with quoting as without, so the cells must show which it is.
    """
    tabs: set[int] = set()
    # `needed`: a cell is quoted where a writer of CSV would quote it. `doubled`: a quoted cell has
    # "" inside. `bare`: an unquoted cell has a quote. `opened`: a cell's quote is not closed in it.
    has_quotes = needed = doubled = bare = opened = False
    for number, line in enumerate(filter(str.strip, lines)):
        tabs.add(line.count("\t"))
        for cell in (cell.strip(" \n") for cell in line.split("\t") if '"' in cell):
            has_quotes = True
            if _QUOTED_CELL.fullmatch(cell):
                doubled |= '"' in cell[1:-1]
                needed |= doubled or "," in cell or cell == '""' or number == 0  # as Excel and R do
            else:
                opened |= cell.startswith('"')
                bare |= not cell.startswith('"')
    if not has_quotes:
        return True
    try:
        widths = {len(row.cells) for row in quoted_rows if row.cells}
    except csv.Error:
        return doubled and not bare  # If it was quoted and is now broken, reading it will say so.
    if opened:  # A cell holds a tab or a line break, unless the rows are as even without quoting.
        return True if len(tabs) > len(widths) or doubled else None
    return False if bare else needed or None


def _require_one_reading(
    table: Table, quoted: Iterable[TableRow], plain: Iterable[TableRow]
) -> None:
    """Stop if the chosen columns read differently with quoting than without."""
    for one, other in zip(quoted, plain, strict=False):
        cells = ([row.cells[n : n + 1] for n in table.columns.used] for row in (one, other))
        if next(cells) != next(cells) or one.line != other.line:
            raise InputError(
                f"{table.path}, line {other.line}: the quotes here may enclose a cell, or be part "
                "of its text. Say which: --set corpus.quoted=true or --set corpus.quoted=false"
            )
