"""Write the source code and documentation in some folders as a corpus in shards.

    apt-get install linux-source-6.1 && tar -xf /usr/src/linux-source-6.1.tar.xz
    python benchmarks/shards.py shards linux-source-6.1 .venv/lib

The documents stay in the order of their paths, so the corpus is sorted by language and by topic.
It is written as jsonl/ and parquet/. tenth/ has every tenth document, and held_out.jsonl has
documents that are in none of these.
"""

import argparse
import json
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow
import pyarrow.parquet

_SUFFIXES = {".c", ".h", ".S", ".dts", ".dtsi", ".py", ".pyi", ".sh", ".rst", ".txt", ".yaml"}
_LARGEST_FILE = 1_000_000  # Corpora of code leave out larger files, which are mostly generated.
_SHARDS, _HELD_OUT_SHARE = 20, 0.02


def documents(folders: Sequence[Path]) -> Iterator[str]:
    for folder in folders:
        for file in sorted(folder.rglob("*")):
            if file.suffix in _SUFFIXES and file.is_file() and file.stat().st_size <= _LARGEST_FILE:
                with suppress(UnicodeDecodeError):
                    if (text := file.read_text("utf-8")).strip():
                        yield text


def write_json_lines(texts: Iterable[str], file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)


def write_shard(texts: Sequence[str], number: int, out: Path) -> None:
    write_json_lines(texts, out / "jsonl" / f"{number:02}.jsonl")
    write_json_lines(texts[::10], out / "tenth" / f"{number:02}.jsonl")
    (out / "parquet").mkdir(exist_ok=True)
    table = pyarrow.table({"text": texts})
    pyarrow.parquet.write_table(table, out / "parquet" / f"{number:02}.parquet", 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=float, default=1000)
    arguments = parser.parse_args()
    rng, shard_bytes = random.Random(0), arguments.megabytes * 1e6 / _SHARDS
    held_out, shard, size, written = [], [], 0, 0
    for text in documents(arguments.folders):
        if rng.random() < _HELD_OUT_SHARE:
            held_out.append(text)
            continue
        shard.append(text)
        if (size := size + len(text.encode())) >= shard_bytes * (written + 1):
            write_shard(shard, written, arguments.out)
            shard, written = [], written + 1
            if written == _SHARDS:
                write_json_lines(held_out, arguments.out / "held_out.jsonl")
                return
    raise SystemExit(f"these folders hold only {size / 1e6:.0f} MB of text")


if __name__ == "__main__":
    main()
