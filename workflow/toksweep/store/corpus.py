"""The corpus/ folder of a sweep, as later stages read it.

Each split is stored as three parallel files, with one row for each line of the split. The `.txt`
file holds the text, with spaces in place of line breaks. The `.marked` file holds the text with
characters inserted to show where each unit ends. The `.labels` file holds the other fields of a
`Line`, such as its group, and the exact text if that has line breaks.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, starmap
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from toksweep.store.files import InFolder, damaged, read_record, writing
from toksweep.store.summary import Summary
from toksweep.units.kinds import SPECIAL
from toksweep.units.one_offs import is_one_off
from toksweep.wording import counted

SPLITS = ("train", "validation", "test")
HELD_OUT = SPLITS[1:]
# The sample of a large training split that the n-gram and the language models learn from. It is
# stored like a split, and is empty if the training split is small enough to use whole.
MODEL_SAMPLE = "model"
_BATCH_CHARACTERS = 500_000
_BLOCK_CHARACTERS = 1 << 16
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


Texted = TypeVar("Texted", bound=_HasText)


class Line(NamedTuple):
    """One line of a split: a record of the corpus, or a piece of a long record."""

    text: str  # as the user will pass it, line breaks included
    marked: str
    # If true, the preprocess steps have already run on `text`, and must not run again.
    preprocessed: bool = False
    group: str = ""
    together: str = ""  # Lines with the same label are related, and share a split.


@dataclass(frozen=True)
class Inventory:
    """inventory.json: the known units, and the characters that the training text uses.

    A unit is *known* if the user listed it, or if it is frequent enough in the training text.
    """

    known: Sequence[str]  # the most frequent first
    alphabet: str  # the characters of all training units, known or not

    @classmethod
    def of(
        cls, counts: Counter[str], declared: Iterable[str] = (), min_count: int = 1
    ) -> "Inventory":
        seen = [unit for unit in counts if not unit.startswith(SPECIAL)]
        frequent = (unit for unit in seen if counts[unit] >= min_count)
        known = {*declared, *(unit for unit in frequent if not is_one_off(unit, counts[unit]))}
        return cls(
            known=sorted(known, key=lambda unit: (-counts[unit], unit)),
            alphabet="".join(sorted(set("".join(seen)))),
        )


@dataclass(frozen=True)
class Gold:
    """gold.json: words that the user has split correctly, such as `un` + `break` + `able`.

    They come from the file that the setting `corpus.gold` names.
    """

    words: list[list[str]] = field(default_factory=list)  # Each as its parts, after preprocessing.
    left_out: int = 0  # The rows whose parts do not spell their word.

    def describe(self) -> str:
        rows = counted(self.left_out, "row whose parts do not spell the word")
        left_out = f" Left out {rows}." if self.left_out else ""
        return f"True boundaries: {counted(len(self.words), 'word')}.{left_out}"


@dataclass(frozen=True)
class Prepared:
    """The corpus/ folder that the `prepare` step writes: the splits, samples and summary."""

    folder: Path

    # The sample that tokenizers train on. Empty unless the split exceeds training.sample_mb.
    sample_file = InFolder("sample.marked")
    # Each line is a value of corpus.balance, a space, and a marked line for that value.
    balanced_file = InFolder("balanced.marked")
    inventory_file = InFolder("inventory.json")
    summary_file = InFolder("summary.json")
    gold_file = InFolder("gold.json")
    base_folder = InFolder("base")  # A copy of the files of `extend.base`, if there is one.
    keep_file = InFolder("base/keep.json")

    def raw_file(self, split: str) -> Path:
        return self.folder / f"{split}.txt"

    def marked_file(self, split: str) -> Path:
        return self.folder / f"{split}.marked"

    def split_files(self, split: str) -> list[Path]:
        return [self.raw_file(split), self.marked_file(split), self.folder / f"{split}.labels"]

    def records_file(self, split: str) -> Path:
        return self.folder / f"{split}.records"

    def files(self) -> list[Path]:
        """Every file that the `prepare` step writes. The names are the same for every corpus."""
        splits = [file for split in (*SPLITS, MODEL_SAMPLE) for file in self.split_files(split)]
        samples = [self.sample_file, self.balanced_file, *map(self.records_file, HELD_OUT)]
        return [*splits, *samples, self.inventory_file, self.summary_file, self.gold_file]

    @cached_property
    def inventory(self) -> Inventory:
        return read_record(self.inventory_file, Inventory)

    @cached_property
    def summary(self) -> Summary:
        return read_record(self.summary_file, Summary)

    def lines(self, split: str) -> Iterator[Line]:
        return stored_lines(self.split_files(split), self.summary.split_lines[split])

    def training_lines(self, balance: float | None = None) -> list[str]:
        """The lines that tokenizers are trained on, with the boundaries of their units marked.

        `balance` is one of the values of the setting corpus.balance. It picks a sample in which the
        corpus's groups, such as languages, have their natural shares (1), equal shares (0) or
        shares in between.
        """
        summary = self.summary
        if balance is not None:
            prefix = f"{float(balance)} "
            stored = _stored(self.balanced_file, summary.balanced_lines)
            if lines := [line.removeprefix(prefix) for line in stored if line.startswith(prefix)]:
                return lines
            raise ValueError(f"{self.folder} was not prepared with the balance {balance}.")
        if summary.sampled_lines is not None:
            return list(_stored(self.sample_file, summary.sampled_lines))
        return list(_stored(self.marked_file("train"), summary.split_lines["train"]))

    def model_lines(self) -> Iterator[Line]:
        """The lines that n-gram models and small language models are trained on.

        These are the whole training split, or a sample of it if it is large.
        """
        if self.summary.model_sample_lines is None:
            return self.lines("train")
        return stored_lines(self.split_files(MODEL_SAMPLE), self.summary.model_sample_lines)

    def whole_records(self, split: str = "validation") -> Iterator[str]:
        """Yield the held-out records (such as documents) of a split, each as one text.

        They are not cut into lines or preprocessed, so they are what a user would pass to a
        tokenizer.
        """
        return (text for text, _ in self.grouped_records(split))

    def grouped_records(self, split: str = "validation") -> Iterator[tuple[str, str]]:
        """Yield (text, group name) for each held-out record of a split, such as a document."""
        stored = _stored(self.records_file(split), self.summary.whole_records[split])
        return ((text, group) for text, group in map(json.loads, stored))


def stored_lines(files: Sequence[Path], count: int) -> Iterator[Line]:
    """Read the Lines that `write_lines` stored. Each file must have exactly `count` lines."""
    return starmap(_parsed, zip(*(_stored(file, count) for file in files), strict=True))


def write_lines(files: Sequence[Path], lines: Sequence[Line]) -> None:
    """Write the lines of a split to its `.txt`, `.marked` and `.labels` files."""
    flat = [line.text.replace("\n", " ").replace("\r", " ") for line in lines]
    columns = (flat, [line.marked for line in lines], map(_labels, lines, flat))
    for path, column in zip(files, columns, strict=True):
        with writing(path) as file:
            file.writelines(f"{line}\n" for line in column)


def stored_record(text: str, group: str) -> str:
    """One line of a `.records` file: the text and its group, as JSON."""
    return _as_json([text, group]) + "\n"


def _labels(line: Line, flat: str) -> str:
    exact = "" if line.text == flat else line.text
    if exact or line.preprocessed or line.group or line.together:
        return _as_json([exact, line.preprocessed, line.group, line.together])
    return ""


def _parsed(flat: str, marked: str, labels: str = "") -> Line:
    if not labels:
        return Line(flat, marked)
    exact, preprocessed, group, together = json.loads(labels)
    return Line(exact or flat, marked, preprocessed, group, together)


def _stored(path: Path, count: int) -> Iterator[str]:
    """The lines of a file, which is reported as damaged unless it has exactly `count` lines.

    Only a line feed ends a line. Other line breaks, such as a carriage return, are data.
    """
    return chain.from_iterable(_stored_blocks(path, count))


def _stored_blocks(path: Path, count: int) -> Iterator[list[str]]:
    try:
        with path.open(encoding="utf-8", newline="\n") as file:
            while block := file.read(_BLOCK_CHARACTERS) + file.readline():
                *lines, unfinished = block.split("\n")
                count -= len(lines)
                if unfinished or count < 0:
                    raise damaged(path)
                yield lines
    except (FileNotFoundError, UnicodeDecodeError) as error:
        raise damaged(path) from error
    if count:
        raise damaged(path)


def line_batches(lines: Iterable[Texted]) -> Iterator[list[Texted]]:
    """Group lines or records into batches of about half a million characters."""
    batch: list[Texted] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line.text) + 20
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
