"""Stream a corpus into its three splits, raw and marked, and count what it holds."""

import random
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from toksweep.config import limits
from toksweep.config.convert import plain
from toksweep.config.schema import Config
from toksweep.corpus.advice import unit_warnings
from toksweep.corpus.cutting import Cutting
from toksweep.corpus.declared import declared_units
from toksweep.corpus.marking import Marker
from toksweep.corpus.sources import (
    Line,
    file_format,
    find_files,
    main_files,
    main_lines,
    read_files,
)
from toksweep.corpus.splitting import Splitter, line_hash
from toksweep.errors import InputError
from toksweep.store.corpus import SPLITS, Prepared
from toksweep.store.files import read_lines, read_record, write_record, writing
from toksweep.store.inventory import Inventory
from toksweep.store.summary import Summary
from toksweep.units import units_of
from toksweep.units.kinds import GAP, SPECIAL

_SMALLER_UNITS = "Choose smaller units, such as --set units.kind=graphemes"
_FEW_LINES = 5  # in a split


class _StarvedSplitError(Exception):
    def __init__(self, hashes: list[int]) -> None:
        self.hashes = hashes


def prepare(config: Config, prepared: Prepared, *, isolated: bool = False) -> None:
    """On bad input, the files of an earlier run stay as they were."""
    held_out = [split for split in SPLITS[1:] if not getattr(config.corpus, split)]
    marker = Marker(config, isolated=isolated)
    marked_lines = filter(None, map(marker.mark, main_lines(config)))
    cutting = Cutting.suited_to(marked_lines) if held_out else Cutting()
    try:
        _Pass(config, marker, cutting, Splitter.by_tenths(held_out)).write(prepared)
    except _StarvedSplitError as error:
        if len(error.hashes) <= len(held_out):
            raise InputError(
                f"{_source(config)}: too little text for training, validation and test. "
                f"Give at least {len(held_out) + 1} distinct lines."
            ) from None
        _Pass(config, marker, cutting, Splitter.by_rank(held_out, error.hashes)).write(prepared)
    _sample(config, prepared)


