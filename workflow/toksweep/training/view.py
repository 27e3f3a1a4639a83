"""The inputs of a training algorithm: the text to learn from, and how much to learn."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# Marks a place that no piece may cross. It is a lone surrogate, which valid text never contains,
# and it is removed before a library sees the text.
BARRIER = "\ud800"
# A strategy may replace a longer string by one placeholder character, called its *stand-in*.
# Stand-ins are the code points from this one upwards.
FIRST_STAND_IN = 0x10000
_COUNTED_AT_ONCE = 1_000_000  # characters per batch; counting takes about ten bytes for each


@dataclass(frozen=True, eq=False)
class View:
    """The text that a trainer sees. No learned piece may cross a BARRIER or the end of a line."""

    lines: Sequence[str]
    # If given, this character may occur only at the start of a piece.
    word_marker: str | None = None

    @cached_property
    def chunks(self) -> Counter[str]:
        """Split the lines at each BARRIER character, and count the resulting strings."""
        chunks = Counter(BARRIER.join(self.lines).split(BARRIER))
        del chunks[""]
        return chunks

    @cached_property
    def symbol_counts(self) -> Counter[str]:
        """How often each character occurs, if repeated strings of the text are counted only once.

        This uses numpy, which counts 20 times as fast as a Counter.
        """
        text, counts = "".join(self.chunks), Counter[str]()
        for start in range(0, len(text), _COUNTED_AT_ONCE):
            part = text[start : start + _COUNTED_AT_ONCE].encode("utf-32-le")
            points, times = np.unique(np.frombuffer(part, "<u4"), return_counts=True)
            counts.update(dict(zip(map(chr, points.tolist()), times.tolist(), strict=True)))
        return counts

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(self.symbol_counts)

    @cached_property
    def distinct_length(self) -> int:
        """The total length of the distinct words in the text.

        Words end at line ends, at BARRIER characters, and at `word_marker` if that is set.
        """
        marker = self.word_marker or BARRIER
        return sum(map(len, {word for chunk in self.chunks for word in chunk.split(marker)}))

    @cached_property
    def length(self) -> int:
        return sum(len(chunk) * count for chunk, count in self.chunks.items())


@dataclass(frozen=True)
class Budget:
    """Limits on what an algorithm may learn."""

    pieces: int  # the number of pieces to learn, not counting single symbols
    longest: int  # the most symbols in one piece
    effort: str = "full"


@dataclass(frozen=True, eq=False)
class Atoms:
    """The real text behind the placeholder characters on which the atomic strategy trains.

    Each placeholder represents an atom: a unit or a single character that no token may cut.
    """

    spelling: Mapping[str, str]  # the atom that each placeholder character represents
    units: Sequence[str]  # those atoms that are units, the most frequent first
    # If a marker ends each unit, `endings` lists every character followed by that marker, as in
    # `g‸`. With these entries the marker is never a token by itself, which would repeat the offsets
    # of the character before it.
    endings: Sequence[str] = ()
