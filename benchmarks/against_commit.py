"""Race a sweep against the same sweep at an earlier commit, to see what a change costs or saves.

    python benchmarks/against_commit.py 9f79619
    python benchmarks/against_commit.py 9f79619 --rounds 1 -- --corpus english.txt --quick

What follows `--` is passed to `toksweep run`.
"""

import argparse
import compileall
import io
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measuring import print_table, start, sweep_command, timed
from toksweep import load_leaderboard


@dataclass(frozen=True)
class Swept:
    seconds_to_winner: float
    seconds: float
    winner: str
    bits_per_byte: float
    bytes_per_token: float


def unpacked(commit: str, folder: Path) -> list[str]:
    """Unpack a commit, and return the words that make a command use it."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    compileall.compile_dir(folder / "workflow", quiet=1)
    return ["env", f"PYTHONPATH={folder / 'workflow'}"]


def swept(version: Sequence[str], options: Sequence[str], out: Path) -> Swept:
    started = time.time()
    cost = timed([*version, *sweep_command(out, {"name": "sweep"}), *options])
    # The winner is printed as soon as the export has touched this file.
    to_winner = (out / "sweep" / ".state" / "exported").stat().st_mtime - started
    board = load_leaderboard(out / "sweep")
    winner = board.attrs["winner"]
    row = board.set_index("variant").loc[winner]
    return Swept(to_winner, cost.seconds, winner, row.ngram_bits_per_byte, row.bytes_per_token)


def compared(figure: str, rounds: Sequence[tuple[Swept, Swept]]) -> list[str]:
    pairs = [(getattr(then, figure), getattr(now, figure)) for then, now in rounds]
    ratios = [then / now for then, now in pairs]
    return [
        figure.replace("_", " "),
        *(f"{statistics.median(side):.4g}" for side in zip(*pairs, strict=True)),
        f"{statistics.median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("options", nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_intermixed_args()
    start()
    with tempfile.TemporaryDirectory() as folder:
        work, options = Path(folder), arguments.options
        earlier = unpacked(arguments.commit, work / "source")
        rounds = [
            (swept(earlier, options, work / f"then-{n}"), swept([], options, work / f"now-{n}"))
            for n in range(arguments.rounds)
        ]
    figures = ("seconds_to_winner", "seconds", "bits_per_byte", "bytes_per_token")
    print_table(
        ["", arguments.commit, "Now", "Then / now"],
        [
            *(compared(figure, rounds) for figure in figures),
            ["winner", *(side.winner for side in rounds[0]), ""],
        ],
    )


if __name__ == "__main__":
    main()
