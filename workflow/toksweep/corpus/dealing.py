"""Deal records into the files of the three splits, in one pass."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from toksweep.config.schema import Config
from toksweep.corpus.census import Census
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.groups import Groups
from toksweep.corpus.marking import UnitFinder
from toksweep.corpus.splitting import Splitter, line_hash
from toksweep.reading.sources import Record
from toksweep.store.corpus import (
    HELD_OUT,
    SPLITS,
    Line,
    Prepared,
    line_batches,
    stored_form,
    stored_record,
)
from toksweep.store.files import writing
from toksweep.store.reading import counted

_BATCH_CHARACTERS = 50_000  # With larger batches, time goes on garbage collection.
_FIRST_LINES = 1000
_FEW_LABELS = 10


class Dealer:
    """Beside its census, it holds 8 bytes for each line, or 16 with corpus.keep_together."""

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
        self.whole_records = dict.fromkeys(HELD_OUT, 0)
        self.first_lines: list[str] = []  # marked
        self._line_hashes = {split: array("Q") for split in SPLITS}
        self._label_hashes = {split: array("Q") for split in SPLITS}
        # For each held-out split and group, a record to keep whole in case no other is, or None.
        self._spares: dict[tuple[str, str], Record | None] = {}

    def deal(self, records: Iterable[Record], cutting: Cutting, splitter: Splitter) -> None:
        for batch in line_batches(records, _BATCH_CHARACTERS):
            by_split: dict[str, list[Line]] = defaultdict(list)
            for record, marked in zip(batch, self._finder.mark_all(batch), strict=True):
                lines = cutting.lines(record, marked, self._finder)
                self._count(record, lines)
                splits = []
                for line in lines:
                    splits.append(split := self._split_of(line, splitter))
                    by_split[split].append(line)
                if splits and splits != ["train"]:
                    self._hold_out(record, splits, cutting)
            self._write(by_split)
        for (split, _), spare in self._spares.items():
            if spare:
                self._keep_whole(spare, split)

    def deciding_hashes(self) -> list[int]:
        """The distinct hashes that have decided a line's split, in ascending order."""
        by_split = self._label_hashes if self._config.corpus.keep_together else self._line_hashes
        return sorted(set().union(*by_split.values()))

    def repeats(self) -> int:
        hashes = np.concatenate([_as_array(hashes) for hashes in self._line_hashes.values()])
        hashes.sort()
        return int((hashes[1:] == hashes[:-1]).sum())

    def warnings(self) -> list[str]:
        """What keeping rows together has cost the held-out figures."""
        if not self._config.corpus.keep_together:
            return []
        warnings = []
        train, validation, _ = (_as_array(self._line_hashes[split]) for split in SPLITS)
        if (repeated := int(np.isin(validation, train).sum())) > 0.01 * len(validation):
            warnings.append(
                f"{repeated:,} of the {len(validation):,} validation lines also occur in training, "
                "under another label of corpus.keep_together. Remove them, or give them one label."
            )
        if (labels := len(np.unique(_as_array(self._label_hashes["validation"])))) < _FEW_LABELS:
            warnings.append(
                f"validation holds only {counted(labels, 'set')} of related rows, too few for "
                "reliable intervals. Add text, or give corpus.keep_together finer labels."
            )
        return warnings

    def _count(self, record: Record, lines: list[Line]) -> None:
        if not lines:
            self.records_without_units += 1
            return
        self.records += 1
        self.records_cut += len(lines) > 1
        if record.group:
            self.groups.add(record)
        if (wanted := _FIRST_LINES - len(self.first_lines)) > 0:
            self.first_lines += (line.marked for line in lines[:wanted])

    def _split_of(self, line: Line, splitter: Splitter) -> str:
        hashed = line_hash(line.marked, self._config.seed)
        if line.together:
            label_hash = line_hash(line.together, self._config.seed)
            split = splitter.split_of(label_hash)
            self._label_hashes[split].append(label_hash)
        else:
            split = splitter.split_of(hashed)
        self._line_hashes[split].append(hashed)
        return split

    def _write(self, by_split: dict[str, list[Line]]) -> None:
        for split, lines in by_split.items():
            for file, text in zip(self._files[split], stored_form(lines), strict=True):
                file.write(text)
            self._census.add(split, lines)

    def _hold_out(self, record: Record, splits: list[str], cutting: Cutting) -> None:
        """Keep a record whole, for its length, if its first line is held out.

        Nearly every long record has some piece that is held out. Going by the first gives long
        and short records the same chance. A corpus of few records cannot spare any.
        """
        for split in HELD_OUT:
            if split == splits[0] or (cutting.few_records and split in splits):
                self._keep_whole(record, split)
            elif split in splits:
                self._spares.setdefault((split, record.group), record)

    def _keep_whole(self, record: Record, split: str) -> None:
        self._records_files[split].write(stored_record(record.text, record.group))
        self.whole_records[split] += 1
        self._spares[split, record.group] = None


def _as_array(hashes: "array[int]") -> NDArray[np.uint64]:
    return np.frombuffer(hashes, dtype=np.uint64)
