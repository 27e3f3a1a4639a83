"""How time and memory grow with the corpus, and whether a very large one fits under a cap."""

import argparse
import tempfile
from pathlib import Path

from measuring import Cost, print_table, start, sweep_command, timed
from toksweep import load_leaderboard
from toksweep.config.schema import Generator
from toksweep.corpus.generators import generate

CAP_MB = 4000
USUAL_MB = 0.66  # the default corpus
ONE_SIZE: dict[str, object] = {"sweep.vocab_sizes": [2048]}
REDUCED = ONE_SIZE | {
    "sweep.strategies": ["atomic"],
    "sweep.libraries": ["tokenizers"],
}


def sweep_of(megabytes: float, grid: dict[str, object]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        corpus, size = Path(folder, "motifs.txt"), 0
        with corpus.open("w") as file:
            for line in generate(Generator(lines=10**9), seed=0):
                size += file.write(line + "\n")
                if size >= megabytes * 1e6:
                    break
        settings = {"name": "motifs", "corpus.path": str(corpus), **grid}
        cost = timed(sweep_command(Path(folder), settings), cap_mb=CAP_MB)
        if set(load_leaderboard(Path(folder, "motifs")).status) != {"ok"}:
            raise SystemExit("a variant failed")
        return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large-mb", type=float, default=1000, help="0 leaves it out")
    large = parser.parse_args().large_mb
    start()
    runs = [(USUAL_MB, 12, ONE_SIZE), (10 * USUAL_MB, 12, ONE_SIZE), (large, 2, REDUCED)]
    costs = [(mb, variants, sweep_of(mb, grid)) for mb, variants, grid in runs if mb]
    print_table(
        ["Corpus, MB", "Variants", "Seconds", "Peak MB, all processes"],
        [[f"{mb:g}", n, f"{cost.seconds:.0f}", f"{cost.peak_mb:.0f}"] for mb, n, cost in costs],
    )
    usual, tenfold = costs[0][2], costs[1][2]
    print(
        f"Ten times the corpus: {tenfold.seconds / usual.seconds:.1f} times the time, "
        f"{tenfold.peak_mb / usual.peak_mb:.1f} times the memory."
    )


if __name__ == "__main__":
    main()
