"""Assign lines to splits by a seeded hash, so that repeats and related lines fall on one side."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

_HASHES = 2**64


def line_hash(marked: str, seed: int) -> int:
    hashed = _salted(seed).copy()  # Copying is faster than setting up a new one.
    hashed.update(marked.encode())
    return int.from_bytes(hashed.digest())


@cache
def _salted(seed: int) -> "hashlib.blake2b":
    return hashlib.blake2b(digest_size=8, salt=seed.to_bytes(8))


@dataclass(frozen=True)
class Splitter:
    """The held-out splits take the lowest hashes in turn, and training takes the rest."""

    splits: Sequence[str]
    bounds: Sequence[int] = ()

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
