"""All that an algorithm is told: the text to learn from, and how much to learn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

BARRIER = "\t"


@dataclass(frozen=True)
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
    def symbols(self) -> frozenset[str]:
        return frozenset("".join(self.chunks))

    @cached_property
    def length(self) -> int:
        return sum(len(chunk) * count for chunk, count in self.chunks.items())


@dataclass(frozen=True)
class Budget:
    pieces: int  # to learn, beyond the single symbols
    longest: int  # in symbols
    effort: str = "full"
