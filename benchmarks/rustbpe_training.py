"""Train rustbpe on every document in a folder of shards, and save its ranks for tiktoken.

python benchmarks/rustbpe_training.py SHARDS ENTRIES PATTERN RANKS
"""

import base64
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import rustbpe


def documents(folder: Path) -> Iterator[str]:
    for file in sorted(folder.iterdir()):
        if file.suffix == ".parquet":
            import pyarrow.parquet

            for batch in pyarrow.parquet.ParquetFile(file).iter_batches(1024):
                yield from batch["text"].to_pylist()
        else:
            with file.open(encoding="utf-8") as lines:
                yield from (json.loads(line)["text"] for line in lines)


def main() -> None:
    folder, entries, pattern, ranks = sys.argv[1:]
    tokenizer = rustbpe.Tokenizer()
    tokenizer.train_from_iterator(documents(Path(folder)), int(entries), pattern=pattern)
    rows = tokenizer.get_mergeable_ranks()
    Path(ranks).write_text("".join(f"{base64.b64encode(bytes(t)).decode()} {n}\n" for t, n in rows))


if __name__ == "__main__":
    main()
