"""How time and memory grow with the corpus, and a very large one against version 0.1.0."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measuring import Cost, first_release, print_table, start, sweep_command, timed
from toksweep import __version__, load_leaderboard
from toksweep.config.schema import Generator
from toksweep.reading.generators import generate

CAP_MB = 4000
USUAL_MB = 0.66  # the default corpus
TWELVE_VARIANTS: dict[str, object] = {"sweep.vocab_sizes": [2048]}
TWO_VARIANTS = TWELVE_VARIANTS | {
    "sweep.strategies": ["atomic"],
    "sweep.libraries": ["tokenizers"],
}


def motifs(megabytes: float, folder: Path) -> Path:
    corpus, size = folder / f"motifs-{megabytes:g}.txt", 0
    with corpus.open("w") as file:
        for line in generate(Generator(lines=10**9), seed=0):
            size += file.write(line + "\n")
            if size >= megabytes * 1e6:
                break
    return corpus


def sweep_of(corpus: Path, grid: dict[str, object], version: Sequence[object] = ()) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"name": "motifs", "corpus.path": str(corpus), **grid}
        cost = timed([*version, *sweep_command(Path(folder), settings)], cap_mb=CAP_MB)
        if set(load_leaderboard(Path(folder, "motifs")).status) != {"ok"}:
            raise SystemExit("a variant failed")
        return cost


def print_costs(heading: str, costs: dict[str, Cost]) -> None:
    print_table(
        [heading, "Seconds", "Peak MB, all processes"],
        [[name, f"{cost.seconds:.0f}", f"{cost.peak_mb:.0f}"] for name, cost in costs.items()],
    )


def growth(work: Path) -> None:
    usual = sweep_of(motifs(USUAL_MB, work), TWELVE_VARIANTS)
    tenfold = sweep_of(motifs(10 * USUAL_MB, work), TWELVE_VARIANTS)
    print_costs("Twelve variants, MB", {f"{USUAL_MB:g}": usual, f"{10 * USUAL_MB:g}": tenfold})
    print(
        f"Ten times the corpus: {tenfold.seconds / usual.seconds:.1f} times the time, "
        f"{tenfold.peak_mb / usual.peak_mb:.1f} times the memory.\n"
    )


def against_first_release(megabytes: float, work: Path) -> None:
    corpus = motifs(megabytes, work)
    today = sweep_of(corpus, TWO_VARIANTS)
    old = sweep_of(corpus, TWO_VARIANTS, first_release(work / "release"))
    print_costs(f"Two variants on {megabytes:g} MB, version", {"0.1.0": old, __version__: today})
    print(f"{old.seconds / today.seconds:.1f} times faster than 0.1.0.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large-mb", type=float, default=1000, help="0 leaves it out")
    large = parser.parse_args().large_mb
    start()
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))
        if large:
            against_first_release(large, Path(folder))


if __name__ == "__main__":
    main()
