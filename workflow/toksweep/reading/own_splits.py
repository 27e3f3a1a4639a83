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
    """Recognise a dataset's validation and test files by name, and return settings for them.

    An example result is `{"corpus.test": ["ds/test.txt"]}`. A name can mislead, as with a
    repository's `test/` folder or `blood-test.txt`. So names are trusted in only two cases:

    1. Files with names like `train.txt` hold more bytes than files with no split in their names.

    2. Two top-level files form a pair like `wiki.valid.txt` and `wiki.test.txt`, and the other
       files hold enough text to train on.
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
    """Whether two files are named as splits of one dataset, like `a.dev.txt` and `a.test2.txt`."""
    splits_by_name: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for file in files:
        words = _words(file.name)
        splits = {_SPLIT_OF_WORD[word] for word in words if word in _SPLIT_OF_WORD}
        if len(splits) == 1 and not is_code(file):
            splits_by_name[tuple(word for word in words if word not in _SPLIT_OF_WORD)] |= splits
    return any(len(splits) > 1 for splits in splits_by_name.values())


def _named_split(file: Path, depth: int) -> tuple[str, int]:
    """Find the split that a file's path names, and how many path components lead up to it.

    With a `depth` of 1, `ds/test/a.txt` gives `("test", 2)`. The first `depth` components are
    ignored. A folder called exactly `test`, `train` or the like takes priority. Otherwise the last
    component that contains such a word is used. If there is none, the split is "".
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
    """Return `[place]` if that folder holds exactly these files, and otherwise the files.

    One folder is shorter to write in a config than a list of its files.
    """
    return [place] if len(files) > 1 and find_files([str(place)]) == files else files
