"""Deal records into the files of the three splits, in one pass."""

from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from toksweep.config.schema import Config
from toksweep.corpus.census import Census
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.groups import Groups
from toksweep.corpus.marking import UnitFinder
from toksweep.corpus.splitting import FEWEST_TO_STRETCH, HASHES, Dealt, Splitter, line_hash
from toksweep.reading.sources import Record
from toksweep.store.corpus import (
    HELD_OUT,
    SPLITS,
    Line,
    Prepared,
    stored_form,
    stored_record,
)
from toksweep.store.files import writing
from toksweep.wording import counted

_BATCH_CHARACTERS = 50_000  # With larger batches, time goes on garbage collection.
_FEW_LABELS = 10


class _Cut(NamedTuple):
    """A record, and the lines that it was cut into."""

    record: Record
    marked: str
    hashed: int
    lines: list[Line]


class Dealer:
    """Writes each record to its split, and keeps count.

    Beside its census, it holds 16 bytes for each line, and about 100 for each long record.
    """

    def __init__(
        self,
        config: Config,
        finder: UnitFinder,
        census: Census,
        prepared: Prepared,
        stack: ExitStack,
    ) -> None:
        """The files take the place of the earlier ones only if `stack` closes without an error."""
        self._config, self._finder, self._census = config, finder, census
        self._files = {
            split: [stack.enter_context(writing(path)) for path in prepared.split_files(split)]
            for split in SPLITS
        }
        self._records_files = {
            split: stack.enter_context(writing(prepared.records_file(split))) for split in HELD_OUT
        }
        self.groups = Groups(config.corpus)
        self.records = self.records_cut = self.records_without_units = 0
        self.records_left_out = 0  # because the user's own held-out files have them too
        self.lines_unmeasured = 0  # held-out ones, whose text an earlier split has too
        self.whole_records = dict.fromkeys(HELD_OUT, 0)
        self.dealt = Dealt()
        self._line_hashes = {split: array("Q") for split in SPLITS}
        self._validation_bundles: set[int] = set()  # only until there are enough
        self._hash_of_position = array("Q")  # with corpus.keep_together: line

    def deal(
        self,
        records: Iterable[Record],
        cutting: Cutting,
        splitter: Splitter,
        leave_out: Container[int] = (),
    ) -> None:
        """Write these records, apart from those whose hash is in `leave_out`."""
        by_split: dict[str, list[Line]] = defaultdict(list)
        characters = 0
        for bundle in self._bundles(self._cut(records, cutting, leave_out)):
            hashed = self._hash_of(bundle)
            splits = splitter.splits_of(hashed, sum(len(cut.lines) for cut in bundle))
            self._note(bundle, hashed, splits)
            of_lines = iter(splits)
            for cut in bundle:
                self._place(cut, of_lines, splitter, by_split)
                characters += len(cut.marked) + 20
            if characters >= _BATCH_CHARACTERS:
                self._write(by_split)
                by_split, characters = defaultdict(list), 0
        self._write(by_split)

    def repeats(self) -> int:
        hashes = np.concatenate([_as_array(hashes) for hashes in self._line_hashes.values()])
        hashes.sort()
        return int((hashes[1:] == hashes[:-1]).sum())

    def keepers(self) -> dict[int, str]:
        """For each line that several splits were dealt, the first of those splits."""
        train, validation, test = (_as_array(self._line_hashes[split]) for split in SPLITS)
        held_out = np.unique(np.concatenate([validation, test]))
        measured_twice = dict.fromkeys(np.intersect1d(validation, test).tolist(), "validation")
        return measured_twice | dict.fromkeys(_among(train, held_out), "train")

    def warnings(self) -> list[str]:
        """What keeping rows together has cost the held-out figures."""
        labels = len(self._validation_bundles)
        if not self._config.corpus.keep_together or labels >= _FEW_LABELS:
            return []
        return [
            f"validation holds only {counted(labels, 'set')} of related rows, too few for "
            "reliable intervals. Add text, or give corpus.keep_together finer labels."
        ]

    def _cut(
        self, records: Iterable[Record], cutting: Cutting, leave_out: Container[int]
    ) -> Iterator[_Cut]:
        for record in records:
            marked = self._finder.mark(record)
            if not (lines := cutting.lines(record, marked, self._finder)):
                self.records_without_units += 1
            elif (hashed := line_hash(marked, self._config.seed)) in leave_out:
                self.records_left_out += 1
            else:
                self.records += 1
                self.records_cut += len(lines) > 1
                if record.group:
                    self.groups.add(record)
                yield _Cut(record, marked, hashed, lines)

    def _bundles(self, cuts: Iterable[_Cut]) -> Iterator[list[_Cut]]:
        """Gather the records that must share a split, which a reader yields one after another.

        Records that are labelled by a column need no gathering, since the label's hash decides
        their split.
        """
        gathers = self._config.corpus.keep_together in (None, "line")
        for (label, _), run in groupby(cuts, lambda cut: (cut.record.together, cut.record.source)):
            if label and gathers:
                yield list(run)
            else:
                yield from ([cut] for cut in run)

    def _hash_of(self, bundle: Sequence[_Cut]) -> int:
        """What decides a bundle's split."""
        seed, label = self._config.seed, bundle[0].record.together
        if (setting := self._config.corpus.keep_together) not in (None, "line"):
            return line_hash(label, seed)
        hashed = bundle[0].hashed
        if len(bundle) > 1:
            hashed = line_hash("\n".join(cut.marked for cut in bundle), seed)
        if setting and label.isdecimal():
            # The first file's text decides for all files, so that its repeats share a split too.
            known, position = self._hash_of_position, int(label)
            known.extend(repeat(0, position + 1 - len(known)))
            hashed = known[position] = known[position] or hashed
        return hashed

    def _note(self, bundle: Sequence[_Cut], hashed: int, splits: list[str]) -> None:
        self.dealt.hashes.append(hashed)
        if self._config.corpus.keep_together:
            if splits[0] == "validation" and len(self._validation_bundles) < _FEW_LABELS:
                self._validation_bundles.add(hashed)
        elif len(splits) >= FEWEST_TO_STRETCH:
            self.dealt.bundles[bundle[0].record.group][hashed] += len(splits)

    def _place(
        self, cut: _Cut, splits: Iterator[str], splitter: Splitter, by_split: dict[str, list[Line]]
    ) -> None:
        """Add a record's lines to `by_split`, each in the next of `splits`."""
        held_out = set()
        for n, (line, split) in enumerate(zip(cut.lines, splits, strict=False)):
            hashed = (cut.hashed + n) % HASHES  # A piece is a repeat if its record is.
            self._line_hashes[split].append(hashed)
            if splitter.keepers.get(hashed, split) != split:
                self.lines_unmeasured += 1
            elif split == "train":
                by_split[split].append(line)
            else:
                by_split[split].append(_labelled(line, cut))
                held_out.add(split)
        # Held-out records are also kept whole, since a model will get them at that length.
        for split in held_out:
            self._records_files[split].write(stored_record(cut.record.text, cut.record.group))
            self.whole_records[split] += 1

    def _write(self, by_split: dict[str, list[Line]]) -> None:
        for split, lines in by_split.items():
            for file, text in zip(self._files[split], stored_form(lines), strict=True):
                file.write(text)
            self._census.add(split, lines)
            self.dealt.lines[split].update(line.group for line in lines)


def _labelled(line: Line, cut: _Cut) -> Line:
    """The pieces of a record share a label, so that the bootstrap draws them as one."""
    if line.together or len(cut.lines) == 1:
        return line
    return line._replace(together=f"{line.group}:{cut.hashed:x}")


def _among(many: NDArray[np.uint64], few: NDArray[np.uint64]) -> Iterator[int]:
    """Those of `many` that are in the sorted `few`, with no copy of `many` in memory."""
    for part in np.array_split(many, len(many) // 1_000_000 + 1) if len(few) else ():
        nearest = few[np.searchsorted(few, part).clip(max=len(few) - 1)]
        yield from np.unique(part[nearest == part]).tolist()


def _as_array(hashes: "array[int]") -> NDArray[np.uint64]:
    return np.frombuffer(hashes, dtype=np.uint64)
