"""Assign text to splits by a seeded hash, so that repeats and related lines fall on one side.

A *bundle* is the lines that share a split: the pieces of a record, or of records that belong
together, such as the messages of a conversation.
"""

import hashlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from toksweep.units import single_spaced

HASHES = 2**64
USUAL_PERCENT = 10  # of the text, for each held-out split
_FEW_LINES = 5  # in a split
# A bundle with more of its group's lines than this would swamp a split that should get a tenth.
_LARGE_SHARE = 1 / 8
# A bundle is *stretched* if each split takes a part of it. That takes a line for each split.
FEWEST_TO_STRETCH = 3
# Text is *frequent* if its copies are over this share of a group's records, and this many or more.
_FREQUENT_SHARE, _FEWEST_COPIES = 1 / 100, 5


def line_hash(marked: str, seed: int) -> int:
    """Lines that differ only in their whitespace are repeats of each other, and hash alike."""
    hashed = _salted(seed).copy()  # Copying is faster than setting up a new one.
    hashed.update(single_spaced(marked).encode())
    return int.from_bytes(hashed.digest())


@cache
def _salted(seed: int) -> "hashlib.blake2b":
    return hashlib.blake2b(digest_size=8, salt=seed.to_bytes(8))


def frequent(copies: Counter[int]) -> set[int]:
    """The hashes of text that recurs so often that a tokenizer must be trained on it.

    If all the text recurs, the less common half is left to be held out.
    """
    least = max(_FEWEST_COPIES, int(_FREQUENT_SHARE * copies.total()) + 1)
    found = sorted((-n, hashed) for hashed, n in copies.items() if n >= least)
    return {hashed for _, hashed in found[: len(copies) // 2]}


@dataclass
class Dealt:
    """Where a splitter put the corpus."""

    hashes: set[int] = field(default_factory=set)  # of the bundles
    # How often each bundle occurs, by group and hash.
    copies: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    # The number of lines, by split and group.
    lines: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    # The number of lines, by group and hash, of the bundles that are long enough to stretch.
    bundles: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))

    def lines_by_hash(self) -> dict[int, int]:
        """A short bundle counts as one line, however often it is repeated."""
        return dict.fromkeys(self.hashes, 1) | sum(self.bundles.values(), Counter())

    def lines_of(self, group: str) -> int:
        return sum(by_group[group] for by_group in self.lines.values())


@dataclass(frozen=True)
class Splitter:
    """The held-out splits take the lowest hashes in turn, and training takes the rest."""

    splits: Sequence[str]
    percent: int  # of the text, for each held-out split
    bounds: Sequence[int] = ()
    pinned: Mapping[int, str] = field(default_factory=dict)  # bundles that go elsewhere
    stretched: frozenset[int] = frozenset()  # bundles of which each split takes a stretch

    @classmethod
    def by_hash(cls, held_out: Sequence[str], percent: int) -> "Splitter":
        bounds = [HASHES * (n + 1) * percent // 100 for n in range(len(held_out))]
        return cls([*held_out, "train"], percent, bounds)

    def split_of(self, hashed: int) -> str:
        return self.pinned.get(hashed) or self.splits[bisect_right(self.bounds, hashed)]

    def stretches(self, lines: int) -> list[str]:
        """The split of each line of a bundle that is stretched."""
        each = max(1, round(lines * self.percent / 100))
        ends = [split for split in self.splits[:-1] for _ in range(each)]
        return ["train"] * (lines - len(ends)) + ends

    def improved(self, dealt: Dealt) -> "Splitter | None":
        """A better splitter, if chance did badly. None if there is too little text."""
        if len(self.splits) == 1:
            return self
        better = self._sparing_large_bundles(dealt)
        held_out = [dealt.lines[split].total() for split in self.splits[:-1]]
        total = sum(held_out) + dealt.lines["train"].total()
        fewest = min(*held_out, total - sum(held_out))
        # Short records even out by themselves. A few dozen files of code do not. Where a split
        # takes more than usual, the text is a sample that has little to spare.
        share, slack = total * self.percent / 100, 2 if self.percent == USUAL_PERCENT else 1.1
        is_even = all(share / slack <= n <= share * slack for n in held_out)
        is_uneven = bool(dealt.bundles) and not is_even
        if better != self or is_uneven or fewest < _FEW_LINES:
            lines = dealt.lines_by_hash()
            hashes = sorted(lines.keys() - better.stretched - better.pinned.keys())
            if better.pinned:  # Training has text already, so it need not get any of the rest.
                hashes.append(HASHES)
            if len(hashes) < len(self.splits):
                all_to_training = [0] * len(self.bounds)
                return replace(better, bounds=all_to_training) if better.stretched else None
            unstretched = sum(n for h, n in lines.items() if h not in better.stretched)
            wanted = max(1, unstretched * self.percent // 100)
            if better != self or is_uneven or fewest < wanted:
                better = replace(better, bounds=self._bounds_by_rank(hashes, lines, wanted))
        return better._measuring_every_group(dealt) if "validation" in self.splits else better

    def _bounds_by_rank(
        self, hashes: list[int], lines: Mapping[int, int], wanted: int
    ) -> list[int]:
        """Each held-out split takes the next bundles, as many as come nearest to `wanted` lines."""
        bounds, rank = [], 0
        for splits_after in range(len(self.bounds), 0, -1):
            taken = 0
            while rank < len(hashes) - splits_after:
                if taken and taken + lines[hashes[rank]] / 2 > wanted:
                    break
                taken, rank = taken + lines[hashes[rank]], rank + 1
            bounds.append(hashes[rank])
        return bounds

    def _sparing_large_bundles(self, dealt: Dealt) -> "Splitter":
        """Send large and frequent bundles to training. Stretch large ones if they are most text."""
        pinned = {h: "train" for copies in dealt.copies.values() for h in frequent(copies)}
        stretched: set[int] = set()
        for group, bundles in dealt.bundles.items():
            lines = dealt.lines_of(group)
            large = {hashed: n for hashed, n in bundles.items() if n > _LARGE_SHARE * lines}
            if 2 * sum(large.values()) > lines:
                stretched.update(large.keys() - pinned.keys())
            else:
                pinned |= dict.fromkeys(large, "train")
        return replace(self, pinned=pinned, stretched=frozenset(stretched))

    def _measuring_every_group(self, dealt: Dealt) -> "Splitter":
        """Move one bundle to validation for each group that chance left with none there."""
        pinned = dict(self.pinned)
        for group, bundles in dealt.bundles.items():
            if 2 * bundles.total() <= dealt.lines_of(group) or self.stretched & bundles.keys():
                continue
            spare = [h for h in bundles if h not in pinned and self.split_of(h) == "train"]
            if spare and "validation" not in map(self.split_of, bundles):
                pinned[min(spare)] = "validation"
        return replace(self, pinned=pinned)
