"""What passes between a strategy and a trainer. Neither knows more of the other than this."""

from collections import Counter
from collections.abc import Callable, Sequence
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
    fast: bool = False


@dataclass(frozen=True)
class Merges:
    """A BPE vocabulary beyond its single symbols, in order of priority."""

    pairs: Sequence[tuple[str, str]]

    @property
    def pieces(self) -> list[str]:
        return list(dict.fromkeys(left + right for left, right in self.pairs))

    def keeping(self, wanted: Callable[[str], bool]) -> "Merges":
        """`wanted` must hold for every part of a piece that it holds for."""
        return Merges([pair for pair in self.pairs if wanted("".join(pair))])


@dataclass(frozen=True)
class Scores:
    """A Unigram vocabulary: log probabilities, single symbols included."""

    of: dict[str, float]

    @property
    def pieces(self) -> list[str]:
        return sorted(self.of, key=lambda piece: (-self.of[piece], piece))

    @property
    def lowest(self) -> float:
        return min(-1.0, *self.of.values()) if self.of else -1.0

    def keeping(self, wanted: Callable[[str], bool]) -> "Scores":
        return Scores({piece: score for piece, score in self.of.items() if wanted(piece)})


Vocabulary = Merges | Scores
