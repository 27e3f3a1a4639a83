"""Check that files kept together by line can be laid side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from toksweep.corpus.reading_log import ReadingLog
from toksweep.errors import InputError
from toksweep.store.reading import listed


@dataclass(frozen=True)
class Length:
    name: str
    lines: int  # up to the last one with text: a blank line keeps the place of a missing one
    texts: int


def check_alignment(lengths: Sequence[Length], log: ReadingLog) -> None:
    lengths = [length for length in lengths if length.texts]
    if len(lengths) < 2:
        if lengths:
            log.warn(
                f"corpus.keep_together=line pairs the lines of several files, and "
                f"{lengths[0].name} stands alone. For the rows of one table, name a column."
            )
        return
    longest = max(lengths, key=lambda length: length.lines)
    shorter = [length for length in lengths if length.lines < longest.lines]
    for length in shorter:
        if length.texts == longest.texts:
            raise InputError(
                f"{longest.name} and {length.name} each have {length.texts:,} lines of text, but "
                f"with blank lines they have {longest.lines:,} and {length.lines:,}, so it is "
                "unclear which lines belong together (corpus.keep_together). Delete the blank "
                "lines that do not stand for a missing one."
            )
    if shorter:
        sizes = listed([f"{length.name} ({length.lines:,})" for length in shorter])
        log.warn(
            f"The files differ in length: {longest.name} has {longest.lines:,} lines. A shorter "
            f"file was taken as a prefix, its lines matching the first ones of the others: {sizes}."
        )
