"""Split lines into cells, and decide whether the quotes in a TSV file are quoting or text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from toksweep.config import limits
from toksweep.reading.headers import Row

_NEEDS_QUOTES = re.compile(r'["\t\r\n]|^$')


def split_rows(
    lines: Iterable[str], separator: str, *, quoted: bool, strict: bool = True, spaced: bool = False
) -> Iterator[Row]:
    """Every row, blank ones too. Broken quoting raises csv.Error, which names the line."""
    if not quoted:
        for number, line in enumerate(lines, 1):
            text = line.rstrip("\r\n")
            yield Row(number, text.split(separator) if text else [])
        return
    for number, cells, source in _quoted_rows(lines, separator, strict=strict):
        yield Row(number, cells if spaced else _with_leading_spaces(cells, source, separator))


@dataclass(frozen=True)
class Quoting:
    quoted: bool
    # Where the file is sound with or without quoting: the first line that differs, by column.
    doubts: dict[int, int] = field(default_factory=dict)


def tsv_quoting(lines: Iterable[str], *, header: bool) -> Quoting:
    """Programs write TSV with CSV's quoting about as often as with none, so read it and see."""
    widths: Counter[int] = Counter()
    widths_if_unquoted: set[int] = set()
    doubts: dict[int, int] = {}
    rows_with_quotes = 0
    bare = doubled = needed = needless = swallowing = quoted_header = False
    try:
        for number, cells, source in _quoted_rows(lines, "\t"):
            if not cells:
                continue
            widths[len(cells)] += 1
            if '"' not in (text := "".join(source)):
                continue
            rows_with_quotes += 1
            quoted_header |= header and widths.total() == 1 and text.startswith('"')
            if len(source) > 1 or text.count("\t") >= len(cells):
                widths_if_unquoted.update(line.count("\t") + 1 for line in source)
                doubts = dict.fromkeys(range(len(cells)), number) | doubts
                swallowing |= len(source) > 1 and len(cells) > 1
            for n, (cell, in_quotes) in enumerate(_with_quoting(cells, text)):
                if not in_quotes:
                    bare |= '"' in cell
                    continue
                doubts.setdefault(n, number)
                doubled |= '"' in cell
                needed |= bool(_NEEDS_QUOTES.search(cell))
                needless |= "," not in cell  # Excel also quotes a comma.
    except csv.Error:
        # Doubled quotes show that it was quoted and is now broken, which reading it will report.
        return Quoting(quoted=doubled and not bare)
    if not doubts or widths_if_unquoted - {widths.most_common(1)[0][0]}:
        return Quoting(quoted=True)
    if bare and (swallowing or not needed):
        return Quoting(quoted=False)  # A program that quotes never leaves a quote bare.
    always = quoted_header or rows_with_quotes == widths.total() > 1
    unsure = bare or swallowing or (needless and not needed and not always)
    return Quoting(True, doubts if unsure else {})


def _quoted_rows(
    lines: Iterable[str], separator: str, *, strict: bool = True
) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's first line number, its cells without leading spaces, and the lines it spans."""
    source: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            source.append(line)
            yield line

    csv.field_size_limit(limits.LINE_CHARACTERS)
    typed = separator != " "  # People type a space before a cell's opening quote.
    number = 1
    try:
        for cells in csv.reader(
            remembered(), delimiter=separator, skipinitialspace=typed, strict=strict
        ):
            yield number, cells, source
            number, source = number + len(source), []
    except csv.Error as error:
        raise csv.Error(f"line {number}: broken quoting ({error})") from None


def _with_leading_spaces(cells: list[str], source: list[str], separator: str) -> list[str]:
    """Put back the spaces that begin a cell, unless they only stood before its opening quote."""
    if separator == " " or separator + " " not in separator + "".join(source):
        return cells
    exact = list(chain.from_iterable(csv.reader(source, delimiter=separator)))
    same = [cell.lstrip(" ") for cell in exact] == [cell.lstrip(" ") for cell in cells]
    return exact if same else cells


def _with_quoting(cells: list[str], text: str) -> Iterator[tuple[str, bool]]:
    """Each cell of a TSV row, and whether it stood in quotes in the row's `text`."""
    start = 0
    for cell in cells:
        while text.startswith(" ", start):
            start += 1
        in_quotes = text.startswith('"', start)
        yield cell, in_quotes
        start += len(cell) + 1 + in_quotes * (2 + cell.count('"'))
