"""Assign text to splits by a seeded hash, so that repeats and related lines share a split.

A *bundle* is a set of lines that share a split: the pieces of one record, or of records that belong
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
USUAL_PERCENT = 10  # the percentage of the text that each held-out split gets
_FEW_LINES = 5  # A split with fewer lines than this is rebalanced.
# A bundle with more than this share of its group's lines is too large for a held-out split.
_LARGE_SHARE = 1 / 8
# A very large bundle can be *divided* among the splits. That needs one line for each split.
FEWEST_TO_DIVIDE = 3
# A text is *frequent* if its copies exceed this share of its group's records, and there are at
# least this many copies.
_FREQUENT_SHARE, _FEWEST_COPIES = 1 / 100, 5


def line_hash(marked: str, seed: int) -> int:
    """A seeded 64-bit hash of a line. Lines that differ only in their spacing get the same hash."""
    hashed = _salted(seed).copy()  # Copying is faster than setting up a new one.
    hashed.update(single_spaced(marked).encode())
    return int.from_bytes(hashed.digest())


@cache
def _salted(seed: int) -> "hashlib.blake2b":
    return hashlib.blake2b(digest_size=8, salt=seed.to_bytes(8))


def frequent(copies: Counter[int]) -> set[int]:
    """The hashes of texts that recur so often that they must go to the training split.

    `copies` counts the texts by hash. At most half of its hashes are returned, so that some texts
    remain for validation and test.
    """
    least = max(_FEWEST_COPIES, int(_FREQUENT_SHARE * copies.total()) + 1)
    found = sorted((-n, hashed) for hashed, n in copies.items() if n >= least)
    return {hashed for _, hashed in found[: len(copies) // 2]}


@dataclass
class Dealt:
    """Counts of where a `Splitter` put the corpus's lines, used to judge and improve it."""

    hashes: set[int] = field(default_factory=set)  # the hash of each bundle
    # How often each bundle occurs, by group and hash.
    copies: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    # The number of lines, by split and group.
    lines: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    # The number of lines in each bundle that is long enough to divide, by group and hash.
    bundles: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))

    def lines_by_hash(self) -> dict[int, int]:
        """Map the hash of each bundle (lines that must share a split) to its number of lines.

        A bundle that cannot be divided among the splits, such as a very short one, counts as 1
        line.
        """
        return dict.fromkeys(self.hashes, 1) | sum(self.bundles.values(), Counter())

    def lines_of(self, group: str) -> int:
        return sum(by_group[group] for by_group in self.lines.values())


@dataclass(frozen=True)
class Splitter:
    """Maps a hash to a split. The held-out splits get the lowest hashes, and training the rest."""

    splits: Sequence[str]
    percent: int  # the percentage of the text that each held-out split gets
    bounds: Sequence[int] = ()
    pinned: Mapping[int, str] = field(default_factory=dict)  # bundles with a fixed split, by hash
    divided: frozenset[int] = frozenset()  # hashes of bundles that are divided among the splits

    @classmethod
    def by_hash(cls, held_out: Sequence[str], percent: int) -> "Splitter":
        bounds = [HASHES * (n + 1) * percent // 100 for n in range(len(held_out))]
        return cls([*held_out, "train"], percent, bounds)

    def split_of(self, hashed: int) -> str:
        return self.pinned.get(hashed) or self.splits[bisect_right(self.bounds, hashed)]

    def splits_of_lines(self, lines: int) -> list[str]:
        """Divide a long run of `lines` lines among the splits, and return each line's split name.

        The first lines go to training, and the last ones to validation and test.
        """
        each = max(1, round(lines * self.percent / 100))
        ends = [split for split in self.splits[:-1] for _ in range(each)]
        return ["train"] * (lines - len(ends)) + ends

    def improved(self, dealt: Dealt) -> "Splitter | None":
        """Return a splitter that corrects any imbalance in `dealt`, this splitter's line counts.

        Returns None if there is too little text to fill every split.
        """
        if len(self.splits) == 1:
            return self
        better = self._sparing_large_bundles(dealt)
        held_out = [dealt.lines[split].total() for split in self.splits[:-1]]
        total = sum(held_out) + dealt.lines["train"].total()
        fewest = min(*held_out, total - sum(held_out))
        # Many short records balance out by themselves, but a few dozen long files do not. Allow
        # less imbalance if a split takes more than the usual percentage, because the text is then a
        # sample with little to spare.
        share, slack = total * self.percent / 100, 2 if self.percent == USUAL_PERCENT else 1.1
        is_even = all(share / slack <= n <= share * slack for n in held_out)
        is_uneven = bool(dealt.bundles) and not is_even
        if better != self or is_uneven or fewest < _FEW_LINES:
            lines = dealt.lines_by_hash()
            hashes = sorted(lines.keys() - better.divided - better.pinned.keys())
            if better.pinned:
                # Training already has the pinned bundles, so all others may be held out.
                hashes.append(HASHES)
            if len(hashes) < len(self.splits):
                all_to_training = [0] * len(self.bounds)
                return replace(better, bounds=all_to_training) if better.divided else None
            undivided = sum(n for h, n in lines.items() if h not in better.divided)
            wanted = max(1, undivided * self.percent // 100)
            if better != self or is_uneven or fewest < wanted:
                better = replace(better, bounds=self._bounds_by_rank(hashes, lines, wanted))
        return better._measuring_every_group(dealt) if "validation" in self.splits else better

    def _bounds_by_rank(
        self, hashes: list[int], lines: Mapping[int, int], wanted: int
    ) -> list[int]:
        """Choose hash thresholds that give each held-out split about `wanted` lines.

        `hashes` is sorted, and `lines` gives the number of lines for each hash.
        """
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
        """Send very large or often repeated bundles (sets of related lines) to the training split.

        If large bundles hold most of the text of a language or source, each of them is divided
        among the splits instead.
        """
        pinned = {h: "train" for copies in dealt.copies.values() for h in frequent(copies)}
        divided: set[int] = set()
        for group, bundles in dealt.bundles.items():
            lines = dealt.lines_of(group)
            large = {hashed: n for hashed, n in bundles.items() if n > _LARGE_SHARE * lines}
            if 2 * sum(large.values()) > lines:
                divided.update(large.keys() - pinned.keys())
            else:
                pinned |= dict.fromkeys(large, "train")
        return replace(self, pinned=pinned, divided=frozenset(divided))

    def _measuring_every_group(self, dealt: Dealt) -> "Splitter":
        """Give validation text to each language or source that would otherwise have none.

        This moves one long record, or one set of related records, from training to validation.
        """
        pinned = dict(self.pinned)
        for group, bundles in dealt.bundles.items():
            if 2 * bundles.total() <= dealt.lines_of(group) or self.divided & bundles.keys():
                continue
            spare = [h for h in bundles if h not in pinned and self.split_of(h) == "train"]
            if spare and "validation" not in map(self.split_of, bundles):
                pinned[min(spare)] = "validation"
        return replace(self, pinned=pinned)
