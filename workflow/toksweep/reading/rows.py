"""Find a table's header, and take the chosen cells from its rows. CSV and Excel share this."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Columns, Item, choice_of, is_number, likeliest_text, same_name
from toksweep.reading.log import ReadingLog

_HEAD_ROWS = 200
_TITLE_ROWS = 6  # how many rows are searched for a header that may stand below a title
_TOTAL = re.compile(r"(Grand [Tt]|T)otals?:?|TOTALS?:?")
_USUAL_NAME = re.compile(r"text|sentence|sequence|seq|smiles|code|content", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d][\w.-]*")


class TableRow(NamedTuple):
    line: int
    cells: list[str]
    after_gap: bool = False  # whether a blank row stands just above it

    @property
    def extent(self) -> int:
        """The row's width without the empty cells at its end, which spreadsheets add as padding."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def is_words(self) -> bool:
        """Whether each cell with text is a single word, as is usual in a header."""
        return all(map(_WORD.fullmatch, filter(None, self.cells)))

    @property
    def has_usual_name(self) -> bool:
        return any(map(_USUAL_NAME.fullmatch, self.cells))


def unpadded(cell: str) -> str:
    """A cell without the whitespace around it.

    A cell of several lines may be code, so it keeps its final line break and its first line's
    indent. A single leading space is taken as padding, and not as an indent.
    """
    text = cell.strip(" \t\n")
    if "\n" not in text:
        return text
    indent = cell[: cell.index(text[0])].rpartition("\n")[2]
    return ("" if indent == " " else indent) + cell.lstrip(" \t\n").rstrip(" \t")


def head_of(rows: Iterable[TableRow]) -> list[TableRow]:
    """The first rows that have any text, each marked with whether a blank row precedes it."""

    def filled() -> Iterator[TableRow]:
        after_gap = None
        for row in rows:
            if any(row.cells):
                yield row._replace(after_gap=bool(after_gap))
                after_gap = False
            elif after_gap is not None:
                after_gap = True

    return list(islice(filled(), _HEAD_ROWS))


def usual_width(rows: Sequence[TableRow]) -> int:
    return median_low(len(row.cells) for row in rows)


def named_header(head: Sequence[TableRow], corpus: Corpus) -> TableRow | None:
    """Find the header by the name in corpus.column, or return None if no row has that name.

    The name may also occur in a title or in the data. So a row as wide as the table is preferred to
    a narrower one, and a row that looks like data is skipped.
    """
    names = [name for name in corpus.columns if not name.isdecimal()]  # Data may hold any number.
    extent, full_rows, title = median_low(row.extent for row in head), 0, None
    for n, row in enumerate(head):
        if any(same_name(cell, name) for cell in row.cells for name in names):
            stands_out = not full_rows or row.after_gap or row.is_words
            if n == 0 or (stands_out and not _is_data(row, head)):
                if row.extent >= extent:
                    return row
                title = title or row
        if (full_rows := full_rows + (row.extent >= max(extent, 2))) > _TITLE_ROWS:
            break
    return title


def unnamed_header(place: str, head: Sequence[TableRow]) -> TableRow:
    """Find a table's header row when the user has not given a column name to look for.

    The header is the first row, or a row below a title. If two rows could be the header, an error
    asks the user to name the column.
    """
    first, extent = head[0], median_low(row.extent for row in head)
    if first.has_usual_name:
        return first
    for n, row in enumerate(head[1:_TITLE_ROWS], 1):
        if _is_data(row, head):
            break
        is_wider = row.extent >= extent > first.extent
        if is_wider and row.has_usual_name and row.is_words:
            return row
        below = head[n + 1 : n + 10]
        after_last_gap = row.after_gap and below and not any(r.after_gap for r in below)
        alone = row.is_words and len(below) > 1 and not any(r.is_words for r in below)
        stands_out = (after_last_gap or alone) if not first.is_words else False
        if is_wider or stands_out or (row.is_words and (row.has_usual_name or after_last_gap)):
            raise InputError(
                f"{place}: the header could be {_option(row, head)} or {_option(first, head)}. "
                "Name the column, or delete what stands above the header. If there is no header: "
                "--set corpus.header=false"
            )
    return first


def _option(row: TableRow, head: Sequence[TableRow]) -> str:
    below = [other.cells for other in head if other.line > row.line]
    choice = choice_of(row.cells, likeliest_text(row.cells, below))
    return f"line {row.line}, {excerpt(row.cells[0], 30)} ({choice})"


