"""Name groups after files (`corpus.group: file`), and check that parallel files line up."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from toksweep.errors import InputError
from toksweep.reading.decoding import uncompressed_name
from toksweep.reading.formats import has_known_suffix
from toksweep.reading.log import Length, ReadingLog
from toksweep.wording import listed


def file_labels(files: Sequence[Path], main: Sequence[Path]) -> dict[Path, str]:
    """The name of each file's group. `main` lists the corpus's files that are not held out.

    en.txt and de.txt give `en` and `de`, and so do en/train.txt and de/train.txt. A held-out file
    joins the group of the main file with a similar name: en/dev.txt or dev.en.txt joins `en`.
    """
    labels = _distinct_labels(main)
    others = [file for file in files if file not in labels]
    own = _distinct_labels(others)
    return labels | {file: _label_alike(file, labels) or own[file] for file in others}


def _distinct_labels(files: Sequence[Path]) -> dict[Path, str]:
    """Give each file a different label: its name, else its folder, else more of its path."""
    if not files:
        return {}
    root = os.path.commonpath([file.parent for file in files])
    folders = [file.parent.relative_to(root) for file in files]
    stems = [_stem(file) for file in files]
    choices = [
        stems,
        [
            folder.as_posix() if folder.name else file.parent.name
            for folder, file in zip(folders, files, strict=True)
        ],
        [(folder / stem).as_posix() for folder, stem in zip(folders, stems, strict=True)],
        [file.relative_to(root).as_posix() for file in files],
    ]
    labels = next(labels for labels in choices if len(set(labels)) == len(files))
    # A file's name need not be valid Unicode, but a label is written to JSON and CSV.
    spelled = (os.fsencode(label).decode(errors="backslashreplace") for label in labels)
    return dict(zip(files, spelled, strict=True))


def _stem(file: Path) -> str:
    """The name without a format's extension. Others are kept: in train.en it is a language."""
    name = uncompressed_name(file)
    return name.stem if has_known_suffix(file) else name.name


def _label_alike(file: Path, labels: dict[Path, str]) -> str | None:
    """Find the training file whose path is most like this held-out file's, and return its label.

    For example, dev.en.txt matches train.en.txt and not train.de.txt, because it has `en`, the word
    that sets train.en.txt apart. Return None if no file matches, or if there is a tie.
    """
    if not labels:
        return None
    root = os.path.commonpath([other.parent for other in (file, *labels)])

    def words(path: Path) -> set[str]:
        name = path.parent.relative_to(root) / _stem(path)
        return set(re.findall(r"[^\W_]+", str(name).casefold()))

    all_words = {label: words(other) for other, label in labels.items()}
    shared = set.intersection(*all_words.values())
    sizes = {label: len(w) for label, w in all_words.items() if w - shared <= words(file)}
    best = [label for label, size in sizes.items() if size == max(sizes.values())]
    return best[0] if len(best) == 1 else None


def check_alignment(log: ReadingLog) -> None:
    """For `corpus.keep_together: line`, check that the files' lines can be paired by position."""
    for split in dict.fromkeys(length.split for length in log.lengths):
        _check_lengths([its for its in log.lengths if its.split == split and its.texts], log)


def _check_lengths(lengths: Sequence[Length], log: ReadingLog) -> None:
    if len(lengths) < 2:
        return
    root = os.path.commonpath([Path(length.file).parent for length in lengths])
    longest = max(lengths, key=lambda length: length.lines)
    shorter = [length for length in lengths if length.lines < longest.lines]
    names = {length: Path(length.file).relative_to(root).as_posix() for length in lengths}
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
