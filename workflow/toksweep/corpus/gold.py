"""Read `corpus.gold`: words, each with its true parts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from os import PathLike
from pathlib import Path

from toksweep.errors import InputError, excerpt
from toksweep.reading.decoding import decoded_lines
from toksweep.store.gold import Gold
from toksweep.units import Language

Row = tuple[str, str | Sequence[str]]
GivenGold = str | PathLike[str] | Mapping[str, str | Sequence[str]] | Iterable[Row]

_FORM = "Each row is a word, a tab, and its parts with spaces between them: un @@do @@ing"


def read_gold(given: GivenGold, language: Language) -> Gold:
    """The words go through the user's preprocess steps, as the corpus does."""
    if isinstance(given, str | PathLike):
        source, rows = str(given), _file_rows(Path(given).expanduser())
    else:
        source, rows = "gold", _given_rows(given)
    words, left_out = [], 0
    for text, parts in rows:
        if found := _words(text, parts, language):
            words += found
        else:
            left_out += 1
    if not any(parts[1:] for parts in words):
        raise InputError(f"{source}: no word is spelled by two or more parts. {_FORM}")
    return Gold(words, left_out)


def _words(text: str, given: str | Sequence[str], language: Language) -> list[list[str]]:
    """A row's words, each as its parts, or none if the parts do not spell the row."""

    def prepared(raw: str) -> list[str]:
        return "".join(language.after_steps(raw)).split()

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


def _file_rows(path: Path) -> Iterator[Row]:
    if not path.is_file():
        raise InputError(f"corpus.gold: {path}: no such file. Check the path.")
    for number, line in enumerate(decoded_lines(path, advice="Save it as UTF-8."), 1):
        if line.strip():
            # Further columns, such as SIGMORPHON's category, say nothing about boundaries.
            word, *cells = line.split("\t")
            if not cells:
                raise InputError(f"{path}, line {number}: no tab in {excerpt(line)}. {_FORM}")
            yield word, cells[0]


def _given_rows(given: object) -> Iterator[Row]:
    if hasattr(given, "itertuples"):  # A DataFrame, whose first two columns serve.
        given = (row[:2] for row in given.itertuples(index=False))
    rows = given.items() if isinstance(given, Mapping) else given
    for row in rows if isinstance(rows, Iterable) else [rows]:
        match row:
            case (str(word), str() | [*_] as parts) if all(isinstance(p, str) for p in parts):
                yield word, parts
            case _:
                raise InputError(
                    f"gold: {excerpt(row)} is not a word with its parts. Pass a path, or a dict "
                    'such as {"undoing": ["un", "do", "ing"]}.'
                )
