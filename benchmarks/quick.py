"""`--quick` against that of version 0.2.0, and its pick against that of a full sweep."""

import argparse
import tempfile
from pathlib import Path

from measuring import (
    SHARED,
    Cost,
    last_release,
    median_round,
    print_table,
    start,
    sweep_command,
    timed,
)
from toksweep import load_leaderboard

CORPORA: dict[str, dict[str, object]] = {
    "smiles_hiv.csv": {"corpus.column": "smiles", "units.kind": "smiles"},
    "phonemes_cmudict.txt": {"units.kind": "delimited"},
    "sinhala_flores.txt": {"units.kind": "graphemes"},
}


def winners_bits(sweep: Path) -> float:
    board = load_leaderboard(sweep)
    return float(board.set_index("variant").ngram_bits_per_unit[board.attrs["winner"]])


def settings_for(file: Path) -> dict[str, object]:
    return {"name": "sweep", "corpus.path": str(file), **CORPORA[file.name]}


def speed(file: Path, work: Path, released: list[object], rounds: int) -> list[object]:
    def race(n: int) -> tuple[Cost, Cost]:
        old = timed([*released, *sweep_command(work / f"old-{n}", settings_for(file)), "--quick"])
        return old, timed([*sweep_command(work / f"new-{n}", settings_for(file)), "--quick"])

    median = median_round(race, rounds)
    return [file.name, f"{median.first.seconds:.1f}", f"{median.second.seconds:.1f}", median.ratio]


def pick(file: Path, work: Path) -> list[object]:
    settings = settings_for(file) | {"tracking.enabled": False}
    timed(sweep_command(work / "full", settings))
    timed([*sweep_command(work / "quick", settings), "--quick"])
    sweeps = [work / name / "sweep" for name in ("full", "quick")]
    winners = [load_leaderboard(sweep).attrs["winner"] for sweep in sweeps]
    return [file.name, *winners, f"{winners_bits(sweeps[1]) / winners_bits(sweeps[0]) - 1:+.2%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--table", choices=("speed", "pick"), help="print only this one")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    files = [arguments.corpora / name for name in arguments.only]
    start()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if arguments.table != "pick":
            released = last_release(work / "release")
            print_table(
                ["Corpus", "0.2.0, s", "Today, s", "Times faster"],
                (speed(file, work / file.stem, released, arguments.rounds) for file in files),
            )
        if arguments.table != "speed":
            print_table(
                ["Corpus", "Full sweep's pick", "Quick pick", "Its bits"],
                (pick(file, work / file.stem) for file in files),
            )


if __name__ == "__main__":
    main()
