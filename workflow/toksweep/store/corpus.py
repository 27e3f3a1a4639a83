"""The corpus folder of a sweep, as later stages read it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toksweep.store.files import read_lines, read_record
from toksweep.store.inventory import Inventory
from toksweep.store.summary import Summary

SPLITS = ("train", "validation", "test")
_BATCH_CHARACTERS = 500_000


@dataclass(frozen=True, slots=True)
class Line:
    """A record, or a piece of a long one, in a split."""

    text: str  # as the user will pass it, line breaks included
    marked: str
    preprocessed: bool = False  # The steps have run on this text, and must not run again.
    group: str = ""
    together: str = ""  # Lines with the same label are related, and share a split.

    def __iter__(self) -> Iterator[str]:
        """For callers that still unpack a pair."""
        return iter((self.text, self.marked))


@dataclass(frozen=True)
class Prepared:
    folder: Path

    def raw_file(self, split: str) -> Path:
        return self.folder / f"{split}.txt"

    def marked_file(self, split: str) -> Path:
        return self.folder / f"{split}.marked"

    @property
    def sample_file(self) -> Path:
        return self.folder / "sample.marked"

    @property
    def inventory_file(self) -> Path:
        return self.folder / "inventory.json"

    @property
    def summary_file(self) -> Path:
        return self.folder / "summary.json"

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(**read_record(self.inventory_file))

    @cached_property
    def summary(self) -> Summary:
        return Summary(**read_record(self.summary_file))

    def files(self) -> list[Path]:
        """Every file that `prepare` always writes."""
        splits = [file(split) for split in SPLITS for file in (self.raw_file, self.marked_file)]
        return [*splits, self.inventory_file, self.summary_file]

    def training_lines(self, balance: float | None = None) -> list[str]:
        """The marked lines that trainers see."""
        sampled = self.summary.sampled_lines is not None
        return list(read_lines(self.sample_file if sampled else self.marked_file("train")))

    def lines(self, split: str) -> Iterator[Line]:
        return map(Line, read_lines(self.raw_file(split)), read_lines(self.marked_file(split)))

    def model_lines(self) -> Iterator[Line]:
        """The lines that models of the tokens learn from."""
        return self.lines("train")

    def whole_records(self) -> Iterator[str]:
        """Held-out records as the user will pass them."""
        return read_lines(self.raw_file("validation"))


def batches(lines: Iterable[Iterable[str]]) -> Iterator[tuple[list[str], list[str]]]:
    """Raw and marked lines, a bounded amount of text at a time."""
    raws: list[str] = []
    marks: list[str] = []
    size = 0
    for raw, marked in lines:
        raws.append(raw)
        marks.append(marked)
        size += len(raw) + 20
        if size >= _BATCH_CHARACTERS:
            yield raws, marks
            raws, marks, size = [], [], 0
    if raws:
        yield raws, marks
