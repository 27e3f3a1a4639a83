"""Count what happens to the units of a batch of lines."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toksweep.measure.code_length import TokenModel
from toksweep.measure.encoders import Encoder
from toksweep.measure.spans import Flags, Floats, Ints, token_spans, unit_spans
from toksweep.store.corpus import Line
from toksweep.units import Language, units_of
from toksweep.units.kinds import GAP, SPECIAL


@dataclass
class Segmented:
    """A batch of lines, with its tokens laid against its units."""

    encoder: Encoder
    language: Language
    lines: Sequence[str]  # as the encoder gets them
    marked: Sequence[str]

    @classmethod
    def of(cls, encoder: Encoder, language: Language, line: Line) -> "Segmented":
        return cls(encoder.for_line(line, language), language, [line.text], [line.marked])

    def __post_init__(self) -> None:
        self.texts = [self.language.unmark(line) for line in self.marked]
        self.encoded = self.encoder.encode(self.lines)
        self.tokens = token_spans(self.encoder, self.lines, self.encoded, self.texts)
        self.units = unit_spans(self.marked, self.language.delimiter)
        self.unit_texts = units_of(GAP.join(self.marked))

    def unit_around(self, positions: Floats) -> Ints:
        """The unit that each position is strictly inside, or -1."""
        unit = np.searchsorted(self.units.start, positions, side="left") - 1
        ends = np.append(self.units.end, 0)
        return np.where(positions < ends[unit], unit, -1)

    @cached_property
    def cut(self) -> Flags:
        around = self.unit_around(np.concatenate([self.tokens.start, self.tokens.end]))
        return np.bincount(around[around >= 0], minlength=len(self.unit_texts)) > 0

    @cached_property
    def straddling(self) -> Flags:
        start, end = self.tokens.start, self.tokens.end
        first = np.searchsorted(self.units.end, start, side="right")
        last = np.searchsorted(self.units.start, end, side="left") - 1
        partial = (self.unit_around(start) >= 0) | (self.unit_around(end) >= 0)
        straddling: Flags = partial & (last > first)
        return straddling

    @cached_property
    def lost_bytes(self) -> Flags:
        """For each byte: whether an unknown token hides it, or no token has it."""
        lost = ~self._bytes_of(~self.tokens.hides_text)
        lost[self._stream == ord("\n")] = False
        return lost

    @cached_property
    def covered(self) -> Flags:
        fallback = self._bytes_of(np.isin(self.tokens.ids, self.encoder.fallback_ids))
        bad_before = np.concatenate([[0], np.cumsum(fallback | self.lost_bytes)])
        covered: Flags = bad_before[self.units.end] == bad_before[self.units.start]
        return covered

    def line_counts(self, model: TokenModel, known_units: Set[str]) -> dict[str, NDArray[Any]]:
        """For each line, everything that a metric sums."""

        def per_line(line: Ints, flags: Flags | None = None) -> Ints:
            return np.bincount(line if flags is None else line[flags], minlength=len(self.lines))

        known = np.array([u in known_units or u[0] == SPECIAL for u in self.unit_texts], dtype=bool)
        tokens = per_line(self.tokens.line)
        bits, bigram_bits = model.line_bits(self.tokens.ids, tokens)
        lost_bits = 8 * per_line(np.cumsum(self._stream == ord("\n")) - 1, self.lost_bytes)
        decoded = self.encoder.decode(self.encoded)
        return {
            "lines": np.ones(len(self.lines)),
            "words": np.array([text.count(" ") + 1 for text in self.texts]),
            "bytes": np.array([len(text.encode()) for text in self.texts]),
            "tokens": tokens,
            "units": per_line(self.units.line),
            "covered": per_line(self.units.line, self.covered),
            "cut": per_line(self.units.line, self.cut),
            "known": per_line(self.units.line, known),
            "known_cut": per_line(self.units.line, known & self.cut),
            "straddling": per_line(self.tokens.line, self.straddling),
            "restored": np.array([a == b for a, b in zip(decoded, self.texts, strict=True)]),
            "lost_bits": lost_bits,
            "bits": bits + lost_bits,
            "bigram_bits": bigram_bits + lost_bits,
        }

    @cached_property
    def _stream(self) -> NDArray[np.uint8]:
        return np.frombuffer(("\n" + "\n".join(self.texts)).replace(" ", "").encode(), np.uint8)

    def _bytes_of(self, chosen: Flags) -> Flags:
        """For each byte: whether one of the chosen tokens has some of it."""
        size = len(self._stream) + 1
        start, end = self.tokens.start[chosen], self.tokens.end[chosen]
        opened = np.bincount(np.floor(start).astype(np.int64), minlength=size)
        closed = np.bincount(np.ceil(end).astype(np.int64), minlength=size)
        return np.cumsum(opened - closed)[: size - 1] > 0
