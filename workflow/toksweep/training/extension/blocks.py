"""Prepare the training text for learning new tokens on top of a pretrained tokenizer.

1. The pre-tokenizer cuts the text into *words*.
2. `focus.py` picks the parts of those words to learn from, which are called *passages*.
3. The pretrained tokenizer encodes each passage, and its tokens are grouped into *blocks*.

A block is the smallest group of consecutive tokens that cuts no unit (in prose, no character).
GPT-2 encodes `क` as two tokens, so those two form one block. It encodes ` the` as one token, which
is a block by itself.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, chain, compress, islice, pairwise

from tokenizers import Tokenizer

from toksweep.training.extension.base import Base, loaded_pre_tokenizer
from toksweep.training.extension.focus import Focus, unit_ends
from toksweep.training.extension.models import Entry
from toksweep.units.components import Component

Block = tuple[str, ...]

_SINGLE_SPACE = re.compile(r" (?<=\S )(?=\S)")  # A search is quickest if the space comes first.
_ITEM = re.compile(" *[^ ]+| +")  # text between spaces, with the spaces before it
_PASSAGES_IN_A_BATCH = 1000
# Each prefix of a block needs an entry, so the work grows with the square of its length.
_LONGEST_BLOCK = 128  # in tokens. A longer one is cut into several.


@dataclass(frozen=True)
class TextInBlocks:
    """The training text as a pretrained tokenizer encodes it, with the tokens put in groups.

    Each group, or *block*, is as short as it can be without cutting a unit. If `A:50` is encoded as
    `A`, `:`, `50`, those three tokens are one block.
    """

    base: Base
    lines: Sequence[str]
    focus: Focus
    pre_tokenizer: Component | None  # the extension's, which may be wider than the base's

    @cached_property
    def passages(self) -> Counter[str]:
        """The strings to learn from (pre-tokenized words, or parts of them), with their counts."""
        base, is_list = self.base, bool(self.focus.words)
        # A base with byte fallback may lack an ASCII character, such as the line break. An entry
        # for it would save nothing and would change the ids of English, so a passage ends there.
        lacking = (c for c in map(chr, range(128)) if base.spelled(c) not in base.ids)
        barriers = re.escape("".join(lacking)) if base.has_byte_fallback and not is_list else ""
        between_barriers = re.compile(f"[^{barriers}]+" if barriers else "(?s).+").findall
        passages: Counter[str] = Counter()
        for word, count in self._words.items():
            for part in between_barriers(base.text_of(word)):
                for passage in self.focus.passages.findall(part):
                    passages[passage] += count
        # In later text, a listed word may follow a space or not, so both forms are learned.
        for passage, count in list(passages.items()) if is_list else ():
            if (word := passage.strip()) in self.focus.words and not base.model.continuing_prefix:
                passages[word] = passages[f" {word}"] = count
        return passages

    @cached_property
    def passages_in_blocks(self) -> list[tuple[list[Block], int]]:
        """Each distinct string to learn from, as its tokens grouped by unit, with its count."""
        passages, units = self.passages, self.focus.units
        # A run of spaced units seldom repeats, but its units do. If no token of the base can cross
        # a space, it is much quicker to tokenize each distinct unit once.
        spaced = passages if units and units.spaced else ()
        items = dict.fromkeys(chain.from_iterable(map(_ITEM.findall, spaced)))
        if not items or not self.base.stops_at_spaces("".join(items)):
            return list(zip(self._blocks_of(passages), passages.values(), strict=True))
        blocks_of = dict(zip(items, self._blocks_of(items), strict=True)).__getitem__
        return [
            (list(chain.from_iterable(map(blocks_of, _ITEM.findall(text)))), count)
            for text, count in passages.items()
        ]

    @cached_property
    def blocks(self) -> Counter[Block]:
        """How often each block (a shortest group of tokens that cuts no unit) occurs."""
        counts: Counter[Block] = Counter()
        for blocks, count in self.passages_in_blocks:
            if count == 1:  # Most long passages occur once, and `update` is several times quicker.
                counts.update(blocks)
            else:
                for block in blocks:
                    counts[block] += count
        # An unknown character outside the passages needs an entry too, though it joins no other.
        return counts | Counter[Block](
            {(letter,): n for letter, n in self._unknown_letters.items()}
        )

    @cached_property
    def lacking_letters(self) -> list[str]:
        """The single-character tokens that the text needs and the pretrained vocabulary lacks."""
        base, passages = self.base, self.passages
        opening = base.spelled("".join({passage[0] for passage in passages}))
        inner = base.spelled("".join(set().union(*(passage[1:] for passage in passages))))
        letters = {*opening, *(base.model.continuing_prefix + letter for letter in inner)}
        return sorted((letters | self._unknown_letters.keys()) - base.ids.keys())

    @cached_property
    def _unknown_letters(self) -> Counter[str]:
        """Count the characters that the pretrained tokenizer drops or encodes as unknown.

        Each key is written as a vocabulary entry, such as `##é` inside a word for WordPiece.
        """
        base, counts = self.base, Counter[str]()
        if base.has_byte_fallback:
            return counts
        prefix, characters = base.model.continuing_prefix, set("".join(self._words))
        lacking = {c for c in characters if c not in base.ids or prefix + c not in base.ids}
        for word, count in self._words.items() if lacking else ():
            if not lacking.isdisjoint(word) and base.loses_part_of(word):
                letters = (word[0], *(prefix + character for character in word[1:]))
                for letter in letters:
                    if letter not in base.ids:
                        counts[letter] += count
        return counts

    @cached_property
    def _words(self) -> Counter[str]:
        splitter, words = loaded_pre_tokenizer(self.pre_tokenizer), Counter[str]()
        for chunk, count in self._chunks().items():
            text = self.base.normalized(chunk)
            for word, _ in splitter.pre_tokenize_str(text) if splitter else [(text, None)]:
                words[word] += count
        return words

    def _chunks(self) -> Counter[str]:
        """Split the lines at added tokens such as `<s>`, and count the resulting strings.

        Prose is also split at single spaces, so that each distinct word is pre-tokenized only once.
        """
        base = self.base
        texts: Iterable[str] = self.lines
        if base.added_tokens:
            longest_first = sorted(base.added_tokens, key=len, reverse=True)
            between_tokens = re.compile("|".join(map(re.escape, longest_first))).split
            texts = chain.from_iterable(map(between_tokens, texts))
        if self.focus.is_notation:
            return Counter(filter(None, texts))
        openings: Counter[str] = Counter()
        others: Counter[str] = Counter()
        for opening, *rest in map(_SINGLE_SPACE.split, filter(None, texts)):
            openings[opening] += 1
            others.update(rest)
        # Put the space back, unless the base writes one before every text by itself.
        writes_space = "".join(base.words("a b")) == "".join(base.words("a") + base.words("b"))
        space = "" if writes_space else " "
        return openings + Counter({space + chunk: n for chunk, n in others.items()})

    def _blocks_of(self, texts: Collection[str]) -> Iterator[list[Block]]:
        model = self.base.model
        shared: dict[Block, Block] = {}  # Equal blocks share one tuple, which saves memory.
        for text, (word, tokens) in zip(texts, self._tokenized(texts), strict=True):
            bare = map(model.bare, tokens) if model.continuing_prefix else tokens
            ends = list(accumulate(map(len, bare)))
            if ends[-1:] != [len(word)]:  # WordPiece gives one unknown token for a long word.
                ends = []
            # A block stops after each token that ends where a unit ends.
            stops = compress(range(1, len(ends) + 1), map(self._unit_ends(text).__contains__, ends))
            blocks = [tokens[start:stop] for start, stop in pairwise([0, *stops])]
            if max(map(len, blocks), default=0) > _LONGEST_BLOCK:
                blocks = list(chain.from_iterable(map(_in_parts, blocks)))
            yield list(map(shared.setdefault, blocks, blocks))

    def _tokenized(self, texts: Iterable[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield each text as the vocabulary writes it (`Ġcat` for ` cat`), with its tokens.

        Characters that the vocabulary lacks are added to it first, so that none is lost.
        """
        base, letters = self.base, [*map(Entry, self.lacking_letters)]
        needs_a_copy = letters or base.file["model"].get("dropout")
        tokenizer = Tokenizer(base.model_with(letters) if needs_a_copy else base.tokenizer.model)
        piece_of = cache(tokenizer.id_to_token)
        words = map(base.spelled, texts)
        while batch := list(islice(words, _PASSAGES_IN_A_BATCH)):  # A batch uses every core.
            for word, encoding in zip(batch, tokenizer.encode_batch_fast(batch), strict=True):
                yield word, tuple(map(piece_of, encoding.ids))

    def _unit_ends(self, text: str) -> set[int] | range:
        """The offsets at which units end, in characters (in bytes for a byte-level tokenizer)."""
        in_bytes = self.base.is_byte_level and not text.isascii()
        places = [0, *accumulate(map(len, map(str.encode, text)))] if in_bytes else None
        if not self.focus.units:
            return set(places) if places else range(len(text) + 1)
        ends = {*unit_ends(text, self.focus.units), len(text)}
        return {places[end] for end in ends} if places else ends


def _in_parts(block: Block) -> Iterator[Block]:
    return (block[n : n + _LONGEST_BLOCK] for n in range(0, len(block), _LONGEST_BLOCK))
