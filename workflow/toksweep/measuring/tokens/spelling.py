"""Work out the text that each vocabulary entry stands for, from the tokenizer's decoder."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from toksweep.units.components import (
    BYTE_ENTRY,
    BYTE_OF_LETTER,
    WHITESPACE,
    Component,
    literal,
    steps_of,
)

_AT_THE_END = re.compile(r"([^\x00-\x7f])\\z")
_BEFORE_WHITESPACE = re.compile(r"([^\x00-\x7f])\(\?!\\S\)")
_EDGE = "\udcff"
EDGE = b"\xff"  # It stands before and after a line. UTF-8 never has this byte.


@dataclass(frozen=True)
class Spelling:
    """How a tokenizer's ids turn back into text.

    `written` holds the bytes of each vocabulary entry, with markers such as `▁` still in them. To
    decode a line, join those bytes for its tokens, and mark both ends of the line with the byte
    EDGE. Then apply each `(old, new)` pair in `rewrites`, which may turn `▁` into a space.
    """

    written: Sequence[bytes]  # For each entry, with its markers and escapes.
    rewrites: Sequence[tuple[bytes, bytes]]
    fallback_ids: Sequence[int]
    # Special tokens as the decoder rewrites them, with markers beside them.
    spaced: Mapping[int, bytes]

    def texts_of(self, ids: Iterable[int], *, first: bool, last: bool) -> list[bytes]:
        """The text that each token id decodes to.

        A token may decode differently at the edge of a line. Set `first` to decode each id as the
        first token of a line, and `last` to decode it as the last.
        """
        before, after = EDGE if first else b"", EDGE if last else b""
        texts = [before + self.written[token_id] + after for token_id in ids]
        everything = b"".join(texts)
        for old, new in self.rewrites:
            if old in everything:
                texts = [text.replace(old, new) for text in texts]
                everything = b"".join(texts)
        return [text[first : len(text) - last] for text in texts] if first or last else texts

    @cached_property
    def texts(self) -> list[bytes]:
        """The text of every entry, when it stands in the middle of a line."""
        return self.texts_of(range(len(self.written)), first=False, last=False)

    @cached_property
    def without_spaces(self) -> list[bytes]:
        return [text.replace(b" ", b"") for text in self.texts]


def bare(entry: str, model: Component) -> str:
    """An entry without its subword prefix or end-of-word suffix, such as `##` or `</w>`."""
    prefix, suffix = model.get("continuing_subword_prefix"), model.get("end_of_word_suffix")
    return entry.removeprefix(prefix or "").removesuffix(suffix or "")


def spelling_of(entries: Sequence[str], file: Component, added: Mapping[int, str]) -> Spelling:
    """Build the Spelling of a tokenizer.json from its decoder's steps.

    Steps that only tidy up spaces are ignored.
    """
    if file["model"].get("continuing_subword_prefix") or file["model"].get("end_of_word_suffix"):
        entries = [bare(entry, file["model"]) for entry in entries]
    # If there is no decoder, read the pre-tokenizer. Metaspace and ByteLevel have the same settings
    # in both roles.
    decoder = file.get("decoder") or file.get("pre_tokenizer")
    written = [entry.encode() for entry in entries]
    rewrites: list[tuple[str, str]] = []
    fallback_ids, spaced = [], {}
    whole_token = {rf"\A{literal(token)}\z": token_id for token_id, token in added.items()}
    for step in steps_of(decoder):
        match step:
            case {"type": "Replace", "pattern": {"String": old}, "content": new}:
                rewrites.append((old, new))
            case {"type": "Replace", "pattern": {"Regex": pattern}, "content": new}:
                if pattern in whole_token:
                    spaced[whole_token[pattern]] = new.encode()
                elif not new and (marker := _AT_THE_END.fullmatch(pattern)):
                    rewrites.append((marker[1] + _EDGE, _EDGE))
                elif not new and (marker := _BEFORE_WHITESPACE.fullmatch(pattern)):
                    rewrites += [(marker[1] + after, after) for after in WHITESPACE + _EDGE]
            case {"type": "Strip", "content": first_marker, "start": 1}:
                rewrites.append((_EDGE + first_marker, _EDGE))
            case {"type": "Metaspace", "replacement": space}:
                rewrites.append((space, " "))
            case {"type": "ByteFallback"}:
                for token_id, entry in enumerate(entries):
                    if byte := BYTE_ENTRY.fullmatch(entry):
                        written[token_id] = bytes.fromhex(byte[1])
                        fallback_ids.append(token_id)
            case {"type": "ByteLevel"}:
                letters = set(BYTE_OF_LETTER)
                for token_id, entry in enumerate(entries):
                    if token_id not in added and letters.issuperset(entry):
                        written[token_id] = bytes(map(BYTE_OF_LETTER.__getitem__, entry))
    as_bytes = [(_as_bytes(old), _as_bytes(new)) for old, new in rewrites]
    return Spelling(written, as_bytes, fallback_ids, spaced)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
