"""What ten times the corpus costs in time and memory, for instructions and for prose."""

import argparse
import random
import tempfile
from collections.abc import Iterable
from pathlib import Path

from measuring import Cost, median_round, print_table, start, sweep_command, timed
from toksweep import load_leaderboard
from toksweep.config.schema import Generator
from toksweep.reading.generators import generate

CAP_MB = 4000


def written(lines: Iterable[str], megabytes: float, corpus: Path) -> Path:
    size = 0
    with corpus.open("wb") as file:
        for line in lines:
            size += file.write(f"{line}\n".encode())
            if size >= megabytes * 1e6:
                return corpus
    raise SystemExit(f"there is less than {megabytes:g} MB of text")


def sweep_of(corpus: Path) -> Cost:
    """Twelve variants of instructions, or the default strategies of prose, at one size."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"name": "sweep", "corpus.path": str(corpus), "sweep.vocab_sizes": [2048]}
        cost = timed(sweep_command(Path(folder), settings), cap_mb=CAP_MB)
        if set(load_leaderboard(Path(folder, "sweep")).status) != {"ok"}:
            raise SystemExit("a variant failed")
        return cost


def growth(name: str, lines: Iterable[str], megabytes: float, rounds: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        large = written(lines, 10 * megabytes, Path(folder, "large.txt"))
        small = written(large.read_text("utf-8").splitlines(), megabytes, Path(folder, "small.txt"))
        median = median_round(lambda _: (sweep_of(large), sweep_of(small)), rounds)
    more, less = median.first, median.second
    return [
        f"{name}, {megabytes:g} and {10 * megabytes:g} MB",
        f"{less.seconds:.0f} and {more.seconds:.0f}",
        median.ratio,
        f"{less.peak_mb:,.0f} and {more.peak_mb:,.0f}",
        f"{more.peak_mb / less.peak_mb:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prose", type=Path, help="a text file, such as english.py writes")
    parser.add_argument("--megabytes", type=float, default=0.5, help="of the smaller corpus")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    prose = arguments.prose.read_text("utf-8").splitlines()
    random.Random(0).shuffle(prose)
    corpora = {"motifs": generate(Generator(lines=10**9), seed=0), "prose": prose}
    start()
    print_table(
        ["Corpus", "Seconds", "Times the time", "Peak MB, all processes", "Times the memory"],
        (growth(*corpus, arguments.megabytes, arguments.rounds) for corpus in corpora.items()),
    )


if __name__ == "__main__":
    main()
