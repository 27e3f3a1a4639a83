"""All that an algorithm is told: the text to learn from, and how much to learn."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

BARRIER = "\ud800"  # No text holds half a surrogate pair, and no library is given one.
# A view may write a longer string as one character, its *stand-in*. They are numbered from here.
FIRST_STAND_IN = 0x10000
_COUNTED_AT_ONCE = 1_000_000  # symbols, each of which then takes ten bytes


@dataclass(frozen=True, eq=False)
class View:
    """Training text. No piece may cross a BARRIER or the end of a line."""

    lines: Sequence[str]
    word_marker: str | None = None  # if given, a piece may hold it only as its first symbol

    @cached_property
    def chunks(self) -> Counter[str]:
        chunks = Counter(BARRIER.join(self.lines).split(BARRIER))
        del chunks[""]
        return chunks

    @cached_property
    def symbol_counts(self) -> Counter[str]:
        """How often each symbol occurs in the distinct chunks. numpy counts 20 times as fast."""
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
        """The symbols of the distinct words, or of the distinct chunks if there are no words."""
        marker = self.word_marker or BARRIER
        return sum(map(len, {word for chunk in self.chunks for word in chunk.split(marker)}))

    @cached_property
    def length(self) -> int:
        return sum(len(chunk) * count for chunk, count in self.chunks.items())


@dataclass(frozen=True)
class Budget:
    pieces: int  # to learn, beyond the single symbols
    longest: int  # in symbols
    effort: str = "full"


@dataclass(frozen=True, eq=False)
class Atoms:
    """What the symbols of a view stand for, when a token must never cut one."""

    spelling: Mapping[str, str]  # of each symbol
    units: Sequence[str]  # those atoms that are units, the most frequent first
    # Where a marker closes each unit, this is each character with that marker. A token of the
    # marker alone would repeat the offsets of the character before it, and these prevent that.
    endings: Sequence[str] = ()
