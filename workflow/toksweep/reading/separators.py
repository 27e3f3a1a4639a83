"""Choose a table's separator, or ask for it where two would give different text."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from toksweep.config.schema import Corpus
from toksweep.errors import InputError
from toksweep.reading.headers import Row, header_by_name, header_by_shape, is_title_of, usual_width

SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}

Heads = Mapping[str, Sequence[Row]]  # the first rows under each separator, the likeliest first


def choose_separator(path: Path, heads: Heads, corpus: Corpus, declared: str | None) -> str:
    """`declared` is the separator that the file's extension implies."""
    if not all(heads.values()):
        raise InputError(f"{path} holds only separators. If they are text, set corpus.separator.")
    likeliest, *others = heads
    if not others:
        return likeliest
    if not corpus.header:
        fitting = _without_header(heads, corpus.column, declared)
    else:
        fitting = _by_name(path, heads, corpus.column) or _by_shape(path, heads)
    if declared == "\t" and fitting[:1] == ["\t"] and usual_width(heads["\t"]) > 1:
        return "\t"  # Commas are common in text, and tabs are not.
    if len(fitting) > 1:
        raise _ambiguous(path, fitting)
    return fitting[0] if fitting else likeliest


def _by_name(path: Path, heads: Heads, column: str | None) -> list[str]:
    headers = {
        separator: header
        for separator, rows in heads.items()
        if (header := header_by_name(str(path), rows, column))
    }
    if not headers:
        return []
    first = min(headers, key=lambda s: (headers[s].line, len(headers[s].cells) == 1))
    if len(headers[first].cells) == 1:
        # A title may be the column's name too, and stand above a header that repeats it.
        for separator, header in headers.items():
            if len(header.cells) > 1:
                is_title = is_title_of(headers[first], header, heads[separator])
                return [separator] if is_title else [first, separator]
    return [first]


def _by_shape(path: Path, heads: Heads) -> list[str]:
    """A separator fits if it splits the header. In one column, the cells may hold any of them."""
    splitting = [separator for separator, rows in heads.items() if usual_width(rows) > 1]
    from_the_top = [s for s in splitting if len(heads[s][0].cells) >= usual_width(heads[s])]
    if from_the_top:
        return _evenest(heads, from_the_top)
    titled = [
        s for s in _evenest(heads, splitting) if len(header_by_shape(str(path), heads[s]).cells) > 1
    ]
    return titled or [s for s, rows in heads.items() if _splits_the_top(rows)]


def _without_header(heads: Heads, column: str | None, declared: str | None) -> list[str]:
    needed = int(column) if column and column.isdecimal() and len(column) < 10 else 1
    splitting = [s for s, rows in heads.items() if usual_width(rows) >= max(needed, 2)]
    fitting = _evenest(heads, splitting)
    if declared and needed == 1 and declared not in fitting:
        # The first column is there under any separator, so another must fit plainly better.
        one_column = all(len(row.cells) == 1 for row in heads[declared])
        if one_column or not all(_is_even(heads[separator]) for separator in fitting):
            return [declared, *fitting]
    return fitting


def _evenest(heads: Heads, separators: list[str]) -> list[str]:
    """Those that give every row the same number of cells or, if none does, all of them."""
    return [separator for separator in separators if _is_even(heads[separator])] or separators


def _is_even(rows: Sequence[Row]) -> bool:
    return len({len(row.cells) for row in rows}) == 1


def _splits_the_top(rows: Sequence[Row]) -> bool:
    """Most rows of a table may be cut short, but its header and some of them are not."""
    return len(rows[0].cells) > 1 and any(len(row.cells) > 1 for row in rows[1:])


def _ambiguous(path: Path, separators: list[str]) -> InputError:
    names = " or by ".join(SEPARATORS.get(separator, "spaces") for separator in separators)
    values = ['"\\t"' if separator == "\t" else separator for separator in separators]
    choices = " or ".join(f"--set corpus.separator={shlex.quote(value)}" for value in values)
    return InputError(f"{path} could be separated by {names}. Choose one: {choices}")
