"""One face for any tokenizer file: its ids, and what each entry spells.

All of it is read from the file, so measuring cannot favour the strategy that made it.
"""

import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from toksweep.errors import InputError, excerpt
from toksweep.store.corpus import Line
from toksweep.units import Language, split_special_tokens

Ids = list[int]
_BYTE_ENTRY = re.compile(r"<0x([0-9A-Fa-f]{2})>")


class Encoder(ABC):
    entries: list[str]
    spellings: list[bytes]  # markers and escapes included
    rewrites: list[tuple[bytes, bytes]]  # from joined spellings to text; a line starts with LF
    fallback_ids: list[int]
    unknown_id: int | None
    special_tokens: Sequence[str] = ()  # those that it reads from text
    cpu_seconds = 0.0  # spent inside the library

    def encode(self, lines: Sequence[str]) -> list[Ids]:
        started = time.process_time()
        encoded = self._encode(list(lines))
        self.cpu_seconds += time.process_time() - started
        return encoded

    def encode_lines(self, lines: Sequence[Line], language: Language) -> list[Ids]:
        """Encode lines of a split with one of the sweep's own files."""
        encoded: list[Ids] = []
        for encoder, alike in groupby(lines, lambda line: self.for_line(line, language)):
            encoded += encoder.encode([line.text for line in alike])
        return encoded

    def for_line(self, line: Line, language: Language) -> "Encoder":
        """The encoder for a line, which must not go through the preprocess steps twice."""
        return self.without_steps(len(language.preprocess)) if line.preprocessed else self

    def without_steps(self, count: int) -> "Encoder":
        """This tokenizer without the first steps of its normalizer. Only our files have any."""
        return self

    def decode(self, encoded: list[Ids]) -> list[str]:
        started = time.process_time()
        lines = self._decode(encoded)
        self.cpu_seconds += time.process_time() - started
        return lines

    def text_of(self, token_id: int, *, first: bool = False) -> bytes:
        """What one entry spells, markers aside; `first` is for the start of a line."""
        text = b"\n" * first + self.spellings[token_id]
        for old, new in self.rewrites:
            text = text.replace(old, new)
        return text[first:]

    def hidden_text(self, line: str, ids: Ids) -> dict[int, bytes]:
        """What each unknown token of a line stands for, by position, as far as can be told."""
        return {}

    @abstractmethod
    def offsets(self, line: str) -> tuple[Ids, list[tuple[int, int]]]:
        """The library's own idea of where the tokens are, in characters."""

    @abstractmethod
    def _encode(self, lines: list[str]) -> list[Ids]: ...

    @abstractmethod
    def _decode(self, encoded: list[Ids]) -> list[str]: ...


def load_encoder(path: Path) -> Encoder:
    return parse_encoder(path.name, path.read_bytes())


def parse_encoder(name: str, content: bytes) -> Encoder:
    try:
        if name.endswith(".model"):
            return SentencePieceEncoder(content)
        return TokenizersEncoder(content.decode("utf-8-sig"))
    except Exception as error:  # neither library raises anything narrower
        raise InputError(
            f"{name} is not a tokenizer that loads ({excerpt(str(error), 120)}). "
            "Give a tokenizer.json or a SentencePiece .model file."
        ) from None


