"""Rename the characters of the training text to suit trainers that work on UTF-8 bytes."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, zip_longest

from toksweep.training.view import View

WORD_MARKER = "▁"


class Aliases:
    """A reversible mapping from each character of the training text to a substitute character.

    Frequent characters get the substitutes with the fewest UTF-8 bytes, which train faster. The
    substitutes are spread over many first bytes, because SentencePiece's Unigram silently learns
    almost nothing from characters that share their first byte. Renaming also hides the characters
    that trainers reserve: NUL, ▁ and ▅.
    """

    def __init__(self, view: View) -> None:
        counts = view.symbol_counts
        ranked = sorted(counts, key=lambda symbol: (-counts[symbol], symbol))
        aliases = dict(zip(ranked, _spread_characters(), strict=False))
        if view.word_marker:
            aliases[view.word_marker] = WORD_MARKER
        self._forth = str.maketrans(aliases)
        self._back = str.maketrans({alias: symbol for symbol, alias in aliases.items()})
        self.view = View(list(map(self.rename, view.lines)), view.word_marker and WORD_MARKER)

    def rename(self, text: str) -> str:
        return text.translate(self._forth)

    def restore(self, piece: str) -> str:
        return piece.translate(self._back)


@lru_cache(maxsize=1)
def aliases_for(view: View) -> Aliases:
    """The aliases for this training text, cached because all sizes train on the same text."""
    return Aliases(view)


def _spread_characters() -> Iterator[str]:
    # Skip "<", or a learned piece could equal the trainer's own <unk> token.
    yield from (chr(point) for point in range(0x21, 0x7F) if chr(point) != "<")
    by_first_byte = [
        *(range(start, start + 0x40) for start in range(0x100, 0x800, 0x40)),
        *(range(start, start + 0x1000) for start in range(0x3000, 0xD000, 0x1000)),
        *(range(start, start + 0x20000) for start in (0x10000, 0x40000, 0x80000, 0xC0000)),
    ]
    yield from map(chr, filter(None, chain.from_iterable(zip_longest(*by_first_byte))))
