"""`--quick` against a full sweep: how much sooner it ends, and what its pick gives up."""

import argparse
import tempfile
from pathlib import Path

from measuring import SHARED, Cost, median_round, print_table, start, sweep_command, timed
from toksweep import load_leaderboard

CORPORA: dict[str, dict[str, object]] = {
    "smiles_hiv.csv": {"corpus.column": "smiles", "units.kind": "smiles"},
    "phonemes_cmudict.txt": {"units.kind": "delimited"},
    "sinhala_flores.txt": {"units.kind": "graphemes"},
}


def winners_bits(sweep: Path) -> float:
    board = load_leaderboard(sweep)
    return float(board.set_index("variant").ngram_bits_per_unit[board.attrs["winner"]])


def compared(file: Path, work: Path, rounds: int) -> list[object]:
    settings = {"name": "sweep", "corpus.path": str(file), **CORPORA[file.name]}

    def race(n: int) -> tuple[Cost, Cost]:
        full = timed(sweep_command(work / f"full-{n}", settings))
        return full, timed([*sweep_command(work / f"quick-{n}", settings), "--quick"])

    median = median_round(race, rounds)
    extra = winners_bits(work / "quick-0" / "sweep") / winners_bits(work / "full-0" / "sweep") - 1
    seconds = (f"{cost.seconds:.0f}" for cost in (median.first, median.second))
    return [file.name, *seconds, median.ratio, f"{extra:+.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    files = [arguments.corpora / name for name in arguments.only]
    start()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Corpus", "Full sweep, s", "`--quick`, s", "Times faster", "The pick's extra bits"],
            (compared(file, Path(folder, file.stem), arguments.rounds) for file in files),
        )


if __name__ == "__main__":
    main()