def _is_data(row: TableRow, head: Sequence[TableRow]) -> bool:
    """Whether a row looks like data, and so is not the header.

    It does if it has a number in a column of numbers, or a value that recurs lower in its column.
    A word at the top of a column of numbers shows that the row is not data.
    """
    lower = [other.cells for other in head if other.line > row.line and other.cells != row.cells]
    alike = False
    for n, cell in enumerate(row.cells):
        below = [cells[n] for cells in lower if n < len(cells) and cells[n]]
        if cell and below and all(map(is_number, below)):
            if not is_number(cell):
                return False
            alike = True
        alike = alike or cell in below
    return alike


@dataclass(frozen=True)
class Table:
    """A table's header, and the columns to take from its rows."""

    path: Path
    names: list[str]
    header_line: int  # 0 if there is no header
    columns: Columns

    @classmethod
    def of(cls, path: Path, head: Sequence[TableRow], corpus: Corpus) -> "Table":
        line, names = 0, [str(n + 1) for n in range(usual_width(head))]
        if corpus.header:
            line, names, _ = named_header(head, corpus) or unnamed_header(str(path), head)
        sample = [row.cells for row in head if row.line > line]
        return cls(path, names, line, Columns.find(str(path), names, corpus, sample))

    def announce(
        self, form: str, head: Sequence[TableRow], corpus: Corpus, log: ReadingLog
    ) -> None:
        """Log how the table is read, and warn if its first row may be data and not a header."""
        name, line = self.path.name, self.header_line
        if not line:
            log.took(name, f"{form}, no header, {self.columns.describe(None)}")
            return
        log.took(name, f"{form}, header on line {line}, {self.columns.describe(self.names)}")
        for key, word in (("group", "file"), ("keep_together", "line")):
            if getattr(corpus, key) == word and word in self.names:
                log.warn(
                    f"corpus.{key}={word} does not mean the column of that name in {name}. "
                    f"For it: --set corpus.{key}={self.names.index(word) + 1}"
                )
        log.count("row above the header", above := sum(row.line < line for row in head))
        header = head[above]
        is_plain = corpus.columns and header.is_words and not _is_data(header, head)
        if not (is_plain or header.has_usual_name or named_header(head, corpus)):
            log.warn(
                f"the first row of {name} was taken as its header. "
                "If it is data: --set corpus.header=false"
            )

    def items(
        self, rows: Iterable[TableRow], log: ReadingLog, separator: str = ""
    ) -> Iterator[Item]:
        names, width, columns = self.names, len(self.names), self.columns
        repeatable = names if self.header_line and width > 1 else None
        short_line = 0
        below = (row for row in rows if row.line > self.header_line)
        for line, cells, _ in _without_total(below, log) if repeatable else below:
            if cells == repeatable:
                log.count("row repeating the header")
            elif len(cells) > width and (width == 1 or any(cells[width:])):
                # Extra empty cells are only padding. In a table of one column, however, a separator
                # at the end of a line may be part of the text.
                raise InputError(
                    f"{self.path}, line {line}: {len(cells)} cells under {width} columns. Quote "
                    f"cells that hold {separator!r}, or set corpus.separator (for one column, to a "
                    "character that it never holds), or read whole lines: --set corpus.format=text"
                )
            elif cells or width == 1:  # In one column, a blank line is an empty cell.
                full = cells + [""] * (width - len(cells))
                texts = [full[n] for n in columns.texts]
                if not short_line and any(names[len(cells) :]) and any(texts):
                    short_line = line
                yield Item(
                    line,
                    texts,
                    "" if columns.group is None else full[columns.group],
                    "" if columns.together is None else full[columns.together],
                )
        if short_line:
            log.warn(
                f"{self.path.name}, line {short_line} has fewer cells than the table has columns, "
                "and was read as data. If a line break split a cell there, quote the cell."
            )


def _without_total(rows: Iterable[TableRow], log: ReadingLog) -> Iterator[TableRow]:
    """Leave out a row of totals, if no row with text comes after it."""
    held: list[TableRow] = []
    for row in rows:
        if held and any(row.cells):
            yield from held
            held = []
        if held or _is_total(row.cells):
            held.append(row)
        else:
            yield row
    log.count("row of totals below the table", bool(held))


def _is_total(cells: list[str]) -> bool:
    if not cells or not _TOTAL.fullmatch(cells[0]):
        return False
    return any(cells[1:]) and all(map(is_number, filter(None, cells[1:])))
