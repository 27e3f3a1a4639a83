"""Read `corpus.gold`: words with their correct segmentation, such as into morphemes."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from os import PathLike
from pathlib import Path

from toksweep.errors import InputError, excerpt
from toksweep.reading.decoding import decoded_lines
from toksweep.store.corpus import Gold
from toksweep.units import UnitSyntax

_Parted = tuple[str, str | Sequence[str]]
GivenGold = str | PathLike[str] | Mapping[str, str | Sequence[str]] | Iterable[_Parted]

_FORM = "Each row is a word, a tab, and its parts with spaces between them: un @@do @@ing"


def read_gold(given: GivenGold, syntax: UnitSyntax) -> Gold:
    """Read the segmented words from a file, mapping or pairs, preprocessed like the corpus."""
    if isinstance(given, str | PathLike):
        source, rows = str(given), _file_rows(Path(given).expanduser())
    else:
        source, rows = "gold", _given_rows(given)
    words, left_out = [], 0
    for text, parts in rows:
        if found := _words(text, parts, syntax):
            words += found
        else:
            left_out += 1
    if not any(parts[1:] for parts in words):
        raise InputError(f"{source}: no word is spelled by two or more parts. {_FORM}")
    return Gold(words, left_out)


def _words(text: str, given: str | Sequence[str], syntax: UnitSyntax) -> list[list[str]]:
    """Split each word of `text` into the parts in `given`, such as "un do ing" for "undoing".

    Returns [] if the parts do not spell `text`.
    """

    def prepared(raw: str) -> list[str]:
        return "".join(syntax.after_steps(raw)).split()

    marked = (given if isinstance(given, str) else " ".join(given)).split()
    parts = prepared(" ".join(part.removeprefix("@@").removesuffix("@@") for part in marked))
    words, letters = prepared(text), "".join(parts)
    if letters != "".join(words):
        return []
    cuts, found = set(accumulate(map(len, parts))), []
    for start, end in pairwise(accumulate(map(len, words), initial=0)):
        edges = [start, *(n for n in range(start + 1, end) if n in cuts), end]
        found.append([letters[a:b] for a, b in pairwise(edges)])
    return found


def _file_rows(path: Path) -> Iterator[_Parted]:
    if not path.is_file():
        raise InputError(f"corpus.gold: {path}: no such file. Check the path.")
    lines = [line for line in decoded_lines(path, advice="Save it as UTF-8.") if line.strip()]
    separator = max("\t,;", key=lambda each: sum(each in line for line in lines))
    for line in lines:
        # Parse each line separately, so that a word that is a quotation mark cannot swallow rows.
        try:
            cells = next(csv.reader([line], delimiter=separator, strict=True))
        except csv.Error:
            cells = line.split(separator)
        # Ignore further columns, such as the category in SIGMORPHON files.
        word, parts, *_ = [*cells, ""]
        if "".join(cells).strip():
            yield word, parts


def _given_rows(given: object) -> Iterator[_Parted]:
    if hasattr(given, "itertuples"):  # a DataFrame: use its first two columns
        given = (row[:2] for row in given.itertuples(index=False))
    rows = given.items() if isinstance(given, Mapping) else given
    for row in rows if isinstance(rows, Iterable) else [rows]:
        match row:
            case (str(word), str() | [*_] as parts) if all(isinstance(p, str) for p in parts):
                yield word, parts if isinstance(parts, str) else list(map(str, parts))
            case _:
                raise InputError(
                    f"gold: {excerpt(row)} is not a word with its parts. Pass a path, or a dict "
                    'such as {"undoing": ["un", "do", "ing"]}.'
                )
