"""Count how often a corpus uses each entry of a pretrained tokenizer, without loading it all."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from tokenizers import Tokenizer

from toksweep.errors import InputError, excerpt
from toksweep.training.extension.base import Base
from toksweep.units.components import Component, steps_of
from toksweep.units.word_patterns import as_one_pattern

_BATCH_CHARACTERS = 500_000  # Enough to keep every core busy.
_OVERLAP = 10_000
_SIGNS = re.compile(r"\W*")
_AROUND_A_BREAK = 200  # characters on each side; more than any entry holds


class TokenCounter:
    def __init__(self, base: Base) -> None:
        """Turn off truncation, padding and dropout in `base.tokenizer`, ready for counting."""
        self._name, self._tokenizers = base.name, list(map(for_counting, _readings_of(base)))
        self._entries = base.entries_by_id()
        line_feed = base.spelled("\n")
        self._with_break = {n for e, n in base.ids.items() if line_feed in e and e != line_feed}

    def in_texts(self, texts: Iterable[str]) -> Counter[str]:
        counts: Counter[int] = Counter()
        for batch in _batches(_in_windows(texts)):
            counts.update(chain.from_iterable(self._ids(batch)))
        return Counter({self._entries[n]: count for n, count in counts.items()})

    def in_lines(self, lines: Iterable[str]) -> Counter[str]:
        """Count the tokens of each line, and also tokens that span line breaks, such as `.\\n\\n`.

        A model reads whole documents, so it needs those tokens although no single line has them.
        """
        if not self._with_break:
            return self.in_texts(lines)
        counts: Counter[str] = Counter()
        breaks: Counter[str] = Counter()
        for batch in _batches(_noting_breaks(lines, breaks)):
            counts.update(self.in_texts(batch))
            for ids, times in zip(self._ids(list(breaks)), breaks.values(), strict=True):
                counts.update({self._entries[n]: times for n in ids if n in self._with_break})
            breaks.clear()
        return counts

    def _ids(self, texts: list[str]) -> list[list[int]]:
        """Encode each text into a list of ids.

        If `AutoTokenizer` and tokenizer.json split text differently, the list holds both encodings,
        one after the other.
        """
        try:
            batches = [
                tokenizer.encode_batch_fast(texts, add_special_tokens=False)
                for tokenizer in self._tokenizers
            ]
        except Exception as error:  # `tokenizers` raises plain Exception.
            raise InputError(
                f"{self._name} cannot encode this corpus ({excerpt(str(error), 120)}). "
                "Give text that it can encode, or extend it first."
            ) from None
        return [list(chain(*(e.ids for e in each))) for each in zip(*batches, strict=True)]


def _readings_of(base: Base) -> Iterator[Tokenizer]:
    """Yield the tokenizer as saved, and also as `AutoTokenizer` loads it if that differs.

    For example, SmolLM2's tokenizer.json splits off digits, but its transformers class does not.
    Counting with both keeps the corpus's tokens unchanged however the tokenizer is loaded.
    """
    yield base.tokenizer
    by_class = base.file | base.loading.steps_built_by_class(base.ids)
    if _splitting_of(by_class) != _splitting_of(base.file):
        yield Tokenizer.from_str(json.dumps(by_class))


def _splitting_of(file: Component) -> object:
    steps = steps_of(file["pre_tokenizer"])
    return file["normalizer"], as_one_pattern(steps) or steps


def for_counting(tokenizer: Tokenizer) -> Tokenizer:
    """Turn off the tokenizer's truncation, padding and BPE dropout in place, and return it."""
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if getattr(tokenizer.model, "dropout", None):
        tokenizer.model.dropout = None
    return tokenizer


def _in_windows(texts: Iterable[str]) -> Iterator[str]:
    """Cut long texts into windows, because encoding takes over 100 bytes per character.

    The windows overlap, so a token that is cut at the end of one window is whole in the next.
    """
    for text in texts:
        for start in range(0, len(text), _BATCH_CHARACTERS):
            yield text[start : start + _BATCH_CHARACTERS + _OVERLAP]


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch, characters = [], 0
    for text in texts:
        batch.append(text)
        if (characters := characters + len(text) + 1) >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def _noting_breaks(lines: Iterable[str], breaks: Counter[str]) -> Iterator[str]:
    """Yield the lines unchanged, and count the punctuation and whitespace around line breaks.

    For example, the lines `Stop.` and `- Go` add 1 to `breaks["a.\\n- a"]`. The letter `a` replaces
    the word on each side, so that similar line breaks share a key.
    """
    ending = ""
    for line in lines:
        yield line
        if not line.strip():
            ending = f"{ending}{line}\n"[:_AROUND_A_BREAK]
            continue
        if ending:
            breaks[f"a{ending}{_signs_at_start(line[:_AROUND_A_BREAK])}a"] += 1
        ending = _signs_at_start(line[:-_AROUND_A_BREAK:-1])[::-1] + "\n"
    breaks[f"a{ending}"] += 1


def _signs_at_start(text: str) -> str:
    return match[0] if (match := _SIGNS.match(text)) else ""
