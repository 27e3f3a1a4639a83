"""Turn a file into lines: decompress it, and decode it as its BOM or corpus.encoding says."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

from xopen import xopen

from toksweep.config import limits
from toksweep.config.choices import COMPRESSION_SUFFIXES
from toksweep.errors import InputError
from toksweep.reading.spans import Span

SET_ENCODING = "Name its encoding, such as: --set corpus.encoding=cp1252"
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's mark, with which it starts
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_HEAD_BYTES = 4096
_BLOCK_CHARACTERS = 65_536
_INNER_MARKS = re.compile("^\ufeff+", re.MULTILINE)

# A byte that cannot be decoded is replaced by this lone surrogate, which valid text never holds.
# Searching for it then gives the number of the bad line.
_BAD_BYTE = "\udc80"
codecs.register_error("toksweep", lambda error: (_BAD_BYTE, cast(UnicodeDecodeError, error).end))


class NotTextError(InputError):
    """A file is binary, or is not in the encoding that it was read in."""


class LongLineError(InputError):
    """A line is longer than a record may be."""


def uncompressed_name(path: Path) -> Path:
    """`data/x.fa.zst` gives `x.fa`."""
    return Path(path.stem if path.suffix.lower() in COMPRESSION_SUFFIXES else path.name)


def suffix_of(path: Path) -> str:
    suffix = path.suffix.lower()
    return uncompressed_name(path).suffix.lower() if suffix in COMPRESSION_SUFFIXES else suffix


def decoded_lines(
    path: Path, encoding: str | None = None, advice: str = SET_ENCODING, *, only: Span | None = None
) -> Iterator[str]:
    """Every line without its line break. Blank lines are included, so callers can number lines."""
    blocks = decoded_blocks(path, encoding, advice, only=only)
    return chain.from_iterable(block.removesuffix("\n").split("\n") for block in blocks)


def lines_with_ends(
    path: Path, encoding: str | None = None, advice: str = SET_ENCODING
) -> Iterator[str]:
    """Every line with its line feed."""
    return chain.from_iterable(map(io.StringIO, decoded_blocks(path, encoding, advice)))


def decoded_blocks(
    path: Path,
    encoding: str | None = None,
    advice: str = SET_ENCODING,
    *,
    long_lines: bool = False,
    only: Span | None = None,
) -> Iterator[str]:
    """Yield the file's text in blocks of whole lines. A byte order mark overrules `encoding`.

    A line over the length limit is an error, unless `long_lines` lets it continue in the next
    block. If `only` is given, just that slice is read. The file must then pass `has_plain_lines`.
    """
    longest, number = limits.LINE_CHARACTERS, only.first_line if only else 1
    encoding = _marked_encoding(first_bytes(path)) or encoding or "utf-8"
    with as_file(only.chunks()) if only else decompressed(path) as file:
        text = io.TextIOWrapper(file, encoding, errors="toksweep")
        while True:
            try:
                block = text.read(min(_BLOCK_CHARACTERS, longest)) + text.readline(longest + 1)
            except UnicodeError as error:
                raise NotTextError(f"{path}: not valid {encoding} ({error}). {advice}") from None
            if not block:
                return
            if (bad := block.find(_BAD_BYTE)) >= 0:
                number += block.count("\n", 0, bad)
                raise NotTextError(
                    f"{path}, line {number}: not valid {encoding}, so it is binary data or text "
                    f"in another encoding. {advice}"
                )
            before, _, last_line = block.removesuffix("\n").rpartition("\n")
            if len(last_line) > longest and not long_lines:
                if before:
                    yield before + "\n"
                number += block.count("\n", 0, -1)
                raise LongLineError(
                    f"{path}, line {number}: over {longest:,} characters. "
                    "Break it into shorter lines."
                )
            number += block.count("\n")
            # Concatenated files have byte order marks in the middle, and DOS files end in Ctrl-Z.
            block = _INNER_MARKS.sub("", block) if "\ufeff" in block else block
            yield block.removesuffix("\x1a")


def has_plain_lines(path: Path, encoding: str | None) -> bool:
    """Whether reading can start at any line: the file is uncompressed, and not UTF-16 or UTF-32."""
    head = first_bytes(path)
    with path.open("rb") as file:
        is_compressed = file.read(len(head)) != head
    return not is_compressed and "\n".encode(_marked_encoding(head) or encoding or "utf-8") == b"\n"


def is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def first_bytes(path: Path) -> bytes:
    with decompressed(path) as file:
        return file.read(_HEAD_BYTES)


def has_stray_nul(head: bytes) -> bool:
    """Whether a file's first bytes hold a NUL, although it is not marked as UTF-16 or UTF-32."""
    return b"\0" in head and _marked_encoding(head) in (None, "utf-8")


def _marked_encoding(head: bytes) -> str | None:
    return next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)


@contextmanager
def decompressed(path: Path) -> Iterator[BinaryIO]:
    """Open a file, and decompress it if it is compressed."""
    with _StoredFile(io.FileIO(path)) as stored, _opened(stored, path) as file:
        try:
            yield file
            if file is not stored and not file.read(1) and stored.may_have_more:
                raise EOFError("it goes on after the last readable part")
        except Exception as error:  # Each decompressor has its own class of error.
            if file is stored or isinstance(error, InputError | MemoryError):
                raise
            raise InputError(
                f"{path}: the compressed data is cut short or damaged ({error}). Copy it again."
            ) from None


def _opened(stored: io.BufferedReader, path: Path) -> BinaryIO:
    """Open the file through xopen, which detects compression from the first bytes.

    xopen needs help with plain text that starts like a bzip2 file, and with files from pzstd.
    """
    start = stored.peek(4)
    # Plain text can start with `BZh` too.
    if start.startswith(b"BZh") and path.suffix.lower() != ".bz2":
        return stored
    is_from_pzstd = start[1:4] == b"\x2a\x4d\x18"  # pzstd starts with a skippable frame.
    return xopen(stored, "rb", threads=0, format="zst" if is_from_pzstd else None)


class _StoredFile(io.BufferedReader):
    """A file that notes whether it was read to its end.

    Python's bz2 and lzma modules stop without an error at a damaged stream that follows a good one.
    """

    # Hiding the name makes xopen go by the content. A browser may unpack a `.gz` and keep its name.
    name = ""
    may_have_more = False

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self.may_have_more = bool(data)
        return data


def as_file(chunks: Iterator[bytes]) -> io.BufferedReader:
    """Wrap an iterator of bytes as a file, for a library that reads only from files."""
    return io.BufferedReader(_Chunks(chunks))


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._pending = filter(None, chunks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._pending.readinto(buffer):
            return size
        self._pending = io.BytesIO(next(self._chunks, b""))
        return self._pending.readinto(buffer)
