"""What many small files cost: a sweep of 20,000 one-line files, against the same lines in one file.

The sweep has one variant, so that listing and reading the files weigh as much as they can.
"""

import argparse
import tempfile
from pathlib import Path

from measuring import Cost, median_round, print_table, start, sweep_command, timed
from toksweep.config.schema import Generator
from toksweep.reading.generators import generate

ONE_VARIANT = {
    "sweep.strategies": ["atomic"],
    "sweep.algorithms": ["bpe"],
    "sweep.libraries": ["tokenizers"],
    "sweep.vocab_sizes": [1000],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    start()
    lines = [f"{line}\n" for line in generate(Generator(lines=options.files, units_per_line=12), 0)]
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "one.txt").write_text("".join(lines))
        (work / "many").mkdir()
        for number, line in enumerate(lines):
            (work / "many" / f"{number:06}.txt").write_text(line)

        def swept(corpus: str, n: int) -> Cost:
            settings = ONE_VARIANT | {"corpus.path": [str(work / corpus)]}
            return timed(sweep_command(work / f"{corpus}-{n}", settings))

        median = median_round(lambda n: (swept("many", n), swept("one.txt", n)), options.rounds)
    many, one = median.first, median.second
    cpu_ratio = f"{many.cpu_seconds / one.cpu_seconds:.2f}"
    print_table(
        ["Seconds", f"{options.files:,} files", "One file", "Times as long"],
        [
            ["Elapsed", f"{many.seconds:.1f}", f"{one.seconds:.1f}", median.ratio],
            ["CPU", f"{many.cpu_seconds:.1f}", f"{one.cpu_seconds:.1f}", cpu_ratio],
        ],
    )


if __name__ == "__main__":
    main()
