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

    def training_lines(self) -> list[str]:
        """The marked lines that trainers see."""
        sampled = self.summary.sampled_lines is not None
        return list(read_lines(self.sample_file if sampled else self.marked_file("train")))

    def lines(self, split: str) -> Iterator[tuple[str, str]]:
        """Each line, raw and marked."""
        return zip(
            read_lines(self.raw_file(split)), read_lines(self.marked_file(split)), strict=True
        )


def batches(lines: Iterable[tuple[str, str]]) -> Iterator[tuple[list[str], list[str]]]:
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
