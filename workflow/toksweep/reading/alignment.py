"""Check that files kept together by line can be laid side by side."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from toksweep.errors import InputError
from toksweep.reading.reading_log import ReadingLog
from toksweep.store.reading import listed


@dataclass(frozen=True)
class Length:
    file: Path
    lines: int  # up to the last one with text: a blank line keeps the place of a missing one
    texts: int


def check_alignment(lengths: Sequence[Length], log: ReadingLog) -> None:
    lengths = [length for length in lengths if length.texts]
    if len(lengths) < 2:
        if lengths:
            log.warn(
                f"corpus.keep_together=line pairs the lines of several files, and "
                f"{lengths[0].file.name} stands alone. For the rows of one table, name a column."
            )
        return
    root = os.path.commonpath([length.file.parent for length in lengths])
    longest = max(lengths, key=lambda length: length.lines)
    shorter = [length for length in lengths if length.lines < longest.lines]
    names = {length: length.file.relative_to(root).as_posix() for length in lengths}
    for length in shorter:
        if length.texts == longest.texts:
            raise InputError(
                f"{names[longest]} and {names[length]} each have {length.texts:,} lines of text, "
                f"but with blank lines they have {longest.lines:,} and {length.lines:,}, so it is "
                "unclear which lines belong together (corpus.keep_together). Delete the blank "
                "lines that do not stand for a missing one."
            )
    if shorter:
        sizes = listed([f"{names[length]} ({length.lines:,})" for length in shorter])
        log.warn(
            f"the files differ in length: {names[longest]} has {longest.lines:,} lines. A shorter "
            f"file was taken as a prefix, its lines matching the first ones of the others: {sizes}."
        )
