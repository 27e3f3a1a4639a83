"""Read a byte-level BPE tokenizer in the form that both tiktoken and llama.cpp can run."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from tokenizers import Tokenizer, models

from toksweep.errors import excerpt
from toksweep.units.components import BYTE_LETTERS, Component, steps_of
from toksweep.units.word_patterns import as_one_pattern

Merge = tuple[str, str]

UTF8_BYTES = (*range(0xC0), *range(0xC2, 0xF5))  # The other bytes never occur in UTF-8.
_ALL_LETTERS = frozenset(BYTE_LETTERS)


class OtherIdsError(Exception):
    """A runtime would give different ids from tokenizer.json.

    The message is a clause that can follow "because", such as "it has no merges".
    """


@dataclass(frozen=True)
class ByteLevelBpe:
    """A byte-level BPE tokenizer that splits words by one pattern, and has no normalizer."""

    tokenizer: Tokenizer
    pattern: str
    ids: dict[str, int]  # of the entries that spell bytes, without the added tokens
    merges: list[Merge]  # in order of priority
    added_tokens: list[Component]
    # If true, a word that is itself an entry gets that id, whatever the merges would make of it.
    ignore_merges: bool

    @classmethod
    def of(cls, saved: str) -> Self:
        """Parse the text of a tokenizer.json, or raise OtherIdsError if it is of another kind."""
        file = json.loads(saved)
        model, splitting = file["model"], steps_of(file.get("pre_tokenizer"))
        if "merges" not in model or all(step["type"] != "ByteLevel" for step in splitting):
            raise OtherIdsError("it is not byte-level BPE")
        if steps_of(file.get("normalizer")):
            raise OtherIdsError("it normalizes the text first")
        if any(step.get("add_prefix_space") or step["type"] == "Metaspace" for step in splitting):
            raise OtherIdsError("it puts a space before the text")
        if (pattern := as_one_pattern(splitting)) is None:
            raise OtherIdsError("it splits words in several steps")
        for option in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
            if model.get(option):
                raise OtherIdsError(f"its model sets {option}")
        added_tokens = file.get("added_tokens", [])
        _require_plain(added_tokens)
        added = {token["content"] for token in added_tokens}
        ids = {
            entry: number
            for entry, number in model["vocab"].items()
            if entry not in added and _ALL_LETTERS.issuperset(entry)
        }
        if missing := sum(BYTE_LETTERS[byte] not in ids for byte in UTF8_BYTES):
            raise OtherIdsError(f"its vocabulary lacks {missing} of the bytes, and drops them")
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"])
        # If a merge is listed twice, `tokenizers` gives it the later of the two ranks.
        last_first = dict.fromkeys(reversed([(left, right) for left, right in pairs]))
        merges = [pair for pair in reversed(last_first) if ids.keys() >= {*pair, "".join(pair)}]
        ignore_merges = bool(model.get("ignore_merges"))
        return cls(Tokenizer.from_str(saved), pattern, ids, merges, added_tokens, ignore_merges)

    @cached_property
    def unreachable(self) -> dict[str, int]:
        return self.unreachable_by(self.merges)

    def unreachable_by(self, merges: Sequence[Merge]) -> dict[str, int]:
        """Find the vocabulary entries that these merges can never produce.

        Each is mapped to the number of tokens that it is encoded as. It is enough to encode each
        entry alone: an entry that BPE does not produce then is never produced inside a longer word.
        """
        tokenize = models.BPE(self.ids, list(merges)).tokenize
        return {entry: tokens for entry in self.ids if (tokens := len(tokenize(entry))) != 1}


def _require_plain(added_tokens: Sequence[Component]) -> None:
    """Raise OtherIdsError if an added token has matching options, or can overlap another.

    The runtimes match only a token's exact text, and each resolves overlaps in its own way.
    """
    for token in added_tokens:
        if flag := next(filter(token.get, ("lstrip", "rstrip", "single_word")), None):
            raise OtherIdsError(f"its token {excerpt(token['content'])} sets {flag}")
    if overlapping := _overlapping([token["content"] for token in added_tokens]):
        first, second = map(excerpt, overlapping)
        raise OtherIdsError(f"its added tokens {first} and {second} can overlap in a text")


def _overlapping(tokens: Collection[str]) -> tuple[str, str] | None:
    """Find two tokens that can overlap in a text, or return None.

    For example, `<a>` overlaps `<a>b`, which starts with it, and `ab` overlaps `bc` in `abc`.
    """
    starting_with = defaultdict(list)
    for token in tokens:
        for end in range(1, len(token)):
            starting_with[token[:end]].append(token)
    pairs = (
        (token, other)
        for token in tokens
        for start in range(len(token))
        for other in starting_with[token[start:]]
    )
    return next((pair for pair in pairs if pair[0] != pair[1]), None)
