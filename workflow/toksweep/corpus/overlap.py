"""Remove from validation and test text any passage that also occurs word for word in training.

Passages of the validation split are removed from the test split in the same way.

Different records can share text, such as a system prompt or a licence header. A model predicts such
text from memory, so measuring it would make every tokenizer look better than it is.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from toksweep.store.corpus import Line, line_batches
from toksweep.units import UnitSyntax, single_spaced

PASSAGE_WORDS = 20  # This many words in a row seldom recur unless they were copied.
# In characters. Shorter leftovers are usually a name or a year inside a copied passage, and are
# dropped.
_SHORTEST_REMAINDER = 40
# Chinese and Japanese put no space between words, so each of their characters counts as a word.
_UNSPACED = "\u3001-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_WORD = re.compile(rf"\s*(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Any large odd number mixes the hashes of words.


class SeenText:
    """An index of the text in one split, used to find copies of that text in another split.

    Prose and code are compared by whole lines and by runs of `PASSAGE_WORDS` words. Other text is
    compared only by whole lines, since long runs recur naturally there, as chess openings do.
    """

    def __init__(self, lines: Sequence[Line], syntax: UnitSyntax) -> None:
        self._syntax = syntax.without_steps
        self._has_steps = bool(syntax.preprocess)
        self._lines = {single_spaced(line.marked) for line in lines}
        batches = line_batches(lines if syntax.kind == "text" else ())
        hashes = [_passages(map(self._text_of, batch))[0] for batch in batches]
        self._passages = np.sort(np.concatenate([np.zeros(0, np.uint64), *hashes]))

    def has(self, line: Line) -> bool:
        return single_spaced(line.marked) in self._lines

    def unseen_parts(self, lines: Iterable[Line]) -> Iterator[list[Line]]:
        """Remove already seen text from each line, and yield a list of its remaining pieces."""
        for batch in line_batches(lines):
            for line, copied in zip(batch, self._copied_words(batch), strict=True):
                if self.has(line):
                    yield []
                else:
                    yield self._without(copied, line) if copied else [line]

    def _copied_words(self, lines: Sequence[Line]) -> list[set[int]]:
        """For each line, find the passages seen before, and return their words' positions."""
        copied: list[set[int]] = [set() for _ in lines]
        if len(self._passages):
            hashes, line_numbers, starts = _passages(map(self._text_of, lines))
            nearest = np.searchsorted(self._passages, hashes).clip(max=len(self._passages) - 1)
            seen = self._passages[nearest] == hashes
            for n, start in zip(line_numbers[seen].tolist(), starts[seen].tolist(), strict=True):
                copied[n].update(range(start, start + PASSAGE_WORDS))
        return copied

    def _without(self, copied: set[int], line: Line) -> list[Line]:
        words = enumerate(_WORD.findall(self._text_of(line)))
        remainders = (
            "".join(word for _, word in run)
            for is_copied, run in groupby(words, lambda numbered: numbered[0] in copied)
            if not is_copied
        )
        return [
            line._replace(text=text, marked=self._syntax.mark(text), preprocessed=self._has_steps)
            for text in remainders
            if len(text) >= _SHORTEST_REMAINDER
        ]

    def _text_of(self, line: Line) -> str:
        return self._syntax.unmark(line.marked) if self._has_steps else line.text


def _words(text: str) -> list[str]:
    # `split` is several times as fast as the pattern.
    return text.split() if text.isascii() else list(map(str.lstrip, _WORD.findall(text.rstrip())))


def _passages(
    texts: Iterable[str],
) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.int64]]:
    """Hash every run of PASSAGE_WORDS consecutive words in the texts.

    Returns three arrays: each run's hash, the index of its text, and the index of its first word.
    Python's hash of a word differs between processes, so the hashes must not be stored.
    """
    by_text = list(map(_words, texts))
    lengths = np.array(list(map(len, by_text)), np.int64)
    words = np.array([hash(word) for its in by_text for word in its], np.int64).view(np.uint64)
    text_numbers = np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)
    places = np.arange(len(words)) - (lengths.cumsum() - lengths)[text_numbers]
    starts = np.flatnonzero(places + PASSAGE_WORDS <= lengths[text_numbers])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(PASSAGE_WORDS):
        hashes = hashes * _MULTIPLIER + words[starts + offset]
    return hashes, text_numbers[starts], places[starts]
