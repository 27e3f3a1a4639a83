"""Assign lines to splits by a seeded hash, so that repeats fall on one side."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

_HASHES = 2**64


def line_hash(marked: str, seed: int) -> int:
    hashed = hashlib.blake2b(marked.encode(), digest_size=8, salt=seed.to_bytes(8))
    return int.from_bytes(hashed.digest())


@dataclass(frozen=True)
class Splitter:
    """The held-out splits take the lowest hashes in turn, and training takes the rest."""

    splits: Sequence[str]
    bounds: Sequence[int]

    @classmethod
    def by_tenths(cls, held_out: Sequence[str]) -> "Splitter":
        return cls([*held_out, "train"], [_HASHES * (n + 1) // 10 for n in range(len(held_out))])

    @classmethod
    def by_rank(cls, held_out: Sequence[str], ascending: Sequence[int]) -> "Splitter":
        """For a corpus so small that chance left a split with next to no lines."""
        tenth = max(1, len(ascending) // 10)
        return cls([*held_out, "train"], [ascending[tenth * (n + 1)] for n in range(len(held_out))])

    def split_of(self, hashed: int) -> str:
        return self.splits[bisect_right(self.bounds, hashed)]
