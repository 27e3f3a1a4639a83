"""One interface to tokenizer.json and SentencePiece files: encode, decode and read entries.

An encoder reads only the saved file, so every tokenizer is measured alike, however it was trained.
"""

import json
import time
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, groupby
from operator import attrgetter
from pathlib import Path

from tokenizers import Tokenizer, models

from toksweep.config import limits
from toksweep.errors import InputError, excerpt
from toksweep.measuring.tokens.spelling import Spelling, bare, spelling_of
from toksweep.store.corpus import Line
from toksweep.training.strategies.whitespace import WORD
from toksweep.units import UnitSyntax, split_special_tokens
from toksweep.units.components import Component, in_byte_letters, in_python, steps_of
from toksweep.units.one_offs import with_long_words_masked
from toksweep.units.word_patterns import NAMED, as_one_pattern, word_finder

Ids = list[int]


@dataclass
class Clock:
    """Adds up the CPU time that is spent inside a tokenizer's library."""

    seconds: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        started = time.process_time()
        yield
        self.seconds += time.process_time() - started


class Encoder(ABC):
    """A loaded tokenizer, with the operations that measuring needs."""

    # By id, as the library prints and decodes them. It gives an added token with the `normalized`
    # flag in its normalized form, such as `▁<tool>` for `<tool>`. See `saved_entries`.
    entries: list[str]
    spelling: Spelling
    unknown_id: int | None
    special_tokens: Sequence[str] = ()  # The special tokens that it finds in a text.
    control_tokens: Sequence[str] = ()  # Special tokens that can only be added by their ids.
    adds_prefix_space = False  # Whether it puts a space before the text, which decoding keeps.
    clock: Clock

    @abstractmethod
    def encode(self, lines: Sequence[str]) -> list[Ids]: ...

    @abstractmethod
    def decode(self, encoded: list[Ids]) -> list[str]: ...

    @abstractmethod
    def offsets(self, line: str) -> tuple[Ids, list[tuple[int, int]]]:
        """The ids of a line, and each token's character offsets as the library reports them."""

    @cached_property
    def saved_entries(self) -> list[str]:
        """The entries as the tokenizer's file writes them, with no added token normalized."""
        return self.entries

    def restores(self, text: str, decoded: str) -> bool:
        """Whether `decoded` equals `text`, apart from a prefix space that the tokenizer adds."""
        return decoded == text or (self.adds_prefix_space and decoded == " " + text)

    def encode_lines(self, lines: Sequence[Line], syntax: UnitSyntax) -> list[Ids]:
        """Encode the lines of a split, without preprocessing any line a second time."""
        encoded: list[Ids] = []
        for _, run in groupby(lines, attrgetter("preprocessed")):
            alike = list(run)
            encoded += self.for_line(alike[0], syntax).encode([line.text for line in alike])
        self._token_counts.update(
            (line.text, len(ids))
            for line, ids in zip(lines, encoded, strict=True)
            if not line.preprocessed
        )
        return encoded

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """The number of tokens in each text. Lines that `encode_lines` has seen cost nothing."""
        new = [text for text in texts if text not in self._token_counts]
        self._token_counts.update(zip(new, map(len, self.encode(new)), strict=True))
        return [self._token_counts[text] for text in texts]

    @cached_property
    def _token_counts(self) -> dict[str, int]:
        return {}

    def for_line(self, line: Line, syntax: UnitSyntax) -> "Encoder":
        """The encoder to use for `line`, which skips preprocessing if the line is preprocessed."""
        return self.without_steps(syntax.preprocess) if line.preprocessed else self

    def without_steps(self, steps: Sequence[Component]) -> "Encoder":
        """A copy of this encoder whose normalizer skips the given preprocessing steps.

        If the normalizer does not start with those steps, the encoder itself is returned.
        """
        return self

    def text_of(self, token_id: int, *, first: bool = False) -> bytes:
        """The bytes that one token stands for. `first` means at the start of a line."""
        return self.spelling.texts_of([token_id], first=first, last=False)[0]

    def hidden_text(self, line: str, ids: Ids) -> dict[int, bytes]:
        """The text that each unknown token replaced, by the token's index in `ids`.

        The result is a best guess, and is empty for a library that gives no way to tell.
        """
        return {}


def load_encoder(path: Path) -> Encoder:
    return parse_encoder(path.name, path.read_bytes())


