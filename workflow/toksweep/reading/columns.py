"""Find the columns that the settings name, in any kind of table."""

import re
import shlex
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from toksweep.config.schema import Corpus
from toksweep.errors import InputError, excerpt, nearest

_TEXT_NAMES = ("text", "content", "messages", "conversations")
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*([eE][-+]?\d+)?\s*")


class Item(NamedTuple):
    """One line, row or JSON record of a file, as the reader of its format yields it.

    `number` is its position in the file, for error messages. It has several texts if the user chose
    several columns, or if it is a conversation. `group` and `together` are its cells in the columns
    that corpus.group and corpus.keep_together name. Those two cells are called its *labels*.
    """

    number: int
    texts: Sequence[str]
    group: str = ""
    together: str = ""


@dataclass(frozen=True)
class Columns:
    """The positions, counted from 0, of the columns to read from a table.

    `texts` are the columns of text. `group` and `together` are the columns that the settings
    corpus.group and corpus.keep_together name, or None.
    """

    texts: tuple[int, ...]
    group: int | None
    together: int | None

    @classmethod
    def find(
        cls, place: str, names: Sequence[str], corpus: Corpus, sample: Sequence[Sequence[str]] = ()
    ) -> "Columns":
        """The columns that the settings name, or else the only column of text.

        `sample` holds a few rows. They show whether a column without a name is text or an index,
        and which column an error should suggest.
        """
        group, together = label_indexes(place, names, corpus)
        texts = [column_index(place, names, column) for column in corpus.columns]
        texts = texts or [_only_column(place, names, sample, {group, together})]
        return cls(tuple(dict.fromkeys(texts)), group, together)

    @property
    def used(self) -> list[int]:
        return [n for n in (*self.texts, self.group, self.together) if n is not None]

    def describe(self, names: Sequence[str] | None) -> str:
        shown = (
            f"{n + 1} ({excerpt(names[n].strip(), 40)})" if names else str(n + 1)
            for n in self.texts
        )
        return f"{'columns' if len(self.texts) > 1 else 'column'} {' and '.join(shown)}"


def label_columns(corpus: Corpus) -> dict[str, str | None]:
    """Map the settings `group` and `keep_together` to the table column that each names, or None.

    The values `group: file` and `keep_together: line` are keywords, so they give None.
    """
    return {
        "group": None if corpus.group == "file" else corpus.group,
        "keep_together": None if corpus.keep_together == "line" else corpus.keep_together,
    }


def label_indexes(place: str, names: Sequence[str], corpus: Corpus) -> list[int | None]:
    return [
        column_index(place, names, column, key) if column else None
        for key, column in label_columns(corpus).items()
    ]


def same_name(a: str, b: str) -> bool:
    return _folded(a) == _folded(b)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def choice_of(names: Sequence[str], index: int, key: str = "column") -> str:
    """The `--set` option for a column: by its name if that is short and unique, else by number."""
    name = " ".join(names[index].split())
    plain = 0 < len(name) <= 40 and sum(same_name(name, other) for other in names) == 1
    return f"--set corpus.{key}={shlex.quote(name) if plain else index + 1}"


def column_index(place: str, names: Sequence[str], column: str, key: str = "column") -> int:
    """The position, from 0, of a column that is given by its name, in any case, or its number."""
    exact = [n for n, name in enumerate(names) if name == column]
    found = exact or [n for n, name in enumerate(names) if same_name(name, column)]
    is_position = column.isdecimal() and len(column) < 10 and 1 <= int(column) <= len(names)
    if is_position:
        position = int(column) - 1
        # pandas names unnamed columns 0, 1, 2. In such a file, a number means the column's name.
        from_pandas = "0" in names and all(name.isdecimal() for name in names if name)
        if found and position not in found and not from_pandas:
            raise InputError(
                f"{place}: corpus.{key}={column} fits both column {column} and column "
                f"{found[0] + 1}, which is headed {column}. Choose one: "
                f"{choice_of(names, position, key)} or --set corpus.{key}={found[0] + 1}. "
                "If there is no header: --set corpus.header=false"
            )
        return found[0] if found and position not in found else position
    if len(found) > 1:
        raise InputError(
            f"{place} has {len(found)} columns named {excerpt(column)}. "
            f"Choose one by number: {choice_of(names, found[0], key)}"
        )
    if not found:
        raise no_column(place, names, column, key)
    return found[0]


def no_column(place: str, names: Sequence[str], column: str, key: str = "column") -> InputError:
    named = [name.strip()[:40] for name in names if name.strip()]
    return InputError(
        f"{place} has no column {excerpt(column)} (corpus.{key}). {nearest(column, named[:20])}"
    )


def likeliest_text(names: Sequence[str], sample: Sequence[Sequence[str]]) -> int:
    """The column to suggest: one that is named like text, or else the one with the most text."""

    def likelihood(n: int) -> tuple[bool, int]:
        return _folded(names[n]) in _TEXT_NAMES, sum(map(len, _texts(sample, n)))

    return max(range(len(names)), key=likelihood)


def _only_column(
    place: str, names: Sequence[str], sample: Sequence[Sequence[str]], labels: set[int | None]
) -> int:
    """The table's one column of text. It is an error if there are several.

    A column without a name counts only if most of its cells hold text. That leaves out an index,
    and a note in the margin.
    """
    columns = [
        n
        for n, name in enumerate(names)
        if n not in labels and (name.strip() or len(_texts(sample, n)) > len(sample) / 2)
    ]
    if len(columns) > 1:
        shown = ", ".join(names[n].strip()[:40] or "unnamed" for n in columns[:20])
        advised = likeliest_text(names, sample)
        raise InputError(
            f"{place} has {len(columns)} columns ({shown}). "
            f"Choose one: {choice_of(names, advised if advised in columns else columns[0])}"
        )
    return columns[0] if columns else 0


def _texts(sample: Sequence[Sequence[str]], column: int) -> list[str]:
    cells = (row[column].strip() for row in sample if column < len(row))
    return [cell for cell in cells if cell and not is_number(cell)]