class TokenizersEncoder(Encoder):
    def __init__(self, saved: str) -> None:
        self._saved = saved
        self._without_steps: dict[int, Encoder] = {0: self}
        self._tokenizer = tokenizer = Tokenizer.from_str(saved)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        file = json.loads(saved)
        model = file["model"]
        if model.get("dropout"):
            tokenizer.model.dropout = None
        size = max(tokenizer.get_vocab().values()) + 1
        self.entries = [tokenizer.id_to_token(i) or "" for i in range(size)]
        self._added = {token["id"]: token["content"] for token in file.get("added_tokens", ())}
        self.special_tokens = [t["content"] for t in file.get("added_tokens", ()) if t["special"]]
        unknown = model.get("unk_token")
        self.unknown_id = tokenizer.token_to_id(unknown) if unknown else model.get("unk_id")
        self.spellings = [entry.encode() for entry in self.entries]
        self.rewrites, self.fallback_ids = [], []
        decoder = file.get("decoder") or {}
        for step in decoder.get("decoders", [decoder]):
            self._follow(step)

    def without_steps(self, count: int) -> Encoder:
        if count not in self._without_steps:
            file = json.loads(self._saved)
            del file["normalizer"]["normalizers"][:count]
            self._without_steps[count] = TokenizersEncoder(json.dumps(file))
        return self._without_steps[count]

    def _follow(self, step: dict[str, Any]) -> None:
        """Do to the spellings what a decoder step does, unless it only tidies spaces."""
        match step:
            case {"type": "Replace", "pattern": {"String": old}, "content": new}:
                self.rewrites.append((old.encode(), new.encode()))
            case {"type": "Strip", "content": marker, "start": 1}:
                self.rewrites.append((b"\n" + marker.encode(), b"\n"))
            case {"type": "Metaspace", "replacement": marker}:
                self.rewrites.append((marker.encode(), b" "))
            case {"type": "WordPiece", "prefix": prefix}:
                self.spellings = [s.removeprefix(prefix.encode()) for s in self.spellings]
            case {"type": "ByteFallback"}:
                for i, entry in enumerate(self.entries):
                    if byte := _BYTE_ENTRY.fullmatch(entry):
                        self.spellings[i] = bytes.fromhex(byte[1])
                        self.fallback_ids.append(i)
            case {"type": "ByteLevel"}:
                to_byte = _byte_level_table()
                for i, entry in enumerate(self.entries):
                    if i not in self._added and all(c in to_byte for c in entry):
                        self.spellings[i] = bytes(to_byte[c] for c in entry)

    def hidden_text(self, line: str, ids: Ids) -> dict[int, bytes]:
        seen = self._as_the_model_sees(line)
        hidden, position = {}, 0
        for n, token_id in enumerate(ids):
            entry = self.entries[token_id]
            end = position + len(entry)
            if token_id == self.unknown_id and not seen.startswith(entry, position):
                following = self.entries[ids[n + 1]] if n + 1 < len(ids) else None
                end = seen.find(following, position + 1) if following else len(seen)
                end = max(end, position + 1)
                hidden[n] = seen[position:end].encode()
            position = end
        return hidden

    def _as_the_model_sees(self, line: str) -> str:
        normalizer, pre_tokenizer = self._tokenizer.normalizer, self._tokenizer.pre_tokenizer
        parts = split_special_tokens(line, list(self._added.values()))
        for n in range(0, len(parts), 2):
            if normalizer:
                parts[n] = normalizer.normalize_str(parts[n])
            if pre_tokenizer:
                parts[n] = "".join(word for word, _ in pre_tokenizer.pre_tokenize_str(parts[n]))
        return "".join(parts)

    def offsets(self, line: str) -> tuple[Ids, list[tuple[int, int]]]:
        encoding = self._tokenizer.encode(line, add_special_tokens=False)
        return encoding.ids, encoding.offsets

    def _encode(self, lines: list[str]) -> list[Ids]:
        return [e.ids for e in self._tokenizer.encode_batch_fast(lines, add_special_tokens=False)]

    def _decode(self, encoded: list[Ids]) -> list[str]:
        return list(self._tokenizer.decode_batch(encoded, skip_special_tokens=False))


class SentencePieceEncoder(Encoder):
    def __init__(self, saved: bytes) -> None:
        import sentencepiece

        self._processor = processor = sentencepiece.SentencePieceProcessor(model_proto=saved)
        self.entries = [processor.id_to_piece(i) for i in range(len(processor))]
        self.fallback_ids = [i for i in range(len(processor)) if processor.is_byte(i)]
        self.spellings = [entry.encode() for entry in self.entries]
        for i in self.fallback_ids:
            self.spellings[i] = bytes.fromhex(self.entries[i][3:5])
        self.rewrites = [("▁".encode(), b" ")]
        self.unknown_id = processor.unk_id()

    def offsets(self, line: str) -> tuple[Ids, list[tuple[int, int]]]:
        mapping = self._processor.encode(line, return_type="offset_mapping")
        return list(mapping["ids"]), list(mapping["offsets"])

    def _encode(self, lines: list[str]) -> list[Ids]:
        return list(self._processor.encode(lines, num_threads=1))

    def _decode(self, encoded: list[Ids]) -> list[str]:
        return [self._processor.decode(ids) if ids else "" for ids in encoded]


def _byte_level_table() -> dict[str, int]:
    """GPT-2 writes printable bytes as themselves, and the others as U+0100 onwards."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = sorted(set(range(256)) - set(printable))
    return {chr(b): b for b in printable} | {chr(0x100 + n): b for n, b in enumerate(others)}
