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
    # The names in WMT, IWSLT and CoNLL-2003.
    **dict.fromkeys(("newsdev", "testa"), "validation"),
    **dict.fromkeys(("newstest", "tst", "testb"), "test"),
    **dict.fromkeys(("heldout", "holdout"), "test"),
}
_SPLIT_OF_WORD |= {f"{word}set": split for word, split in _SPLIT_OF_WORD.items()}
_ANY_SPLIT = re.compile("|".join(_SPLIT_OF_WORD), re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")  # A digit ends a word too, as in `test2016`.
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")  # as in `wikiTest`


def own_splits(files: Sequence[Path]) -> dict[str, list[str]]:
    """The settings that hold out a dataset's splits, such as `{"corpus.test": ["ds/test.txt"]}`.

    A repository's `test/` folder is no split, and nor is a document called `blood-test.txt`. So the
    names are trusted in only two cases. In the first, files named as training text hold more bytes
    than files that name no split. In the second, two top-level files differ only in their split,
    such as `wiki.valid.txt` and `wiki.test.txt`, and the other files hold enough text to train on.
    """
    if len(files) < 2 or not _ANY_SPLIT.search("\n".join(map(str, files))):
        return {}
    depth = len(Path(os.path.commonpath([file.parent for file in files])).parts)
    members: dict[str, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        split, parts = _named_split(file, depth)
        members[split][Path(*file.parts[:parts])].append(file)
    sizes = {split: sum(map(size_of, places.values())) for split, places in members.items()}
    if sizes.get("train", 0) <= sizes.get("", 0):
        at_top = [file for file in files if len(file.parts) == depth + 1]
        if sizes.get("", 0) < max(sizes.values()) or not _have_sibling_names(at_top):
            return {}
    return {
        f"corpus.{split}": [
            str(path) for place in members[split].items() for path in _short(*place)
        ]
        for split in ("validation", "test")
        if sizes.get(split)
    }


def _have_sibling_names(files: Sequence[Path]) -> bool:
    """Whether two of the files have names that differ only in their split and their digits."""
    splits_by_name: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for file in files:
        words = _words(file.name)
        splits = {_SPLIT_OF_WORD[word] for word in words if word in _SPLIT_OF_WORD}
        if len(splits) == 1 and not is_code(file):
            splits_by_name[tuple(word for word in words if word not in _SPLIT_OF_WORD)] |= splits
    return any(len(splits) > 1 for splits in splits_by_name.values())


def _named_split(file: Path, depth: int) -> tuple[str, int]:
    """The split that the file's path names, or "", and the number of path parts up to that name.

    The first `depth` parts are common to all files, and are ignored. A folder with a plain name
    such as `test` decides for everything in it. Otherwise the innermost name with a split's word
    decides.
    """
    # `train.py` is a program, but a folder `train` may hold a corpus of code.
    names = list(enumerate(file.parts[: -1 if is_code(file) else None], 1))[depth:]
    for parts, name in names:
        if name.lower() in _SPLIT_OF_WORD:
            return _SPLIT_OF_WORD[name.lower()], parts
    for parts, name in reversed(names):
        splits = {_SPLIT_OF_WORD.get(word, "") for word in _words(name)} - {""}
        if len(splits) == 1:
            return splits.pop(), parts
        if splits == {"validation", "test"}:  # such as `dev-test`
            return "test", parts
    return "", depth


def _words(name: str) -> list[str]:
    return _WORD.findall(_INNER_CAPITAL.sub(" ", name).lower())


def _short(place: Path, files: list[Path]) -> list[Path]:
    """Name the folder in place of its files if it holds no others, to keep the config short."""
    return [place] if len(files) > 1 and find_files([str(place)]) == files else files