class _Pass:
    """One reading of the corpus. Memory grows only with distinct units, and 8 bytes a line."""

    def __init__(self, config: Config, marker: Marker, cutting: Cutting, splitter: Splitter):
        self.config, self.marker, self.cutting, self.splitter = config, marker, cutting, splitter
        self.lines = self.lines_cut = 0
        self.has_spaces = False
        self.hashes = array("Q")
        self.first_lines: list[str] = []
        self.split_lines = dict.fromkeys(SPLITS, 0)
        self.counts: dict[str, Counter[str]] = {split: Counter() for split in SPLITS}

    def write(self, prepared: Prepared) -> None:
        with ExitStack() as stack:
            raw_files = {s: stack.enter_context(writing(prepared.raw_file(s))) for s in SPLITS}
            marked_files = {
                s: stack.enter_context(writing(prepared.marked_file(s))) for s in SPLITS
            }
            for split, line, marked in self._assigned():
                raw_files[split].write(line.text + "\n")
                marked_files[split].write(marked + "\n")
                self._count(split, line, marked)
            inventory = self._inventory()
        write_record(prepared.inventory_file, plain(inventory))
        write_record(prepared.summary_file, plain(self._summary(inventory)))

    def _assigned(self) -> Iterator[tuple[str, Line, str]]:
        corpus, seed = self.config.corpus, self.config.seed
        for line, marked in self._marked(main_lines(self.config), self.cutting):
            self.hashes.append(hashed := line_hash(marked, seed))
            yield self.splitter.split_of(hashed), line, marked
        if not self.hashes:
            raise InputError(f"{_source(self.config)}: no text in it. Give one sequence per line.")
        self.marker.require_a_match()
        if (fewest := min(self.split_lines[split] for split in self.splitter.splits)) < _FEW_LINES:
            distinct = sorted(set(self.hashes))
            if fewest < max(1, len(distinct) // 10):
                raise _StarvedSplitError(distinct)
        for split in SPLITS[1:]:
            files = find_files(getattr(corpus, split))
            for line, marked in self._marked(read_files(files, corpus), Cutting()):
                self.hashes.append(line_hash(marked, seed))
                yield split, line, marked
            if not self.counts[split]:
                raise InputError(f"{files[0]}: no text in it. Fill it, or unset corpus.{split}.")

    def _marked(self, lines: Iterator[Line], cutting: Cutting) -> Iterator[tuple[Line, str]]:
        for line in lines:
            marked = self.marker.mark(line)
            if not marked.strip():  # blank, or nothing but delimiters
                continue
            self.lines += 1
            if len(marked) <= cutting.above:
                yield line, marked
                continue
            pieces = list(cutting.pieces(line.text, marked, self.config.language))
            self.lines_cut += len(pieces) > 1
            for piece in (line._replace(text=text) for text in pieces):
                if (marked := self.marker.mark(piece)).strip():
                    yield piece, marked

    def _count(self, split: str, line: Line, marked: str) -> None:
        self.split_lines[split] += 1
        self.counts[split].update(units_of(marked))
        self.has_spaces = self.has_spaces or GAP in marked or " " in marked
        if len(self.first_lines) < 1000:
            self.first_lines.append(self.config.language.unmark(marked))
        if len(self.counts[split]) > limits.DISTINCT_UNITS:
            raise InputError(
                f"{line.place}: over {limits.DISTINCT_UNITS:,} distinct units. {_SMALLER_UNITS}"
            )

    def _inventory(self) -> Inventory:
        declared = declared_units(self.config)
        inventory = Inventory.of(self.counts["train"], declared, self.config.units.min_count)
        if not inventory.known:
            raise InputError(
                f"{_source(self.config)}: no unit but special tokens occurs "
                f"{self.config.units.min_count} times in training. "
                "Lower units.min_count, or add text."
            )
        if len(inventory.known) > limits.KNOWN_UNITS:
            raise InputError(
                f"{_source(self.config)}: {len(inventory.known):,} known units, and the limit is "
                f"{limits.KNOWN_UNITS:,}. {_SMALLER_UNITS}, or raise units.min_count."
            )
        return inventory

    def _summary(self, inventory: Inventory) -> Summary:
        known, held_out = set(inventory.known), self.counts["validation"]
        unknown = sum(n for u, n in held_out.items() if u not in known and u[0] != SPECIAL)
        unknown_share = unknown / held_out.total()
        units = sum(counts.total() for counts in self.counts.values())
        types: set[str] = set().union(*self.counts.values())
        hashes = np.sort(np.frombuffer(self.hashes, dtype=np.uint64))
        warnings = unit_warnings(
            self.config.language, self.first_lines, units / len(hashes), unknown_share
        )
        return Summary(
            source=_source(self.config, short=True),
            lines=self.lines,
            lines_cut=self.lines_cut,
            repeats=int((hashes[1:] == hashes[:-1]).sum()),
            units=units,
            distinct_units=len(types),
            unknown_types=sum(unit[0] != SPECIAL for unit in types - known),
            known_units=len(known),
            unknown_share=unknown_share,
            has_spaces=self.has_spaces,
            split_lines=self.split_lines,
            sampled_lines=None,
            warnings=warnings + _header_warning(self.config),
            training_units=self.counts["train"].total(),
            model_units=self.counts["train"].total(),
        )


def _sample(config: Config, prepared: Prepared) -> None:
    prepared.sample_file.unlink(missing_ok=True)
    size = prepared.raw_file("train").stat().st_size
    if size <= config.training.sample_mb * 1e6:
        return
    summary = read_record(prepared.summary_file)
    lines = summary["split_lines"]["train"]
    wanted = max(1, round(lines * config.training.sample_mb * 1e6 / size))
    chosen = set(random.Random(config.seed).sample(range(lines), wanted))
    with writing(prepared.sample_file) as file:
        marked = enumerate(read_lines(prepared.marked_file("train")))
        file.writelines(line + "\n" for n, line in marked if n in chosen)
    write_record(prepared.summary_file, summary | {"sampled_lines": wanted})


def _header_warning(config: Config) -> list[str]:
    corpus = config.corpus
    tables = [file for file in main_files(corpus) if file_format(file, corpus) == "table"]
    if not tables or corpus.column or not corpus.header:
        return []
    return [
        f"the first row of {tables[0].name} was taken as its header. "
        "If it is data: --set corpus.header=false"
    ]


def _source(config: Config, *, short: bool = False) -> str:
    if config.corpus.generator:
        return f"the {config.corpus.generator.kind} generator"
    files = main_files(config.corpus)
    if len(files) != 1:
        return f"{len(files)} files" if short else ", ".join(config.corpus.path)
    return files[0].name if short else str(files[0])
