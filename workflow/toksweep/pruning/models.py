"""Pruning rules for BPE, WordPiece and Unigram: what must stay, and what replaces an entry."""

import math
from abc import ABC, abstractmethod
from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse, pairwise

from toksweep.training.extension.base import Base
from toksweep.training.extension.merges import saved_merges
from toksweep.units.components import BYTE_ENTRIES, Component


class PrunableModel(ABC):
    """The pruning rules for one kind of tokenizer model, applied to a pretrained tokenizer."""

    def __init__(self, base: Base) -> None:
        self._base = base
        self._saved: Component = base.file["model"]
        # Each entry's id or score. Added tokens are here only if the file has them in its model.
        self.vocab: dict[str, float] = dict(self._saved["vocab"])

    def required(self) -> set[str]:
        """The entries that must stay, so that the tokenizer can still encode the same text."""
        entries = self.vocab.keys()
        letters = {entry for entry in entries if len(self._base.model.bare(entry)) == 1}
        if self._base.has_byte_fallback:
            letters = {letter for letter in letters if not self._bytes_can_replace(letter)}
            letters |= entries & BYTE_ENTRIES
        return letters | (entries & {self._saved.get("unk_token")})

    def commonest_first(self) -> list[str]:
        """All entries, from most to least common in the tokenizer's original training text."""
        return list(self._base.ids)  # Ids follow the order of learning, and so of frequency.

    def built_from(self, entry: str) -> Sequence[str]:
        """The entries that the model needs as steps towards this entry. Only BPE has any."""
        return ()

    @abstractmethod
    def replacement(self, entry: str, kept: Container[str]) -> list[str]:
        """The tokens that would encode the entry's text if the entry were removed."""

    @abstractmethod
    def with_only(self, ids: Mapping[str, int]) -> Component:
        """The `model` section of a tokenizer.json with only the entries in `ids`, in id order."""

    def _in_model(self, ids: Mapping[str, int]) -> dict[str, int]:
        return {entry: n for entry, n in ids.items() if entry in self.vocab}

    def _bytes_can_replace(self, letter: str) -> bool:
        # Keep ASCII characters, because the language model has never seen their byte tokens.
        in_bytes, decoder = _in_bytes(letter), self._base.tokenizer.decoder
        if letter.isascii() or not decoder or not all(b in self.vocab for b in in_bytes):
            return False
        # The bytes must decode alike: a decoder may turn `▁` into a space, but not its bytes.
        return bool(decoder.decode(["a", letter, "a"]) == decoder.decode(["a", *in_bytes, "a"]))


class Bpe(PrunableModel):
    def __init__(self, base: Base) -> None:
        super().__init__(base)
        self._last_steps: dict[str, list[str]] = {}

    def built_from(self, entry: str) -> Sequence[str]:
        parts = self._last_step(entry)
        return parts if tuple(parts) in self._ranks else ()

    def replacement(self, entry: str, kept: Container[str]) -> list[str]:
        if len(entry) == 1:
            return _in_bytes(entry)
        return [
            token
            for part in self._last_step(entry)
            for token in ([part] if part in kept else self.replacement(part, kept))
        ]

    def with_only(self, ids: Mapping[str, int]) -> Component:
        merges = [
            (left, right)
            for left, right in self._saved["merges"]
            if left + right in ids and left in ids and right in ids
        ]
        return self._saved | {"vocab": self._in_model(ids), "merges": saved_merges(merges)}

    def _last_step(self, entry: str) -> list[str]:
        """The two tokens that BPE merges last to build this entry.

        If BPE cannot build the entry, this returns the longer list of tokens at which it stops.
        Several merges may produce the same entry, as in a file converted from SentencePiece or
        tiktoken, so the only way to find the right one is to run BPE on the entry's text.
        """
        if entry not in self._last_steps:
            tokens = list(entry)
            while len(tokens) > 2:
                ranks = [self._ranks.get(pair, math.inf) for pair in pairwise(tokens)]
                if (first := min(ranks)) == math.inf:
                    break
                place = ranks.index(first)
                tokens[place : place + 2] = [tokens[place] + tokens[place + 1]]
            self._last_steps[entry] = tokens
        return self._last_steps[entry]

    @cached_property
    def _ranks(self) -> dict[tuple[str, ...], int]:
        return {tuple(pair): rank for rank, pair in enumerate(self._saved["merges"])}


