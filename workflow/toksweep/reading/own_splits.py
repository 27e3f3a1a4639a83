"""Find a dataset's own validation and test files, by the names that datasets give them."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from toksweep.reading.paths import find_files, is_code, size_of

_SPLIT_OF_WORD = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "devtest", "eval", "evaluation"), "test"),
}
_WORD = re.compile(r"[^\W\d_]+")  # A digit ends a word too, as in `test2016`.


def own_splits(files: Sequence[Path]) -> dict[str, list[str]]:
    """The settings that hold out a dataset's splits, such as `{"corpus.test": ["ds/test.txt"]}`.

    Names count only where most of the remaining bytes are named as training text. A repository's
    `test/` folder, or a document called `blood-test.txt`, is therefore no split.
    """
    if len(files) < 2 or not any("train" in str(file).lower() for file in files):
        return {}
    depth = len(Path(os.path.commonpath([file.parent for file in files])).parts)
    members: dict[str, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        split, parts = _named_split(file, depth)
        members[split][Path(*file.parts[:parts])].append(file)
    sizes = {split: sum(map(size_of, places.values())) for split, places in members.items()}
    if sizes.get("train", 0) <= sizes.get("", 0):
        return {}
    return {
        f"corpus.{split}": [
            str(path) for place in members[split].items() for path in _short(*place)
        ]
        for split in ("validation", "test")
        if sizes.get(split)
    }


def _named_split(file: Path, depth: int) -> tuple[str, int]:
    """The file's split, or "" if it has none, and how many parts of its path it takes to say so.

    A folder called just `test` decides for all that it holds. Otherwise the innermost name does.
    """
    # `train.py` is a program, but a folder `train` may hold a corpus of code.
    names = list(enumerate(file.parts[: -1 if is_code(file) else None], 1))[depth:]
    for parts, name in names:
        if name.lower() in _SPLIT_OF_WORD:
            return _SPLIT_OF_WORD[name.lower()], parts
    for parts, name in reversed(names):
        splits = {_SPLIT_OF_WORD.get(word, "") for word in _WORD.findall(name.lower())} - {""}
        if len(splits) == 1:
            return splits.pop(), parts
        if splits == {"validation", "test"}:  # such as `dev-test`
            return "test", parts
    return "", depth


def _short(place: Path, files: list[Path]) -> list[Path]:
    """A folder stands for its files if it holds no others, which keeps the stored config short."""
    return [place] if len(files) > 1 and find_files([str(place)]) == files else files
