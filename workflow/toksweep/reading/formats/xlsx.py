"""Excel workbooks, read by python-calamine.

calamine does not show whether an empty cell held an error or a formula. If a chosen column has such
a cell, the slower openpyxl reads the sheet again to find out.
"""

import datetime
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, product
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple
from zipfile import BadZipFile

from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt, is_panic, nearest
from toksweep.reading.columns import Item, choice_of, same_name
from toksweep.reading.log import ReadingLog
from toksweep.reading.rows import Table, TableRow, head_of, named_header, unpadded

_DATE = datetime.date | datetime.time | datetime.timedelta
_NO_RESULT = ("", 0)  # XlsxWriter computes no formula, and stores 0 as the result of each.
_OLE_FILE = b"\xd0\xcf\x11\xe0"


class _Sheet(NamedTuple):
    values: list[list[Any]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]  # corners, as (row, column) from 0

    def rows(self) -> Iterator[TableRow]:
        return (TableRow(n, list(map(_text, cells))) for n, cells in enumerate(self.values, 1))


def read(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    with path.open("rb") as file:
        if file.read(len(_OLE_FILE)) == _OLE_FILE:
            raise InputError(
                f"{path} is an .xls workbook, or has a password. Save it as .xlsx with no "
                "password, or export it as CSV."
            )
    sheets, total = _filled_sheets(path, corpus.sheet)
    if not sheets:
        return
    name = _chosen(path, sheets, corpus)
    log.count("sheet of a workbook", total - 1)
    sheet, head = sheets[name], head_of(sheets[name].rows())
    table = Table.of(path, head, corpus)
    _check_numbers(table, head, corpus)
    _spread_merged_labels(sheet, table)
    _refuse_dates(table, sheet)
    try:
        _refuse_lost_text(table, name, sheet)
    except (KeyError, TypeError, ValueError, IndexError, OSError, BadZipFile) as error:
        # openpyxl is stricter than calamine, and reads no .ods or .xlsb under this name.
        log.warn(
            f"the empty cells of {path.name} could not be checked for errors and formulas "
            f"({excerpt(error)}). To check them, save the file again in a spreadsheet program."
        )
    table.announce(f"a workbook, sheet {excerpt(name, 40)}", head, corpus, log)
    yield from table.items(sheet.rows(), log)


def _filled_sheets(path: Path, wanted: str | None) -> tuple[dict[str, _Sheet], int]:
    """Load the sheet named `wanted`, or else all visible sheets, and drop the empty ones.

    Return the remaining sheets by name, and the workbook's number of sheets minus those dropped.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            listed = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            if wanted is None:
                names = [s.name for s in listed if s.visible == SheetVisibleEnum.Visible]
            elif not (names := [s.name for s in listed if same_name(s.name, wanted)]):
                raise InputError(
                    f"{path} has no sheet {excerpt(wanted)} (corpus.sheet). "
                    f"{nearest(wanted, book.sheet_names)}"
                )
            sheets = {name: _loaded(path, book.get_sheet_by_name(name)) for name in names}
    except CalamineError as error:
        raise InputError(
            f"{path}: not readable as a spreadsheet ({error}). Save it again with no password "
            "and no stray cells, or export it as CSV."
        ) from None
    filled = {name: s for name, s in sheets.items() if any(any(r.cells) for r in s.rows())}
    return filled, len(listed) - len(sheets) + len(filled)


def _loaded(path: Path, sheet: Any) -> _Sheet:
    try:
        return _Sheet(sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges or [])
    except BaseException as error:
        if not is_panic(error) and type(error) not in (OverflowError, ValueError):
            raise
        with _opened(path, sheet.name) as results:
            dates = (
                c for c in _cells(results) if c.data_type == "e" and c.number_format != "General"
            )
            where = next((f", cell {cell.coordinate}" for cell in dates), "")
        raise InputError(
            f"{path}, sheet {excerpt(sheet.name)}{where}: a number is too large for the date or "
            "time that it is formatted as. Format its column as text, and enter it again."
        ) from None


def _chosen(path: Path, sheets: dict[str, _Sheet], corpus: Corpus) -> str:
    names = [n for n in sheets if named_header(head_of(sheets[n].rows()), corpus)] or [*sheets]
    if len(names) > 1:
        longest = max(names, key=lambda name: len(sheets[name].values))
        raise InputError(
            f"{path} has {len(names)} sheets that could hold the corpus ({', '.join(names[:20])}). "
            f"Choose one: --set corpus.sheet={quote(longest)}"
        )
    return names[0]


def _check_numbers(table: Table, head: list[TableRow], corpus: Corpus) -> None:
    """Refuse a column that is given by number, if the table does not start in column A.

    The number could count from column A, or from the table's first column.
    """
    if not table.header_line:
        return
    rows = [row.cells for row in head if row.line >= table.header_line]
    margin = next(n for n, cells in enumerate(zip(*rows, strict=True)) if any(cells))
    for column, n in zip(corpus.columns, table.columns.texts, strict=False):
        if margin and not same_name(table.names[n], column) and n + margin < len(table.names):
            raise InputError(
                f"{table.path}: the table does not start in column A, so corpus.column={column} "
                f"could count from either. Name it, such as: {choice_of(table.names, n + margin)}"
            )


def _spread_merged_labels(sheet: _Sheet, table: Table) -> None:
    """Copy a merged cell's value into every row that the cell covers.

    This applies only to the columns that corpus.group and corpus.keep_together name. Copying in a
    text column would repeat the text in the corpus.
    """
    labels = {table.columns.group, table.columns.together} - {*table.columns.texts}
    for (top, left), (bottom, right) in sheet.merged:
        rows = range(top, min(bottom + 1, len(sheet.values)))
        for row, column in product(rows, labels.intersection(range(left, right + 1))):
            if column is not None and top >= table.header_line:
                sheet.values[row][column] = sheet.values[top][left]


def _refuse_dates(table: Table, sheet: _Sheet) -> None:
    rows = list(enumerate(sheet.values, 1))[table.header_line :]
    for (row, values), n in product(rows, table.columns.texts):
        if isinstance(values[n], _DATE):
            raise InputError(
                f"{table.path}, row {row}: the cell holds a date or a time ({values[n]}), and "
                "no longer what was typed. Format the column as text, and enter the cell again."
            )


def _refuse_lost_text(table: Table, name: str, sheet: _Sheet) -> None:
    """Refuse errors and formulas with no stored result, which calamine reads as empty or as 0."""
    rows, used = sheet.values[table.header_line :], table.columns.used
    with _opened(table.path, name) as results:
        # calamine drops the empty rows at a sheet's end, and those may hold such cells too.
        is_doubtful = any(row[n] in _NO_RESULT for row in rows for n in used)
        if results.max_row == len(sheet.values) and not is_doubtful:
            return
        with _opened(table.path, name, data_only=False) as formulas:
            for result, formula in zip(_cells(results), _cells(formulas), strict=True):
                if formula.value and result.row > table.header_line and result.column - 1 in used:
                    _check_result(f"{table.path}, cell {result.coordinate}", result, formula)


def _check_result(place: str, result: Any, formula: Any) -> None:
    if result.data_type == "e":
        raise InputError(
            f"{place} holds the error {result.value}. Repair or clear it. If it was text that "
            "began with = or -, format the column as text, and enter the cell again."
        )
    has_result = result.value not in (None, 0) or result.data_type in ("str", "b")
    if formula.data_type == "f" and not has_result:
        raise InputError(
            f"{place} holds a formula with no stored result, or with the 0 that some programs "
            "store in its place. If the cell is text, write the table as CSV. Otherwise, replace "
            "the formulas by their values in a spreadsheet program."
        )


@contextmanager
def _opened(path: Path, name: str, *, data_only: bool = True) -> Iterator[Any]:
    """The sheet as openpyxl reads it. With `data_only`, a formula gives its stored result."""
    from openpyxl import load_workbook

    # openpyxl warns of features that it lacks, none of which changes a cell's value.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        yield load_workbook(file, read_only=True, data_only=data_only)[name]


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs record a wrong size.
    return chain.from_iterable(sheet.iter_rows())


def _text(value: object) -> str:
    """A cell as Excel shows it by default: the number that it stores as 12.0 is shown as 12."""
    if isinstance(value, str):
        return unpadded(value.replace("\r\n", "\n").replace("\r", "\n"))
    if isinstance(value, bool):
        return str(value).upper()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
