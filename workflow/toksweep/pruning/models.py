"""The kinds of model that can be pruned: what each must keep, and how it spells text without it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Container, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse, pairwise

from toksweep.training.extension.base import Base
from toksweep.units.components import BYTE_ENTRIES, Component


class PrunableModel(ABC):
    def __init__(self, base: Base) -> None:
        self._base = base
        self._saved: Component = base.file["model"]
        # Each entry's id or score. Added tokens are here only if the file has them in its model.
        self.vocab: dict[str, float] = dict(self._saved["vocab"])

    def required(self) -> set[str]:
        """The entries without which some text that the base can encode would be lost."""
        entries = self.vocab.keys()
        letters = {entry for entry in entries if len(self._base.model.bare(entry)) == 1}
        if self._base.has_byte_fallback:
            letters = {letter for letter in letters if not self._bytes_can_replace(letter)}
            letters |= entries & BYTE_ENTRIES
        return letters | (entries & {self._saved.get("unk_token")})

    def commonest_first(self) -> list[str]:
        """All entries, in the order of their use in the text that the base was trained on."""
        return list(self._base.ids)  # Trainers number the entries as they learn them.

    def built_from(self, entry: str) -> Sequence[str]:
        """The entries that must stay for this one to be reached."""
        return ()

    @abstractmethod
    def replacement(self, entry: str, kept: Container[str]) -> list[str]:
        """The tokens for an entry's text once that entry is gone."""

    @abstractmethod
    def with_only(self, ids: Mapping[str, int]) -> Component:
        """The saved model with just these entries, which are given in the order of their ids."""

    def _in_model(self, ids: Mapping[str, int]) -> dict[str, int]:
        return {entry: n for entry, n in ids.items() if entry in self.vocab}

    def _bytes_can_replace(self, letter: str) -> bool:
        # An ASCII letter stays, because a model has never seen the byte that would replace it.
        in_bytes, decoder = _in_bytes(letter), self._base.tokenizer.decoder
        if letter.isascii() or not decoder or not all(b in self.vocab for b in in_bytes):
            return False
        # A decoder may read `▁` as a space, and the bytes of `▁` as that character.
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
        """The two tokens that BPE joins last to make an entry, or more if it never gets there.

        Several merges may spell one entry, as in a file converted from SentencePiece or tiktoken.
        Only running BPE on the entry's text tells which of them is used.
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
        """An entry also stays if it holds a character that has no entry of its own."""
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
        """BERT has many entries that no text gives, such as `##中` and `[unused1]`."""
        text = self._base.model.bare(entry)
        return len(entry) == 1 or self._always_alone.isdisjoint(text)

    @cached_property
    def _always_alone(self) -> set[str]:
        """BERT makes a word of its own of each punctuation mark and each Chinese character."""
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
        """An entry also stays if it holds a character that has no entry of its own."""
        required = super().required() | (self._scores.keys() & {self._unknown})
        if not self._base.has_byte_fallback:
            required |= set(filterfalse(required.issuperset, self._scores))
        # The library scores an unknown character by the lowest score in the vocabulary. If that
        # rose, text around such a character could get other tokens.
        if self._lowest not in map(self._scores.get, required):
            required.add(min(self._scores, key=self._scores.__getitem__))
        return required

    def commonest_first(self) -> list[str]:
        return sorted(self._base.ids, key=lambda entry: -self._scores.get(entry, self._lowest))

    def replacement(self, entry: str, kept: Container[str]) -> list[str]:
        # For each start of the entry: the score of its best spelling, and that spelling.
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


def saved_merges(pairs: Sequence[Sequence[str]]) -> Sequence[object]:
    """Versions before 0.20 read merges only as strings, in which no entry may hold a space."""
    lines = [f"{left} {right}" for left, right in pairs]
    return lines if all(line.count(" ") == 1 for line in lines) else pairs


def _in_bytes(letter: str) -> list[str]:
    return [BYTE_ENTRIES[byte] for byte in letter.encode()]


MODELS: dict[str, type[PrunableModel]] = {"BPE": Bpe, "Unigram": Unigram, "WordPiece": WordPiece}
