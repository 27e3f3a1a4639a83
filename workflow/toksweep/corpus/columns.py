"""Choose the column that holds the text, in any kind of table."""

import shlex
from collections.abc import Sequence

from toksweep.errors import InputError, excerpt, nearest


def same_name(a: str, b: str) -> bool:
    return " ".join(a.split()).casefold() == " ".join(b.split()).casefold()


def column_index(place: str, names: Sequence[str], column: str | None) -> int:
    """`column` is a name, in any case, or a number from 1."""
    named = [name.strip()[:40] for name in names if name.strip()]
    if column is None:
        if len(named) <= 1:
            return next((n for n, name in enumerate(names) if name.strip()), 0)
        raise InputError(
            f"{place} has {len(named)} columns ({', '.join(named[:20])}). "
            f"Choose one: --set corpus.column={shlex.quote(named[0])}"
        )
    exact = [n for n, name in enumerate(names) if name == column]
    found = exact or [n for n, name in enumerate(names) if same_name(name, column)]
    if len(found) > 1:
        raise InputError(
            f"{place} has {len(found)} columns named {excerpt(column)}. "
            f"Choose one by number: --set corpus.column={found[0] + 1}"
        )
    if found:
        return found[0]
    if column.isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise InputError(
        f"{place} has no column {excerpt(column)} (corpus.column). {nearest(column, named[:20])}"
    )
