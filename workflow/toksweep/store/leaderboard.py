"""leaderboard.csv has a row for each variant, and groups.csv one for each variant and group."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from toksweep.config.baselines import BASELINE
from toksweep.config.objectives import OBJECTIVES
from toksweep.store.files import damaged, writing
from toksweep.store.variant import VariantResult

T = TypeVar("T")

IDENTITY_COLUMNS = [
    *("variant", "strategy", "algorithm", "library"),
    *("requested_size", "vocab_size", "status", "reason"),
]
# A spreadsheet treats a cell that starts with = + - or @ as a formula, unless an apostrophe comes
# first. So we write an apostrophe there. In many countries a spreadsheet also splits cells at
# semicolons, so a formula could start in the middle of a text too. A text that already has an
# apostrophe in such a place gets a second one, so that the reader can always remove exactly one.
_CELL_START = r"(?:\A|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=['"]*[=+\-@])"""
_LEADING_CONTROL = r"(?='*[\t\r\n])"
_NEEDS_APOSTROPHE = re.compile(rf"{_CELL_START}{_FORMULA}|\A{_LEADING_CONTROL}")
_ADDED_APOSTROPHE = re.compile(rf"{_CELL_START}'{_FORMULA}|\A'{_LEADING_CONTROL}")


@dataclass(frozen=True)
class Row:
    """One row of the leaderboard: a variant, its status and its figures."""

    variant: str
    strategy: str
    algorithm: str = ""
    library: str = ""
    requested_size: int | None = None
    vocab_size: int | None = None
    status: str = "ok"
    reason: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)
    pareto: bool = False
    derived: bool = False
    balance: float | None = None

    @classmethod
    def of(cls, result: VariantResult, figures: Mapping[str, float]) -> "Row":
        identity = {name: value for name, value in vars(result).items() if name != "measured"}
        size = result.measured.vocab_size if result.measured else None
        return cls(**identity, vocab_size=size, figures=figures)

    def __getitem__(self, column: str) -> float:
        return (self.vocab_size or 0) if column == "vocab_size" else self.figures[column]

    def has(self, column: str) -> bool:
        """Whether the variant was measured and has a value in this column."""
        return self.status == "ok" and (column == "vocab_size" or column in self.figures)

    def loss(self, objective: str) -> float:
        """This variant's value of the metric `objective`, negated if higher values are better."""
        return self[objective] if OBJECTIVES[objective] else -self[objective]

    @property
    def family(self) -> tuple[str, str, str, float | None]:
        """A key that is equal for variants that differ only in vocabulary size."""
        return self.strategy, self.algorithm, self.library, self.balance

    @property
    def is_baseline(self) -> bool:
        return self.strategy == BASELINE

    @property
    def is_lossy(self) -> bool:
        """Whether some held-out line does not decode back to its own text."""
        return self.has("roundtrip") and self["roundtrip"] < 1


@dataclass(frozen=True)
class GroupRow:
    variant: str
    group: str
    figures: Mapping[str, float]


def read_leaderboard(path: Path, expected: Iterable[str] = ()) -> list[Row]:
    """Read leaderboard.csv, and raise an error if one of the `expected` variants has no row.

    Without that check, a file that had lost whole rows would look valid.
    """
    rows = _read_table(path, _row)
    if not rows or not {row.variant for row in rows}.issuperset(expected):
        raise damaged(path)
    return rows


def read_groups(path: Path) -> list[GroupRow]:
    """Read groups.csv. A sweep without groups has no such file, and gives an empty list."""
    if not path.exists():
        return []
    rows = _read_table(path, _group_row)
    if len(set(Counter(row.variant for row in rows).values())) != 1:
        raise damaged(path)
    return rows


def write_table(path: Path, columns: Sequence[str], rows: Sequence[Row | GroupRow]) -> None:
    """Write the rows as CSV. Each column names either a field of the rows or a figure."""
    with writing(path) as file:
        file.write(_csv_line(columns))
        for row in rows:
            cells = {**vars(row), **row.figures}
            file.write(_csv_line([_inert(cells.get(column)) for column in columns]))


def _csv_line(cells: Sequence[object]) -> str:
    # `csv.writer` quotes a cell that holds any character of its line terminator. Passing all the
    # separators as the terminator makes it quote semicolons and tabs too.
    separators = ";\t\r\n"
    csv.writer(line := io.StringIO(), lineterminator=separators).writerow(cells)
    return line.getvalue().removesuffix(separators) + "\n"


def _read_table(path: Path, parse: Callable[[dict[str, str]], T]) -> list[T]:
    try:
        text = path.read_bytes().decode("utf-8-sig")
        if not text.endswith("\n"):
            raise damaged(path)
        header, *lines = filter(None, csv.reader(io.StringIO(text, newline=""), strict=True))
        return [parse(dict(zip(header, cells, strict=True))) for cells in lines]
    except (FileNotFoundError, ValueError, KeyError, csv.Error):
        raise damaged(path) from None


def _row(cells: dict[str, str]) -> Row:
    fields: dict[str, Any] = {column: _text(cells.pop(column)) for column in IDENTITY_COLUMNS}
    for size in ("requested_size", "vocab_size"):
        fields[size] = int(fields[size]) if fields[size] else None
    balance = cells.pop("balance", "")
    return Row(
        **fields,
        pareto=cells.pop("pareto").lower() == "true",
        derived=cells.pop("derived", "").lower() == "true",
        balance=float(balance) if balance else None,
        figures=_figures(cells),
    )


def _group_row(cells: dict[str, str]) -> GroupRow:
    return GroupRow(_text(cells.pop("variant")), _text(cells.pop("group")), _figures(cells))


def _figures(cells: dict[str, str]) -> dict[str, float]:
    return {name: int(n) if n.isdigit() else float(n) for name, n in cells.items() if n}


def _inert(value: object) -> object:
    """Add the apostrophes that stop a spreadsheet from running a text as a formula."""
    return _NEEDS_APOSTROPHE.sub("'", value) if isinstance(value, str) else value


def _text(cell: str) -> str:
    """Remove the apostrophes that were added to stop a spreadsheet from running a formula."""
    return _ADDED_APOSTROPHE.sub("", cell)