class WordPiece(PrunableModel):
    def required(self) -> set[str]:
        """The entries that pruning must keep, so that the same text can still be encoded.

        These are the single characters, and any longer entry that they cannot spell. For example,
        `ab` must stay if the vocabulary has no `##b`.
        """
        letters, prefix = super().required(), self._base.model.continuing_prefix
        inner = {entry[-1] for entry in letters if entry[:-1] == prefix}

        def can_be_spelled(entry: str) -> bool:
            text = self._base.model.bare(entry)
            return inner.issuperset(text[1:]) and entry.removesuffix(text[1:]) in letters

        required = letters | {entry for entry in self.vocab if not can_be_spelled(entry)}
        return set(filter(self._can_occur, required)) | (letters & {self._saved["unk_token"]})

    def commonest_first(self) -> list[str]:
        return sorted(super().commonest_first(), key=self._can_occur, reverse=True)

    def replacement(self, entry: str, kept: Container[str]) -> list[str]:
        prefix, tokens, rest = self._base.model.continuing_prefix, [], entry
        while rest != prefix:
            starts = (rest[:end] for end in range(len(rest), 0, -1))
            tokens.append(next(start for start in starts if start != entry and start in kept))
            rest = prefix + rest.removeprefix(tokens[-1])
        return tokens

    def with_only(self, ids: Mapping[str, int]) -> Component:
        return self._saved | {"vocab": self._in_model(ids)}

    def _can_occur(self, entry: str) -> bool:
        """Whether encoding can produce this entry. BERT's `##中` and `[unused1]` never occur."""
        text = self._base.model.bare(entry)
        return len(entry) == 1 or self._always_alone.isdisjoint(text)

    @cached_property
    def _always_alone(self) -> set[str]:
        """The characters that BERT always splits off as words: punctuation and Chinese."""
        if [step["type"] for step in self._base.splitting] != ["BertPreTokenizer"]:
            return set()
        return {c for c in self.vocab if len(c) == 1 and self._base.words(f"a{c}") == ["a", c]}


class Unigram(PrunableModel):
    def __init__(self, base: Base) -> None:
        super().__init__(base)
        self._scores = self.vocab
        self._lowest = min(self._scores.values())
        unknown_id = self._saved["unk_id"]
        self._unknown = None if unknown_id is None else self._saved["vocab"][unknown_id][0]

    def required(self) -> set[str]:
        """The entries that pruning must keep, so that the same text can still be encoded.

        These are the single characters, and any longer entry that they cannot spell. For example,
        `ab` must stay if the vocabulary has neither `b` nor byte fallback.
        """
        required = super().required() | (self._scores.keys() & {self._unknown})
        if not self._base.has_byte_fallback:
            required |= set(filterfalse(required.issuperset, self._scores))
        # Keep an entry with the lowest score. `tokenizers` derives the score of an unknown
        # character from it, so a change could alter the tokens around such a character.
        if self._lowest not in map(self._scores.get, required):
            required.add(min(self._scores, key=self._scores.__getitem__))
        return required

    def commonest_first(self) -> list[str]:
        return sorted(self._base.ids, key=lambda entry: -self._scores.get(entry, self._lowest))

    def replacement(self, entry: str, kept: Container[str]) -> list[str]:
        # Viterbi: best[n] is the score and the tokens of the best encoding of entry[:n].
        best: list[tuple[float, list[str]]] = [(0.0, [])]
        for end in range(1, len(entry) + 1):
            spellings = [
                (best[start][0] + self._scores[piece], [*best[start][1], piece])
                for start in range(end)
                if (piece := entry[start:end]) in kept and piece != entry and piece in self._scores
            ]
            score, tokens = best[-1]
            in_bytes = (score + self._lowest, [*tokens, *_in_bytes(entry[end - 1])])
            best.append(max(spellings, default=in_bytes))
        return best[-1][1]

    def with_only(self, ids: Mapping[str, int]) -> Component:
        vocab = [[entry, self._scores[entry]] for entry in self._in_model(ids)]
        unknown_id = None if self._unknown is None else ids[self._unknown]
        return self._saved | {"vocab": vocab, "unk_id": unknown_id}


def _in_bytes(letter: str) -> list[str]:
    return [BYTE_ENTRIES[byte] for byte in letter.encode()]


MODELS: dict[str, type[PrunableModel]] = {"BPE": Bpe, "Unigram": Unigram, "WordPiece": WordPiece}
