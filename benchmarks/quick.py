"""`--quick` against the default sweep, and against the default sweep of version 0.1.0."""

import argparse
import tempfile
from pathlib import Path

from measuring import SHARED, first_release, print_table, start, sweep_command, timed
from toksweep import load_leaderboard

CORPORA: dict[str, dict[str, object]] = {
    "smiles_hiv.csv": {"corpus.column": "smiles", "units.kind": "smiles"},
    "phonemes_cmudict.txt": {},
    "sinhala_flores.txt": {"units.kind": "graphemes"},
}


def winners_bits(sweep: Path) -> float:
    board = load_leaderboard(sweep)
    return float(board.set_index("variant").ngram_bits_per_unit[board.attrs["winner"]])


def compare(file: Path, work: Path, released: list[object]) -> list[object]:
    settings = {"name": file.stem, "corpus.path": str(file), **CORPORA[file.name]}
    old = timed([*released, *sweep_command(work / "old", settings)])
    whole = timed(sweep_command(work / "whole", settings))
    quick = timed([*sweep_command(work / "quick", settings), "--quick"])
    loss = winners_bits(work / "quick" / file.stem) / winners_bits(work / "whole" / file.stem) - 1
    seconds = [f"{cost.seconds:.0f}" for cost in (old, whole, quick)]
    return [file.name, *seconds, f"{old.seconds / quick.seconds:.1f}", f"{loss:+.2%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    arguments = parser.parse_args()
    start()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        released = first_release(work / "release")
        headings = [
            "Corpus",
            "0.1.0, s",
            "Default, s",
            "Quick, s",
            "Quick, times faster than 0.1.0",
        ]
        rows = (compare(arguments.corpora / name, work, released) for name in arguments.only)
        print_table([*headings, "Quick pick's bits against the default's"], rows)


if __name__ == "__main__":
    main()
