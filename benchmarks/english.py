"""Write English prose for the benchmarks, a paragraph a line, from NLTK's data.

    python -m nltk.downloader -d nltk_data abc gutenberg inaugural state_union
    python benchmarks/english.py nltk_data english.txt

conda-forge's package nltk_data has the same files. The 12 MB are news of the Australian
Broadcasting Corporation, speeches of US presidents, and books of Project Gutenberg.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

_AUTHORS = ("austen", "bryant", "burgess", "carroll", "chesterton", "edgeworth", "melville")
_UNWRAPPED = ("abc", "state_union", "inaugural")


def paragraphs(corpora: Path) -> Iterator[str]:
    for name in _UNWRAPPED:
        for file in sorted((corpora / name).glob("*.txt")):
            yield from file.read_text("utf-8", "ignore").splitlines()
    for file in sorted((corpora / "gutenberg").glob("*.txt")):
        if file.name.startswith(_AUTHORS):
            yield from re.split(r"\n\s*\n", file.read_text("utf-8", "ignore"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nltk_data", type=Path)
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    corpora = arguments.nltk_data / "corpora"
    if missing := [name for name in (*_UNWRAPPED, "gutenberg") if not (corpora / name).is_dir()]:
        parser.error(f"{corpora} lacks {', '.join(missing)}. Download them as --help shows.")
    lines = (" ".join(text.split()) for text in paragraphs(corpora))
    arguments.file.write_text("".join(f"{line}\n" for line in lines if line), encoding="utf-8")


if __name__ == "__main__":
    main()
