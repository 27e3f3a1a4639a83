"""Turn a file into lines: decompress it, and decode it as its mark or the settings say."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, cast

from toksweep.config import limits
from toksweep.config.choices import COMPRESSION_SUFFIXES
from toksweep.errors import InputError

SET_ENCODING = "Name its encoding, such as: --set corpus.encoding=cp1252"
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's mark, with which it starts
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_HEAD_BYTES = 4096
_CHUNK_BYTES = 65_536

# No decoding yields a lone surrogate, so putting one for a bad byte shows which line holds it.
codecs.register_error("toksweep", lambda error: ("\udc80", cast(UnicodeDecodeError, error).end))


class NotTextError(InputError):
    """A file is binary, or is not in the encoding that it was read in."""


def uncompressed_name(path: Path) -> Path:
    """`data/x.fa.zst` gives `x.fa`."""
    return Path(path.stem if path.suffix.lower() in COMPRESSION_SUFFIXES else path.name)


def suffix_of(path: Path) -> str:
    return uncompressed_name(path).suffix.lower()


def decoded_lines(
    path: Path, encoding: str | None = None, advice: str = SET_ENCODING
) -> Iterator[str]:
    """Every line without its end, blank ones too, so that callers can count them."""
    return (line.removesuffix("\n") for line in lines_with_ends(path, encoding, advice))


def lines_with_ends(
    path: Path, encoding: str | None = None, advice: str = SET_ENCODING
) -> Iterator[str]:
    """The lines, each ending in a line feed. A byte order mark overrules `encoding`."""
    encoding = _marked_encoding(first_bytes(path)) or encoding or "utf-8"
    with io.TextIOWrapper(decompressed(path), encoding, errors="toksweep") as text:
        for number in count(1):
            try:
                line = text.readline(limits.LINE_CHARACTERS + 2)
            except UnicodeError as error:
                raise NotTextError(f"{path}: not valid {encoding} ({error}). {advice}") from None
            if not line:
                return
            if len(line) > limits.LINE_CHARACTERS + 1:
                raise InputError(
                    f"{path}, line {number}: over {limits.LINE_CHARACTERS:,} characters. "
                    "Break it into shorter lines."
                )
            if not is_unicode(line):
                raise NotTextError(
                    f"{path}, line {number}: not valid {encoding}, so it is binary data or text "
                    f"in another encoding. {advice}"
                )
            # Files that were joined hold byte order marks inside, and DOS ends one with Ctrl-Z.
            yield line.lstrip("\ufeff").removesuffix("\x1a")


def is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def first_bytes(path: Path) -> bytes:
    with decompressed(path) as file:
        return file.read(_HEAD_BYTES)


def has_stray_nul(head: bytes) -> bool:
    """Whether a file's first bytes hold a NUL that no byte order mark accounts for."""
    return b"\0" in head and _marked_encoding(head) in (None, "utf-8")


def _marked_encoding(head: bytes) -> str | None:
    return next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)


def decompressed(path: Path) -> io.BufferedReader:
    """Open a file, unpacked if need be.

    Its first bytes tell the compression, since a browser may unpack a download and keep its name.
    """
    with path.open("rb") as file:
        start = file.read(6)
    if start.startswith(b"\x1f\x8b"):
        return as_file(_gunzipped(path))
    if start == b"\xfd7zXZ\0":
        return as_file(_unpacked(path, lzma.LZMADecompressor))
    if start.startswith(b"BZh") and path.suffix.lower() == ".bz2":  # Text can start so too.
        return as_file(_unpacked(path, bz2.BZ2Decompressor))
    if re.match(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", start):  # a frame, or one to skip
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        return as_file(_unpacked(path, zstd.ZstdDecompressor))
    return path.open("rb")


def _gunzipped(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) as file:
            yield from iter(partial(file.read, _CHUNK_BYTES), b"")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise _damaged(path, error) from None


def _unpacked(path: Path, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Each stream in turn. `bz2.open` and `lzma.open` stop in silence at padding or damage."""
    with path.open("rb") as file:
        chunk = b""
        while chunk := chunk or file.read(_CHUNK_BYTES):
            if not (chunk := chunk.lstrip(b"\0")):
                continue
            stream = new_decompressor()
            while not stream.eof:
                if stream.needs_input and not (chunk := chunk or file.read(_CHUNK_BYTES)):
                    raise _damaged(path, "it ends too soon")
                try:
                    data, chunk = stream.decompress(chunk, _CHUNK_BYTES), b""
                except Exception as error:  # Each decompressor has its own class of error.
                    raise _damaged(path, error) from None
                yield data
            chunk = stream.unused_data


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path}: the compressed data is cut short or damaged ({cause}). Copy it again."
    )


def as_file(chunks: Iterator[bytes]) -> io.BufferedReader:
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
