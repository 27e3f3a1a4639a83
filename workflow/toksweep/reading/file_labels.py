"""Name the groups of `corpus.group: file`, so that the names are short and distinct."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from toksweep.config.decoding import uncompressed_name
from toksweep.reading.formats import has_known_suffix


def file_labels(files: Sequence[Path], main: Sequence[Path]) -> dict[Path, str]:
    """Label `files`. A held-out one takes the label of the `main` file that it is named like.

    en.txt and de.txt give `en` and `de`, and so do en/train.txt and de/train.txt. Beside those,
    en/dev.txt or dev.en.txt gives `en`.
    """
    labels = _distinct_labels(main)
    others = [file for file in files if file not in labels]
    own = _distinct_labels(others)
    return labels | {file: _label_alike(file, labels) or own[file] for file in others}


def _distinct_labels(files: Sequence[Path]) -> dict[Path, str]:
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
    """An unknown extension stays, since in train.en it is the language."""
    name = uncompressed_name(file)
    return name.stem if has_known_suffix(file) else name.name


def _label_alike(file: Path, labels: dict[Path, str]) -> str | None:
    """The label of the file whose own words, those that not all share, are in this one's path."""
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
