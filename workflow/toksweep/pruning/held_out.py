"""Set aside some lines of a corpus, to measure what pruning costs on unseen text."""

import heapq
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

_A_TENTH_OF_THE_HASHES = 2**32 // 10


class HeldOutLines:
    """Collects a tenth of the distinct lines of a stream, up to a total of `most_bytes`.

    The lines with the lowest hashes are chosen, so all copies of a line are held out or none is.
    """

    def __init__(self, most_bytes: float) -> None:
        self.copies: Counter[str] = Counter()
        self._most_bytes, self._bytes = most_bytes, 0
        self._hashes_below = _A_TENTH_OF_THE_HASHES
        self._highest_first: list[tuple[int, str]] = []

    def watch(self, lines: Iterable[str]) -> Iterator[str]:
        """Yield every line unchanged, and count the held-out ones in `self.copies`."""
        for line in lines:
            if line in self.copies:
                self.copies[line] += 1
            elif 0 < len(encoded := line.encode()) <= self._most_bytes:
                self._offer(line, zlib.crc32(encoded))
            yield line

    def _offer(self, line: str, line_hash: int) -> None:
        if line_hash >= self._hashes_below:
            return
        self.copies[line] = 1
        self._bytes += len(line.encode())
        heapq.heappush(self._highest_first, (-line_hash, line))
        while self._bytes > self._most_bytes:
            negated_hash, dropped = heapq.heappop(self._highest_first)
            self._hashes_below = -negated_hash
            self._bytes -= len(dropped.encode())
            del self.copies[dropped]
