"""Divide a corpus into *parts*, each of which one job reads: a few files, or a slice of one."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from toksweep.config.choices import COMPRESSION_SUFFIXES
from toksweep.config.schema import Config, Corpus
from toksweep.errors import InputError
from toksweep.reading.formats import FORMATS, Format, file_format
from toksweep.reading.log import ReadingLog
from toksweep.reading.sources import Record, corpus_spans, is_one_record, read_span
from toksweep.reading.spans import Span

Part = Sequence[Span]
Row = tuple[str, Record]  # the split that a record's file belongs to, and the record
Progress = Callable[[int], None]  # called with the number of bytes read so far

# A corpus of up to this size is prepared by one job. More jobs would cost more than they save.
SMALL_CORPUS_BYTES = 32_000_000
_REPORT_CHARACTERS = 1_000_000
_USUAL_COMPRESSION = 4


@dataclass(frozen=True)
class Listing:
    """A corpus's files, listed once so that every job sees the same ones."""

    parts: list[list[Span]] = field(default_factory=list)
    log: ReadingLog = field(default_factory=ReadingLog)  # what was passed over in its folders
    expected_text: int = 0  # in bytes
    is_large: bool = False

    @classmethod
    def of(cls, corpus: Corpus) -> "Listing":
        log = ReadingLog()
        spans = corpus_spans(corpus, log)
        size = expected_text(spans, corpus)
        is_large = size > SMALL_CORPUS_BYTES
        return cls(_parts(spans, corpus) if is_large else [spans], log, size, is_large)

    @property
    def size(self) -> int:
        return sum(map(size_of, self.parts))

    @property
    def files(self) -> list[Path]:
        names = dict.fromkeys(span.file for part in self.parts for span in part)
        return [Path(name) for name in names if name]


def _parts(spans: list[Span], corpus: Corpus) -> list[list[Span]]:
    """Divide the files into parts. The result does not depend on the number of cores.

    Both the size and the number of the parts grow as the square root of the corpus's size: 1 GB has
    16 parts, and 1 TB has 500. Snakemake would be slow with many thousands of jobs.
    """
    target = math.isqrt(size_of(spans) * SMALL_CORPUS_BYTES // 8)
    parts: list[list[Span]] = []
    room = 0
    for span in spans:
        if span.size > 1.5 * target and _can_slice(span, corpus):
            parts += ([piece] for piece in _slices(span, round(span.size / target)))
            room = 0
        elif span.size < 2 * room:
            parts[-1].append(span)
            room -= span.size
        else:
            parts.append([span])
            room = target - span.size
    return parts


def size_of(part: Part) -> int:
    return sum(span.size for span in part)


def expected_text(part: Part, corpus: Corpus) -> int:
    """About how many bytes of text the part holds, judged without reading it."""
    return sum(span.size * _expansion(span, corpus) for span in part)


def read_part(
    part: Part, config: Config, log: ReadingLog, progress: Progress | None = None
) -> Iterator[Row]:
    """Read one job's share of the corpus, and yield pairs such as `("train", record)`.

    `progress` is called now and then with the number of bytes read so far. Within a compressed
    file, that number is an estimate.
    """
    done = characters = 0
    for span in part:
        before, expansion = characters, _expansion(span, config.corpus)
        for record in _records(span, config, log):
            yield span.split, record
            if progress:
                earlier, characters = characters, characters + len(record.text)
                if earlier // _REPORT_CHARACTERS != characters // _REPORT_CHARACTERS:
                    progress(done + min((characters - before) // expansion, span.size))
        done += span.size
    if progress:
        progress(done)


def line_feeds_in(part: Part, corpus: Corpus) -> int:
    """Count the lines in one job's share of the corpus, if that is a byte range of a text file.

    The job that reads the next range needs this count to number its own lines. For whole files and
    binary formats, the result is 0.
    """
    span = part[0]
    return span.line_feeds() if span.is_slice and not _format(span, corpus).is_binary else 0


def _records(span: Span, config: Config, log: ReadingLog) -> Iterator[Record]:
    try:
        yield from read_span(span, config, log)
        if span.start:  # Only the first slice logs how the file was read.
            log.files_by_way.clear()
    except InputError:
        if span.start and span.first_line == 1:
            # Count the lines before the slice and fail again, so that the error names its line.
            before = replace(span, start=0, size=span.start).line_feeds()
            deque(read_span(replace(span, first_line=before + 1), config, ReadingLog()), 0)
        raise


def _can_slice(span: Span, corpus: Corpus) -> bool:
    source = corpus.by_source[span.source]
    # With `keep_together: line`, a record's label is its position in the whole file.
    if not span.file or source.keep_together == "line" or is_one_record(span.path, source):
        return False
    can_slice = _format(span, corpus).can_slice
    return bool(can_slice and can_slice(span.path, source))


def _slices(span: Span, count: int) -> Iterator[Span]:
    for n in range(count):
        start, end = span.size * n // count, span.size * (n + 1) // count
        yield replace(span, is_slice=True, start=start, size=end - start)


def _expansion(span: Span, corpus: Corpus) -> int:
    is_compressed = span.path.suffix.lower() in COMPRESSION_SUFFIXES
    return _USUAL_COMPRESSION if is_compressed or _format(span, corpus).is_binary else 1


def _format(span: Span, corpus: Corpus) -> Format:
    return FORMATS[file_format(span.path, corpus.by_source[span.source])]
