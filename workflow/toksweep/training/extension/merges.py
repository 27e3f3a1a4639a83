"""What extending and pruning both do with BPE merges: put entries in order, and save merges."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain


def parts_first(entries: Iterable[str], parts_of: Callable[[str], Iterable[str]]) -> Iterator[str]:
    """Yield the entries and all entries that they are merged from, each once and after its parts.

    So the result can be cut off anywhere, and encoding can reach every entry before the cut.
    """
    done: set[str] = set()

    def visit(entry: str) -> Iterator[str]:
        if entry not in done:
            done.add(entry)
            for part in parts_of(entry):
                yield from visit(part)
            yield entry

    return chain.from_iterable(map(visit, entries))


def saved_merges(pairs: Sequence[Sequence[str]]) -> Sequence[object]:
    """The merges as "left right" strings, or as pairs if some entry contains a space.

    Strings are preferred because tokenizers before 0.20 cannot read pairs.
    """
    lines = [f"{left} {right}" for left, right in pairs]
    return lines if all(line.count(" ") == 1 for line in lines) else pairs
