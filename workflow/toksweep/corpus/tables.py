"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from toksweep.config import limits
from toksweep.config.decoding import decoded_lines
from toksweep.config.schema import Corpus
from toksweep.corpus.columns import column_index, same_name
from toksweep.errors import InputError

_SEPARATORS = ",;\t|"
_HEAD_LINES = 200
_EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)

Row = tuple[int, list[str]]  # the line it starts on, and its cells


def table_cells(path: Path, corpus: Corpus) -> Iterator[tuple[int, str]]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    head = list(islice(decoded_lines(path, corpus.encoding), _HEAD_LINES))
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    if hint:
        head[0] = ""
    usual = "\t" if {".tsv", ".tab"} & {suffix.lower() for suffix in path.suffixes} else ","
    separators = corpus.separator or (hint[1] if hint else usual + _SEPARATORS)
    separator, (header_line, names) = _layout(head, separators, corpus)
    if not names:
        return
    if not corpus.header:
        names, header_line = [str(n + 1) for n in range(len(names))], header_line - 1
    index = column_index(str(path), names, corpus.column)

    # TSV is as often written with no quoting at all, so that a quote is just a character.
    quoted = separator != "\t" or _quotes_are_sound(path, corpus)
    try:
        for line, cells in _rows(decoded_lines(path, corpus.encoding), separator, quoted=quoted):
            if line <= header_line or (corpus.header and len(names) > 1 and cells == names):
                continue
            if any(cell.strip() for cell in cells[len(names) :]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under {len(names)} columns. Quote "
                    f"cells that hold {separator!r}, set corpus.separator, or read whole lines: "
                    "--set corpus.format=text"
                )
            yield line, cells[index] if index < len(cells) else ""
    except csv.Error as error:
        raise InputError(
            f"{path}, {error}. Close the quote, double each quote within a cell, or read whole "
            "lines: --set corpus.format=text"
        ) from None


def _rows(
    lines: Iterable[str], separator: str, *, quoted: bool = True, strict: bool = True
) -> Iterator[Row]:
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=separator != " ",
        strict=strict,
    )
    start = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {start}: broken quoting ({error})") from None


def _quotes_are_sound(path: Path, corpus: Corpus) -> bool:
    """False if a quote is unbalanced, or if a quoted cell would swallow other rows."""
    rows = _rows(decoded_lines(path, corpus.encoding), "\t")
    try:
        return not any("\n" in cell and "\t" in cell for _, cells in rows for cell in cells)
    except csv.Error:
        return False


def _layout(head: list[str], separators: str, corpus: Corpus) -> tuple[str, Row]:
    """The separator and the header row. Titles and notes may stand above the header."""
    parsed = {s: list(_rows(head, s, strict=False)) for s in separators}
    if corpus.column and corpus.header:
        naming = [
            (separator, row)
            for separator, rows in parsed.items()
            for row in rows
            if any(same_name(cell, corpus.column) for cell in row[1])
        ]
        if naming:
            # A title may be the column's name too, but then it does not fit the rows below.
            return min(naming, key=lambda found: _misfit(found[1], parsed[found[0]]))
    for separator, rows in parsed.items():
        width = _usual_width(rows)
        if width > 1:
            full = [row for row in rows if len(row[1]) == width]
            # Spreadsheets pad a title with empty cells.
            return separator, next((r for r in full if sum(map(bool, r[1])) > 1), full[0])
    return separators[0], next(iter(parsed[separators[0]]), (0, []))


def _misfit(header: Row, rows: list[Row]) -> tuple[bool, bool, int]:
    line, cells = header
    return len(cells) != _usual_width(rows), len(cells) == 1, line


def _usual_width(rows: list[Row]) -> int:
    """The number of cells that most rows have, or 1."""
    for width, count in Counter(len(cells) for _, cells in rows).most_common(1):
        if count > len(rows) / 2:
            return width
    return 1
