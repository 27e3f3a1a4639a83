"""Turn a file into lines. xopen decompresses it, and charset_normalizer names its encoding."""

import codecs
import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO, cast

from toksweep.config import limits
from toksweep.errors import InputError

SET_ENCODING = "Name its encoding, such as: --set corpus.encoding=cp1252"
# Parquet compresses its own pages, and pandas' manual still names such a file df.parquet.gzip.
COMPRESSION_SUFFIXES = (".gz", ".gzip", ".bgz", ".bz2", ".xz", ".zst", ".zstd", ".snappy", ".lz4")

# Legacy encodings are left out: any bytes are valid in most of them, so a guess cannot be checked.
_UNICODE = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_HEAD_BYTES = 4096

# No decoding yields a lone surrogate, so putting one for a bad byte shows which line holds it.
codecs.register_error("toksweep", lambda error: ("\udc80", cast(UnicodeDecodeError, error).end))


def uncompressed_name(path: Path) -> Path:
    """`data/x.fa.zst` gives `x.fa`."""
    return Path(path.stem if path.suffix.lower() in COMPRESSION_SUFFIXES else path.name)


def name_of(path: Path) -> str:
    """`data/x.fa.zst` gives `x`."""
    return uncompressed_name(path).stem


@contextmanager
def decompressed(path: Path) -> Iterator[BinaryIO]:
    from xopen import xopen

    # Browsers unpack a download and keep its name. Given no name, xopen goes by the content.
    with path.open("rb") as named, os.fdopen(named.fileno(), "rb", closefd=False) as nameless:
        if path.suffix.lower() != ".bz2" and nameless.peek(3).startswith(b"BZh"):
            yield nameless  # Text can start with bzip2's signature, which is three plain letters.
            return
        try:
            with xopen(nameless, "rb", threads=0) as file:
                yield file
        except Exception as error:
            # Each decompressor has its own error class. The operating system's carry a number.
            if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
                raise
            raise InputError(
                f"{path}: the compressed data is cut short or damaged ({error}). Copy it again."
            ) from None


def decoded_lines(
    path: Path, encoding: str | None = None, advice: str = SET_ENCODING
) -> Iterator[str]:
    """Every line without its end, blank ones too, so that callers can count them."""
    return (line.rstrip("\r\n") for line in lines_with_ends(path, encoding, advice))


def lines_with_ends(
    path: Path, encoding: str | None = None, advice: str = SET_ENCODING
) -> Iterator[str]:
    """A byte order mark states the encoding, so it counts for more than `encoding` does."""
    with decompressed(path) as file:
        encoding = _encoding(_head(file), encoding)
    with decompressed(path) as file:
        text = io.TextIOWrapper(file, encoding, errors="toksweep", newline="")
        for number in count(1):
            try:
                line = text.readline(limits.LINE_CHARACTERS + 2)
            except UnicodeError as error:
                raise InputError(f"{path}: not valid {encoding} ({error}). {advice}") from None
            if not line:
                return
            if len(line) > limits.LINE_CHARACTERS + 1:
                raise InputError(
                    f"{path}, line {number}: over {limits.LINE_CHARACTERS:,} characters. "
                    "Break it into shorter lines."
                )
            if not is_unicode(line):
                raise InputError(
                    f"{path}, line {number}: not valid {encoding}, so it is binary data or text "
                    f"in another encoding. {advice}"
                )
            # Files that were joined hold byte order marks inside, and DOS ends one with Ctrl-Z.
            yield line.lstrip("\ufeff").removesuffix("\x1a")


def is_binary(path: Path) -> bool:
    with decompressed(path) as file:
        head = file.read(_HEAD_BYTES)
    return b"\0" in head and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def _head(file: BinaryIO) -> bytes:
    """The start of a file, cut where no character of UTF-8, UTF-16 or UTF-32 goes on."""
    head = file.read(_HEAD_BYTES)
    if len(head) < _HEAD_BYTES:
        return head
    for end in range(_HEAD_BYTES - 4, 0, -4):
        continues_utf8 = 0x80 <= head[end] <= 0xBF
        continues_utf16 = any(0xDC <= byte <= 0xDF for byte in head[end : end + 2])
        if not continues_utf8 and not continues_utf16:
            return head[:end]
    return head[:-2]  # Only UTF-16 pairs, such as emoji after a byte order mark, straddle them all.


def _encoding(head: bytes, given: str | None) -> str:
    from charset_normalizer import CharsetMatch, from_bytes

    def spacing(match: CharsetMatch) -> float:
        text = str(match)
        nul_cost = 0.25 if match.encoding == "utf_8" else len(text)
        return sum(map(text.count, " \r\n")) + text.isascii() - nul_cost * text.count("\0")

    # The library's own favourite is the one most like prose, and for symbols or for cp1252 that is
    # often UTF-16 nonsense. A wrong reading has no spaces or line ends, so we rank by those.
    matches = from_bytes(head, cp_isolation=_UNICODE, threshold=math.inf)
    fitting = [match for match in matches if match.bom or (not given and spacing(match) > 0)]
    best = max(fitting, key=lambda match: (match.bom, spacing(match)), default=None)
    return best.encoding.replace("_", "-") if best else given or "utf-8"
