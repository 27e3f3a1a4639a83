"""What a sweep costs before any real work: one variant of a tiny corpus, against version 0.2.0.

Each run starts with no results folder, so it creates MLflow's store, and it writes the report.
"""

import argparse
import tempfile
from pathlib import Path

from measuring import Cost, last_release, median_round, print_table, start, sweep_command, timed

ONE_VARIANT = {
    "corpus.generator": {"lines": 200, "units_per_line": 12, "motifs": 25},
    "sweep.strategies": ["atomic"],
    "sweep.algorithms": ["bpe"],
    "sweep.libraries": ["tokenizers"],
    "sweep.vocab_sizes": [600],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    start()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        released = last_release(work / "release")

        def race(n: int) -> tuple[Cost, Cost]:
            old = timed([*released, *sweep_command(work / f"old-{n}", ONE_VARIANT)])
            return old, timed(sweep_command(work / f"new-{n}", ONE_VARIANT))

        race(-1)  # Not counted: it fills the disk's cache, and compiles the libraries.
        median = median_round(race, rounds)
    old, new = median.first, median.second
    cpu_ratio = f"{old.cpu_seconds / new.cpu_seconds:.2f}"
    print_table(
        ["Seconds", "0.2.0", "Today", "Times faster"],
        [
            ["Elapsed", f"{old.seconds:.1f}", f"{new.seconds:.1f}", median.ratio],
            ["CPU", f"{old.cpu_seconds:.1f}", f"{new.cpu_seconds:.1f}", cpu_ratio],
        ],
    )


if __name__ == "__main__":
    main()
