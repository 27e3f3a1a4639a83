"""Bytes to lines: gzip, byte order marks, encodings and line ends."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO, cast

from toksweep.config import limits
from toksweep.errors import InputError

SET_ENCODING = "Name its encoding, such as: --set corpus.encoding=cp1252"

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or export it as CSV.",
    b"\xd0\xcf\x11\xe0": "an Office file. Export it as CSV or text.",
    b"%PDF-": "a PDF. Export its text.",
    b"{\\rtf1": "rich text. Save it as plain text.",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip.",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip.",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip.",
}
_CONTROLS = bytes([*range(9), *range(14, 32)])

# No decoding yields a lone surrogate, so one marks the very line that holds a bad byte.
codecs.register_error(
    "toksweep.mark", lambda error: ("\udc80", cast(UnicodeDecodeError, error).end)
)


def decoded_lines(
    path: Path, encoding: str | None = None, advice: str = SET_ENCODING
) -> Iterator[str]:
    """Every line without its end, blank ones too, so that callers can count them."""
    try:
        with _open(path) as file:
            encoding = _encoding(path, file.read(65536), encoding, advice)
            file.seek(0)
            text = io.TextIOWrapper(file, encoding, errors="toksweep.mark", newline=None)
            for number in count(1):
                line = text.readline(limits.LINE_CHARACTERS + 1)
                if not line:
                    return
                # Files that were joined carry marks inside; DOS ends a file with Ctrl-Z.
                line = line[:-1] if line[-1] in "\n\x1a" else line
                if len(line) > limits.LINE_CHARACTERS:
                    raise InputError(
                        f"{path}, line {number}: over {limits.LINE_CHARACTERS:,} characters. "
                        "Break it into shorter lines."
                    )
                if not is_unicode(line):
                    raise InputError(f"{path}, line {number}: not valid {encoding}. {advice}")
                yield line.lstrip("\ufeff")
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip data is cut short or damaged. Copy it again.") from None
    except UnicodeError as error:
        raise InputError(f"{path}, line 1: not valid {encoding} ({error}). {advice}") from None


def is_unicode(text: str) -> bool:
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


def _encoding(path: Path, head: bytes, given: str | None, advice: str) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    for magic, what in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"{path} is {what}")
    if given or b"\0" not in head:
        return given or "utf-8"
    even, odd = head[0::2], head[1::2]
    for low, high, encoding in ((even, odd, "utf-16-le"), (odd, even, "utf-16-be")):
        pairs = list(zip(low, high, strict=False))
        line_ends = pairs.count((10, 0))
        mostly_ascii = high.count(0) > 0.9 * len(high)
        if high.count(0) > 20 * low.count(0) and (
            mostly_ascii or line_ends > 0.5 * head.count(10) > 1
        ):
            return encoding
    mostly_controls = len(head.translate(None, _CONTROLS)) < len(head) / 2
    if mostly_controls or "\ufffd" in head.decode("utf-8", "replace")[:-1]:
        raise InputError(f"{path}, line 1: binary data, not text. If it is text: {advice}")
    return "utf-8"
