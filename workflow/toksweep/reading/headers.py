"""Find a table's header among its first rows, where titles and notes may stand above it.

The first row is the header unless a later one has a better claim. Where the rows do not settle
which of the two it is, the user is asked to name the column, since a name settles it.
"""

import re
from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import NamedTuple

from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import choice_of, is_number, likeliest_text, same_name

_HEAD_ROWS = 200
_TITLE_ROWS = 6  # at most this many full rows are believed to be notes above a header
_USUAL_NAME = re.compile(r"text|sentence|sequence|seq|smiles|code|content", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d][\w.-]*")


class Row(NamedTuple):
    line: int
    cells: list[str]
    after_gap: bool = False  # whether a blank row stands just above it

    @property
    def extent(self) -> int:
        """The position of the last cell with text. Spreadsheets pad a title with empty ones."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    @property
    def is_words(self) -> bool:
        return all(_WORD.fullmatch(cell.strip()) for cell in self.cells if cell.strip())

    @property
    def has_usual_name(self) -> bool:
        return any(_USUAL_NAME.fullmatch(cell.strip()) for cell in self.cells)


def head_of(rows: Iterable[Row]) -> list[Row]:
    """The first rows that have any text."""
    filled: list[Row] = []
    after_gap = False
    for row in rows:
        if row.extent:
            filled.append(row._replace(after_gap=after_gap and bool(filled)))
        if len(filled) == _HEAD_ROWS:
            break
        after_gap = not row.extent
    return filled


def usual_width(rows: Sequence[Row]) -> int:
    return median_low(len(row.cells) for row in rows)


def find_header(place: str, rows: Sequence[Row], column: str | None) -> Row:
    return header_by_name(place, rows, column) or header_by_shape(place, rows)


def header_by_name(place: str, rows: Sequence[Row], name: str | None) -> Row | None:
    """The row that holds `name` as a column's name, and not as a title or as data."""
    if not name or name.isdecimal():  # Any row of data may hold a number.
        return None
    extent, full_rows = median_low(row.extent for row in rows), 0
    title = None
    for n, row in enumerate(rows):
        holds_name = any(same_name(cell, name) for cell in row.cells)
        if holds_name and (n == 0 or not is_data(row, rows)):
            if row.extent >= extent:
                is_padded = title and len(title.cells) >= len(row.cells)
                return _either(place, title, row, rows) if title and is_padded else row
            title = title or row
        full_rows += row.extent >= max(extent, 2)
        if full_rows > _TITLE_ROWS:
            break
    return title


def header_by_shape(place: str, rows: Sequence[Row]) -> Row:
    """The header of a table whose column is given by number, or not at all."""
    extent = median_low(row.extent for row in rows)
    start = next(n for n, row in enumerate(rows) if row.extent >= extent)
    if start and is_data(rows[start], rows):
        return rows[0]
    if rival := _set_apart(rows[start:]):
        raise _ambiguous(place, rows[start], rival, rows)
    return _either(place, rows[0], rows[start], rows) if start else rows[0]


def is_title_of(first: Row, later: Row, rows: Sequence[Row]) -> bool:
    """It takes two signs, and not spelling alone, since data can be spelled like names."""
    layout = later.after_gap + _heads_numbers(later, rows)
    spelling = later.is_words + (not first.is_words)
    return layout + spelling > 1 and (layout > 0 or later.has_usual_name)


def _either(place: str, first: Row, later: Row, rows: Sequence[Row]) -> Row:
    """The header: a narrow first row, which may be a title, or the first full row."""
    is_title = is_title_of(first, later, rows)
    is_header = first.has_usual_name and not later.has_usual_name
    if is_title == is_header:
        raise _ambiguous(place, first, later, rows)
    return later if is_title else first


def is_data(row: Row, rows: Sequence[Row]) -> bool:
    """Whether a row is like those below it: it has a number, or a label that they have too."""
    return not _heads_numbers(row, rows) and any(
        (is_number(cell) and all(map(is_number, below))) or cell in below
        for cell, below in _columns(row, rows)
    )


def _heads_numbers(row: Row, rows: Sequence[Row]) -> bool:
    return any(not is_number(c) and all(map(is_number, below)) for c, below in _columns(row, rows))


def _columns(row: Row, rows: Sequence[Row]) -> Iterable[tuple[str, list[str]]]:
    """Each of a row's cells, with the cells below it. Empty ones and repeats of the row aside."""
    lower = [other.cells for other in rows if other.line > row.line and other.cells != row.cells]
    for n, cell in enumerate(row.cells):
        below = [cells[n] for cells in lower if n < len(cells) and cells[n].strip()]
        if cell.strip() and below:
            yield cell, below


def _set_apart(rows: Sequence[Row]) -> Row | None:
    """A row that could be the header, under a title that is as wide as the table."""
    first = rows[0]
    if first.has_usual_name:
        return None
    for n, row in enumerate(rows[1:_TITLE_ROWS], 1):
        if is_data(row, rows):
            return None
        if row.has_usual_name and row.is_words:
            return row
        below = rows[n + 1 :]
        after_the_last_gap = row.after_gap and not any(other.after_gap for other in below[:10])
        if below and after_the_last_gap and (row.is_words or not first.is_words):
            return row
        alone = len(below) > 1 and not any(other.is_words for other in below)
        if row.is_words and (_heads_numbers(row, rows) or alone) and not first.is_words:
            return row
    return None


def _ambiguous(place: str, first: Row, later: Row, rows: Sequence[Row]) -> InputError:
    def option(row: Row) -> str:
        sample = [other.cells for other in rows if other.line > row.line]
        choice = choice_of(row.cells, likeliest_text(row.cells, sample))
        return f"line {row.line}, {excerpt(row.cells[0], 30)} ({choice})"

    return InputError(
        f"{place}: the header could be {option(later)} or {option(first)}. Name the column, or "
        "delete what stands above the header. If there is no header: --set corpus.header=false"
    )
