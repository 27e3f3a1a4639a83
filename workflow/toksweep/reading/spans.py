"""Define a *span*: a file of the corpus, or a byte range of a large file, to be read alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Span:
    """A whole file or, in a *slice*, the records that start within a range of its bytes."""

    file: str  # empty for a generated corpus
    size: int = 0  # in bytes, as stored
    split: str = "train"  # `train` means the main corpus, which has yet to be split.
    source: str = ""  # its key in corpus.sources
    group: str = ""  # the group of all its records, unless a column gives each record's group
    is_slice: bool = False
    start: int = 0
    first_line: int = 1  # A slice knows this only once the slices before it have been counted.

    @property
    def path(self) -> Path:
        return Path(self.file)

    def whole_file(self) -> "Span":
        if not self.is_slice:
            return self
        return replace(self, size=self.path.stat().st_size, is_slice=False, start=0, first_line=1)

    def chunks(self) -> Iterator[bytes]:
        """The bytes of the lines that start in this span."""
        with self.path.open("rb") as file:
            end = _next_line_start(file, self.start + self.size)
            file.seek(_next_line_start(file, self.start))
            while chunk := file.read(min(_CHUNK_BYTES, end - file.tell())):
                yield chunk

    def line_feeds(self) -> int:
        return sum(chunk.count(b"\n") for chunk in self.chunks())


def _next_line_start(file: BinaryIO, offset: int) -> int:
    """Where the first line starts at or after this offset, or else the end of the file."""
    if not offset:
        return 0
    file.seek(offset - 1)
    for chunk in iter(partial(file.readline, _CHUNK_BYTES), b""):
        if chunk.endswith(b"\n"):
            break
    return file.tell()
