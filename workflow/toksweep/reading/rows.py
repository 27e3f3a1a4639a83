"""Take the chosen cells from a table's rows. CSV files and spreadsheets share this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt
from toksweep.reading.columns import Columns, Item, same_name
from toksweep.reading.headers import Row, find_header, is_data, usual_width
from toksweep.reading.reading_log import ReadingLog


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    header_line: int  # 0 if there is no header
    columns: Columns

    @classmethod
    def of(cls, path: Path, head: Sequence[Row], corpus: Corpus) -> "Table":
        header = find_header(str(path), head, corpus.column) if corpus.header else None
        names = header.cells if header else [str(n + 1) for n in range(usual_width(head))]
        line = header.line if header else 0
        sample = [row.cells for row in head if row.line > line]
        return cls(path, names, line, Columns.find(str(path), names, corpus, sample))

    def announce(self, form: str, head: Sequence[Row], corpus: Corpus, log: ReadingLog) -> None:
        name = self.names[self.columns.text]
        column = f"column {self.columns.text + 1}"
        if not self.header_line:
            log.took(self.path.name, f"{form}, no header, {column}")
            return
        log.took(
            self.path.name,
            f"{form}, header on line {self.header_line}, {column} ({excerpt(name.strip(), 40)})",
        )
        for key, word in (("group", "file"), ("keep_together", "line")):
            if getattr(corpus, key) == word and word in self.names:
                log.warn(
                    f"corpus.{key}={word} does not mean the column of that name in "
                    f"{self.path.name}. For it: --set corpus.{key}={self.names.index(word) + 1}"
                )
        above = [row for row in head if row.line < self.header_line]
        log.count("row above the header", len(above))
        if corpus.column and same_name(name, corpus.column):
            return
        header = head[len(above)]
        if not corpus.column or not header.is_words or is_data(header, head):
            row = f"line {header.line}" if above else "the first row"
            log.warn(
                f"{row} of {self.path.name} was taken as its header. "
                "If it is data: --set corpus.header=false"
            )

    def items(self, rows: Iterable[Row], log: ReadingLog, separator: str = "") -> Iterator[Item]:
        names, width = self.names, len(self.names)
        repeatable = names if self.header_line and width > 1 else None
        chosen, labelled = self.columns.text, self.columns.all[1:] != (None, None)
        short_line = 0
        for line, cells, _ in rows:
            if line <= self.header_line:
                continue
            if cells == repeatable:
                log.count("row repeating the header")
            elif len(cells) > width and (width == 1 or any(map(str.strip, cells[width:]))):
                # A separator that ends a line is padding in a table, but may be text in one column.
                raise InputError(
                    f"{self.path}, line {line}: {len(cells)} cells under {width} columns. Quote "
                    f"cells that hold {separator!r}, or set corpus.separator (for one column, to a "
                    "character that it never holds), or read whole lines: --set corpus.format=text"
                )
            elif len(cells) == width and not labelled:
                yield Item(line, cells[chosen])
            elif cells or width == 1:  # In one column, a blank line is an empty cell.
                text, group, together = (
                    cells[n] if n is not None and n < len(cells) else "" for n in self.columns.all
                )
                if not short_line and text.strip() and any(names[len(cells) :]):
                    short_line = line
                yield Item(line, text, group, together)
        if short_line:
            log.warn(
                f"{self.path.name}, line {short_line} has fewer cells than the table has columns, "
                "and was read as data. If it is a note or a total, delete it."
            )