def parse_encoder(name: str, content: bytes) -> Encoder:
    try:
        if name.endswith(".model"):
            return SentencePieceEncoder(content)
        return TokenizersEncoder(content.decode("utf-8-sig"))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in Rust is no Exception, and cannot be imported.
        raise InputError(
            f"the file is not a tokenizer that loads ({excerpt(str(error), 120)}). "
            "Give a tokenizer.json or a SentencePiece .model file."
        ) from None


class TokenizersEncoder(Encoder):
    def __init__(self, saved: str, clock: Clock | None = None) -> None:
        self.tokenizer = tokenizer = Tokenizer.from_str(saved)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.clock = clock or Clock()
        self.file = file = json.loads(saved)
        model, added = file["model"], file.get("added_tokens", ())
        if model.get("dropout"):
            tokenizer.model.dropout = None
        # Read the ids from the file, which is several times faster than `get_vocab`.
        vocab = model["vocab"]
        saved_ids = vocab.values() if isinstance(vocab, dict) else range(len(vocab))
        last = max([-1, *saved_ids, *tokenizer.get_added_tokens_decoder()])
        if not 0 <= last < 2 * limits.VOCAB_SIZE:
            raise ValueError(f"it has the id {last:,}" if last > 0 else "it has no entries")
        self.entries = [entry or "" for entry in map(tokenizer.id_to_token, range(last + 1))]
        # The library numbers the added tokens itself, whatever ids the file gives them.
        self.renumbered: dict[str, int] = {}  # Each such token, and its id in the file.
        for token in added:
            if (loaded := tokenizer.token_to_id(token["content"])) not in (None, token["id"]):
                self.renumbered[token["content"]], token["id"] = token["id"], loaded
        self._added = {token["id"]: token["content"] for token in added}
        self.special_tokens = [token["content"] for token in added if token["special"]]
        unknown = model.get("unk_token")
        self.unknown_id = tokenizer.token_to_id(unknown) if unknown else model.get("unk_id")
        self.spelling = spelling_of(self.entries, file, self._added)
        self.adds_prefix_space = any(
            step.get("type") == "ByteLevel" and step.get("add_prefix_space")
            for step in steps_of(file.get("pre_tokenizer"))
        )
        self._without_steps: dict[int, TokenizersEncoder] = {}

    @cached_property
    def saved_entries(self) -> list[str]:
        return [self._added.get(n, entry) for n, entry in enumerate(self.entries)]

    def encode(self, lines: Sequence[str]) -> list[Ids]:
        with self.clock.running():
            try:
                encodings = self.tokenizer.encode_batch_fast(list(lines), add_special_tokens=False)
            except Exception as error:  # tokenizers raises nothing narrower.
                if len(lines) > 1:  # Go through them one by one, to name the line.
                    return [self.encode([line])[0] for line in lines]
                # Mask long words, which may be secrets, since the message goes into the
                # leaderboard.
                shown = excerpt(with_long_words_masked(lines[0]))
                raise InputError(
                    f"the tokenizer cannot encode {shown} ({error}). "
                    "Give it an unknown token, or leave such lines out."
                ) from None
            return [encoding.ids for encoding in encodings]

    def decode(self, encoded: list[Ids]) -> list[str]:
        with self.clock.running():
            return list(self.tokenizer.decode_batch(encoded, skip_special_tokens=False))

    def offsets(self, line: str) -> tuple[Ids, list[tuple[int, int]]]:
        encoding = self.tokenizer.encode(line, add_special_tokens=False)
        return encoding.ids, encoding.offsets

    def without_steps(self, steps: Sequence[Component]) -> "TokenizersEncoder":
        normalizers, count = (self.file.get("normalizer") or {}).get("normalizers", []), len(steps)
        if not steps or normalizers[:count] != list(steps):
            return self
        if count not in self._without_steps:
            kept = {"type": "Sequence", "normalizers": normalizers[count:]}
            saved = json.dumps(self.file | {"normalizer": kept})
            self._without_steps[count] = TokenizersEncoder(saved, self.clock)
        return self._without_steps[count]

    def words(self, line: str) -> Sequence[str | int]:
        """Normalize and pre-tokenize a line into words. An added token is given as its id."""
        return self._around(self._added_early, line, self._words_of_stretch)

    def _words_of_stretch(self, raw: str) -> Sequence[str | int]:
        return self._around(self._added_late, self._normalize(raw), self._split)

    @staticmethod
    def _around(
        added: Mapping[str, int], text: str, words_of: Callable[[str], Sequence[str | int]]
    ) -> Sequence[str | int]:
        parts = split_special_tokens(text, added)
        if len(parts) == 1:
            return words_of(text)
        words = [*words_of(parts[0])]
        for token, stretch in zip(parts[1::2], parts[2::2], strict=True):
            words += [added[token], *words_of(stretch)]
        return words

    @cached_property
    def _added_early(self) -> dict[str, int]:
        """The ids of the added tokens that the library matches before it normalizes the text."""
        added = self.file.get("added_tokens", ())
        return {token["content"]: token["id"] for token in added if not token["normalized"]}

    @cached_property
    def _added_late(self) -> dict[str, int]:
        """Map the text of each added token that is matched after normalization to its id.

        The keys are normalized too, so that they can be found in normalized text.
        """
        late = (token for token in self.file.get("added_tokens", ()) if token["normalized"])
        return {written: t["id"] for t in late if (written := self._normalize(t["content"]))}

    @cached_property
    def _normalize(self) -> Callable[[str], str]:
        return self.tokenizer.normalizer.normalize_str if self.tokenizer.normalizer else str

    @property
    def has_named_word_pattern(self) -> bool:
        """Whether this is a byte-level tokenizer with one of the patterns of `word_patterns.py`."""
        return self._word_pattern in NAMED.values()

    @cached_property
    def _word_pattern(self) -> str:
        return as_one_pattern(steps_of(self.file.get("pre_tokenizer"))) or ""

    @cached_property
    def _split(self) -> Callable[[str], list[str]]:
        match self.file.get("pre_tokenizer"):
            case None:
                return lambda text: [text]
            case {"pattern": {"Regex": pattern}, "behavior": "Isolated"} if pattern == WORD:
                # The library would also work out every offset, which takes ten times as long.
                around_words = in_python(f"({WORD})").split
                return lambda text: list(filter(None, around_words(text)))
        if self.has_named_word_pattern:
            find_words, spelled = word_finder(self._word_pattern), cache(in_byte_letters)
            return lambda text: list(map(spelled, find_words(text)))
        split = self.tokenizer.pre_tokenizer.pre_tokenize_str
        return lambda text: [word for word, _ in split(text)]

    def hidden_text(self, line: str, ids: Ids) -> dict[int, bytes]:
        words = [self.entries[w] if isinstance(w, int) else w for w in self.words(line)]
        seen, word_ends = "".join(words), [*accumulate(map(len, words))]
        model = self.file["model"]
        # These models give one unknown token for a whole word. Old files do not name their type.
        hides_words = isinstance(self.tokenizer.model, models.WordPiece | models.WordLevel)
        fallback_ids = set(self.spelling.fallback_ids)
        hidden, position = {}, 0
        for n, token_id in enumerate(ids):
            entry = bare(self.entries[token_id], model)
            end = position + len(entry)
            if token_id in fallback_ids:
                # A character is counted at its first byte, and not at those that continue it.
                end = position + (self.spelling.written[token_id][0] not in range(0x80, 0xC0))
            elif token_id == self.unknown_id and not seen.startswith(entry, position):
                if hides_words and position < len(seen):
                    end = word_ends[bisect_right(word_ends, position)]
                else:
                    following = bare(self.entries[ids[n + 1]], model) if n + 1 < len(ids) else None
                    end = seen.find(following, position + 1) if following else len(seen)
                end = max(end, position + 1)
                hidden[n] = seen[position:end].encode()
            position = end
        return hidden


