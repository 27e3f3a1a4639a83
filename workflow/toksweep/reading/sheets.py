"""Excel workbooks, read by python-calamine."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from shlex import quote

from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt, nearest
from toksweep.reading.columns import Item, choice_of, same_name
from toksweep.reading.headers import Row, head_of, header_by_name
from toksweep.reading.reading_log import ReadingLog
from toksweep.reading.rows import Table

Sheet = list[list[object]]
_DATE = datetime.date | datetime.time | datetime.timedelta


def sheet_items(path: Path, corpus: Corpus, log: ReadingLog) -> Iterator[Item]:
    sheets, total = _filled_sheets(path, corpus.sheet)
    if not sheets:
        return
    name = _chosen(path, sheets, corpus.column)
    log.count("sheet of a workbook", total - 1)
    sheet, head = sheets[name], head_of(_rows(sheets[name]))
    table = Table.of(path, head, corpus)
    _check_number(table, head, corpus.column)
    table.announce(f"a workbook, sheet {excerpt(name, 40)}", head, corpus, log)
    for item in table.items(_rows(sheet), log):
        if isinstance(sheet[item.number - 1][table.columns.text], _DATE):
            raise InputError(
                f"{path}, row {item.number}: the cell holds a date or a time ({item.text}), and "
                "no longer what was typed. Format the column as text, and enter the cell again."
            )
        yield item


def _filled_sheets(path: Path, wanted: str | None) -> tuple[dict[str, Sheet], int]:
    """The wanted sheet or else the visible ones, if they hold text, and how many there are."""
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
            sheets: dict[str, Sheet] = {
                name: list(map(list, book.get_sheet_by_name(name).to_python(skip_empty_area=False)))
                for name in names
            }
    except CalamineError as error:
        raise InputError(
            f"{path}: not readable as a spreadsheet ({error}). Save it again with no password "
            "and no stray cells, or export it as CSV."
        ) from None
    filled = {name: sheet for name, sheet in sheets.items() if any(r.extent for r in _rows(sheet))}
    return filled, len(listed) - len(sheets) + len(filled)


def _chosen(path: Path, sheets: dict[str, Sheet], column: str | None) -> str:
    heads = {name: head_of(_rows(sheet)) for name, sheet in sheets.items()}
    names = [name for name in sheets if header_by_name(str(path), heads[name], column)] or [*sheets]
    if len(names) > 1:
        longest = max(names, key=lambda name: len(sheets[name]))
        raise InputError(
            f"{path} has {len(names)} sheets that could hold the corpus ({', '.join(names[:20])}). "
            f"Choose one: --set corpus.sheet={quote(longest)}"
        )
    return names[0]


def _check_number(table: Table, head: list[Row], column: str | None) -> None:
    """Where a table starts to the right of column A, a number could count from either."""
    if not column or not table.header_line or same_name(table.names[table.columns.text], column):
        return
    rows = [row.cells for row in head if row.line >= table.header_line]
    margin = next(n for n, cells in enumerate(zip(*rows, strict=True)) if any(cells))
    if margin and (other := table.columns.text + margin) < len(table.names):
        raise InputError(
            f"{table.path}: the table does not start in column A, so corpus.column={column} could "
            f"count from either. Name the column, such as: {choice_of(table.names, other)}"
        )


def _rows(sheet: Sheet) -> Iterator[Row]:
    return (Row(number, list(map(_text, cells))) for number, cells in enumerate(sheet, 1))


def _text(value: object) -> str:
    """A cell as Excel shows it by default. It stores every number as a float."""
    if isinstance(value, bool):
        return str(value).upper()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
