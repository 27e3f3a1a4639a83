"""Compare token boundaries with unit boundaries, and count cut, spanned and lost units."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toksweep.measuring.tokens.batch import Batch, Encoded, Flags, Floats, Ints
from toksweep.measuring.tokens.encoders import Encoder
from toksweep.measuring.tokens.spans import TokenSpans, token_spans
from toksweep.store.corpus import Line
from toksweep.units import UnitSyntax

Counts = dict[str, NDArray[Any]]  # Under each name, one number for each line.


@dataclass(frozen=True)
class Segmented:
    """A batch of lines with its tokens, aligned with the lines' units."""

    encoder: Encoder
    batch: Batch
    encoded: Encoded

    @classmethod
    def of(cls, encoder: Encoder, syntax: UnitSyntax, line: Line) -> "Segmented":
        encoder = encoder.for_line(line, syntax)
        return cls(encoder, Batch([line], syntax), Encoded.of(encoder.encode([line.text])))

    @property
    def texts(self) -> list[str]:
        return self.batch.texts

    @cached_property
    def tokens(self) -> TokenSpans:
        return token_spans(self.encoder, self.batch, self.encoded)

    def unit_around(self, positions: Floats) -> Ints:
        """For each position: the index of the unit that it is strictly inside, or -1."""
        started = self.batch.units_started_before(positions).astype(np.int64)
        return np.where(started > self.batch.units_ended_by(positions), started - 1, -1)

    @cached_property
    def cut(self) -> Flags:
        """For each unit: whether a token starts or ends inside it."""
        around = np.concatenate(self._units_around_edges)
        return np.bincount(around[around >= 0], minlength=len(self.batch.units.line)) > 0

    @cached_property
    def spanning(self) -> Flags:
        """For each token: whether it overlaps two or more units."""
        started = self.batch.units_started_before(self.tokens.end)
        return started - self.batch.units_ended_by(self.tokens.start) > 1

    @cached_property
    def straddling(self) -> Flags:
        """For each token: whether it spans units and also cuts one."""
        at_start, at_end = self._units_around_edges
        straddling: Flags = self.spanning & ((at_start >= 0) | (at_end >= 0))
        return straddling

    @cached_property
    def lost_bytes(self) -> Flags:
        """For each byte of the text: whether it was dropped or became an unknown token."""
        lost = ~self._bytes_of(~self.tokens.hides_text)
        lost[self.batch.origins[:-1] - 1] = False
        return lost

    @cached_property
    def covered(self) -> Flags:
        """For each unit: whether it is encoded with no loss and no byte fallback."""
        fallback = self._bytes_of(np.isin(self.tokens.ids, self.encoder.spelling.fallback_ids))
        bad_before = np.concatenate([[0], np.cumsum(fallback | self.lost_bytes)])
        covered: Flags = bad_before[self.batch.units.end] == bad_before[self.batch.units.start]
        return covered

    def cut_counts(self) -> Counts:
        """Count each line's tokens and cut units. This is quick enough to run on training text."""
        unit_line, known = self.batch.units.line, self.batch.known
        return {
            "tokens": self._per_line(self.tokens.line),
            "spanning": self._per_line(self.tokens.line[self.spanning]),
            "known": self._per_line(unit_line[known]),
            "known_cut": self._per_line(unit_line[known & self.cut]),
        }

    def line_counts(self) -> Counts:
        """All the per-line counts that the metrics need, except for the n-gram model's bits."""
        unit_line, texts = self.batch.units.line, self.texts
        lost_line = np.searchsorted(self.batch.origins, np.flatnonzero(self.lost_bytes), "right")
        return self.cut_counts() | {
            "lines": np.ones(len(texts)),
            "words": np.array([max(len(text.split()), 1) for text in texts]),
            "bytes": np.array([len(text.encode()) for text in texts]),
            "units": self._per_line(unit_line),
            "covered": self._per_line(unit_line[self.covered]),
            "cut": self._per_line(unit_line[self.cut]),
            "straddling": self._per_line(self.tokens.line[self.straddling]),
            "lost_bits": 8 * self._per_line(lost_line - 1),
        }

    @cached_property
    def _units_around_edges(self) -> tuple[Ints, Ints]:
        return self.unit_around(self.tokens.start), self.unit_around(self.tokens.end)

    def _per_line(self, line: Ints) -> Ints:
        return np.bincount(line, minlength=len(self.batch.lines))

    def _bytes_of(self, chosen: Flags) -> Flags:
        """For each byte of the batch's text, spaces aside: whether a chosen token overlaps it."""
        size = self.batch.origins[-1]
        start, end = self.tokens.start[chosen], self.tokens.end[chosen]
        opened = np.bincount(np.floor(start).astype(np.int64), minlength=size)
        closed = np.bincount(np.ceil(end).astype(np.int64), minlength=size)
        return np.cumsum(opened - closed)[: size - 1] > 0