class SentencePieceEncoder(Encoder):
    def __init__(self, saved: bytes) -> None:
        import sentencepiece

        self._processor = processor = sentencepiece.SentencePieceProcessor(model_proto=saved)
        self.clock = Clock()
        self.entries = [processor.id_to_piece(i) for i in range(len(processor))]
        self.unknown_id = processor.unk_id()
        self.control_tokens = [e for i, e in enumerate(self.entries) if processor.is_control(i)]
        fallback_ids = [i for i in range(len(processor)) if processor.is_byte(i)]
        written = [entry.encode() for entry in self.entries]
        for token_id in fallback_ids:
            written[token_id] = bytes.fromhex(self.entries[token_id][3:5])
        self.spelling = Spelling(written, [("▁".encode(), b" ")], fallback_ids, spaced={})

    def encode(self, lines: Sequence[str]) -> list[Ids]:
        with self.clock.running():
            return list(self._processor.encode(list(lines), num_threads=1))

    def decode(self, encoded: list[Ids]) -> list[str]:
        with self.clock.running():
            return [self._processor.decode(ids) if ids else "" for ids in encoded]

    def offsets(self, line: str) -> tuple[Ids, list[tuple[int, int]]]:
        mapping = self._processor.encode(line, return_type="offset_mapping")
        return list(mapping["ids"]), list(mapping["offsets"])
