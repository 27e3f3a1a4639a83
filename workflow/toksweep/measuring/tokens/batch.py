"""A batch of lines and the positions of their units, which are the same for every tokenizer.

Positions are byte offsets in the *stream*: the preprocessed lines, without their spaces, joined
with one separator byte before each line. Spaces are left out because tokenizers disagree about
which token owns a space, and no metric depends on that. Other whitespace stays in the stream, and
belongs to no unit.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from toksweep.store.corpus import Line, line_batches
from toksweep.units import OTHER_WHITESPACE, UnitSyntax, units_of
from toksweep.units.kinds import GAP, JOINT, LINE_FEED, SEAM, SPECIAL, TAB

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_HIDDEN = re.compile("\r.")


@dataclass(frozen=True)
class Encoded:
    """The token ids of several lines in one flat array, and the number of tokens in each line."""

    ids: Ints
    lengths: Ints

    @classmethod
    def of(cls, lines: Sequence[Sequence[int]]) -> "Encoded":
        ids = np.fromiter(chain.from_iterable(lines), np.int64)
        return cls(ids, np.fromiter(map(len, lines), np.int64))


@dataclass(frozen=True)
class UnitSpans:
    """Where each unit of a batch lies: the index of its line, and its start and end.

    The start and end are byte offsets in the batch's lines, joined and without their spaces.
    """

    line: Ints
    start: Ints
    end: Ints


@dataclass(frozen=True)
class Batch:
    """Lines that are encoded together. Either all of them are preprocessed already, or none is."""

    lines: Sequence[Line]
    syntax: UnitSyntax
    known_units: Set[str] = frozenset()

    @cached_property
    def texts(self) -> list[str]:
        """The preprocessed lines."""
        return [self.syntax.unmark(line.marked) for line in self.lines]

    @cached_property
    def targets(self) -> list[bytes]:
        """Each preprocessed line as bytes, without its spaces."""
        return [text.replace(" ", "").encode() for text in self.texts]

    @cached_property
    def origins(self) -> Ints:
        """The byte offset at which each line starts, in the batch's joined text without spaces.

        One more offset at the end says where a further line would start.
        """
        return np.cumsum([1, *(len(target) + 1 for target in self.targets)])

    @cached_property
    def units(self) -> UnitSpans:
        # Delimiters and whitespace belong to no unit. Replace each of their bytes by a carriage
        # return, so that the units keep their offsets.
        filler = "\r" * len(self.syntax.delimiter.replace(" ", "").encode())
        text = "\n".join(["", *(_with_fillers(line.marked) for line in self.lines), ""])
        data = np.frombuffer(text.replace(JOINT, JOINT + filler).encode(), dtype=np.uint8)
        in_unit = ~np.isin(data, list(f"\n\r{JOINT}{GAP}".encode()))
        has_width = ~np.isin(data, list(f" {JOINT}{GAP}{SPECIAL}".encode()))
        before_edges = np.flatnonzero(in_unit[1:] != in_unit[:-1])
        positions = np.cumsum(has_width.astype(np.int64))[before_edges]
        line = np.cumsum(data == ord("\n"))[before_edges[::2]] - 1
        return UnitSpans(line, positions[::2].copy(), positions[1::2].copy())

    def units_started_before(self, positions: Floats) -> NDArray[np.int32]:
        return self._running_counts[0][np.ceil(positions).astype(np.int64)]

    def units_ended_by(self, positions: Floats) -> NDArray[np.int32]:
        return self._running_counts[1][positions.astype(np.int64)]

    @cached_property
    def _running_counts(self) -> list[NDArray[np.int32]]:
        """For each byte offset in the batch: how many units have started, and how many have ended.

        Indexing these arrays is several times faster than a binary search among the units.
        """
        edges, size = (self.units.start + 1, self.units.end), self.origins[-1] + 1
        return [np.cumsum(np.bincount(at, minlength=size), dtype=np.int32) for at in edges]

    @cached_property
    def known(self) -> Flags:
        """For each unit: whether it is one of `known_units`, or a special token."""
        units = self.unit_texts()
        known = {unit: unit in self.known_units or unit[0] == SPECIAL for unit in set(units)}
        return np.fromiter(map(known.__getitem__, units), bool, len(units))

    def unit_texts(self) -> list[str]:
        return units_of(GAP.join(line.marked for line in self.lines))


def _with_fillers(marked: str) -> str:
    """Replace each byte of whitespace, other than a space, by a carriage return.

    `marked` is a line with markers between its units. Its tabs and line breaks are stored as
    escapes, and each escape becomes one carriage return. The units thus keep their byte offsets.
    """
    if "\r" not in marked and marked.isascii():
        return marked
    if (plain := marked.replace(LINE_FEED, "\r").replace(TAB, "\r")).isascii():
        return plain  # This is the usual case in code, and the patterns are slow.
    marked = _HIDDEN.sub("\r", marked.replace(SEAM, GAP))
    return OTHER_WHITESPACE.sub(lambda found: "\r" * len(found[0].encode()), marked)


def batches_of(lines: Iterable[Line], syntax: UnitSyntax, known: Set[str]) -> Iterator[Batch]:
    for some in line_batches(lines):
        for preprocessed in (False, True):
            if alike := [line for line in some if line.preprocessed == preprocessed]:
                yield Batch(alike, syntax, known)


def for_a_baseline(lines: Iterable[Line], syntax: UnitSyntax) -> Iterator[Line]:
    """Replace each line's raw text by its preprocessed text.

    A tokenizer that the sweep trains from scratch applies the config's `preprocess` steps itself. A
    pretrained tokenizer does not, so it needs text to which they were already applied.
    """
    return (line._replace(text=syntax.unmark(line.marked), preprocessed=False) for line in lines)
