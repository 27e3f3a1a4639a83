"""A whole sweep against a plain loop over the same 36 variants, on the same splits and cores."""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pandas

from measuring import SHARED, Cost, print_table, sampled, start, sweep_command, timed
from toksweep import load_leaderboard

ROUNDS = 3


@dataclass(frozen=True)
class Round:
    ours: Cost
    plain: Cost
    idle: Cost
    training: float  # CPU seconds, as is encoding
    encoding: float
    bits: pandas.Series

    @property
    def ratio(self) -> float:
        return self.plain.seconds / self.ours.seconds


def race(settings: dict[str, object], plain_sweep: Path, out: Path) -> Round:
    command, sweep = sweep_command(out, settings), out / str(settings["name"])
    ours, idle = timed(command), timed(command)
    board = load_leaderboard(sweep).set_index("variant")
    spent = [json.loads(file.read_text()) for file in sweep.glob("variants/*/resources.json")]
    training = sum(variant["train_cpu_seconds"] for variant in spent)
    encoding = sum(variant["encode_cpu_seconds"] for variant in spent)

    sizes = ",".join(map(str, sorted(set(board.requested_size))))
    splits = [sweep / "corpus" / f"{split}.txt" for split in ("train", "validation")]
    plain = timed([sys.executable, plain_sweep, *splits, out / "plain", sizes])
    return Round(ours, plain, idle, training, encoding, board.bits_per_unit)


def compare(name: str, corpus: list[str], plain_sweep: Path, work: Path) -> list[object]:
    """The figures of the round with the median ratio."""
    settings: dict[str, object] = {"name": name, "corpus.path": corpus}
    rounds = [race(settings, plain_sweep, work / f"{name}-{n}") for n in range(ROUNDS)]
    rounds.sort(key=lambda each: each.ratio)
    median = rounds[ROUNDS // 2]
    rest = median.ours.cpu_seconds - median.training - median.encoding

    timed(sweep_command(work / "full", settings | {"training.effort": "full"}))
    full_bits = load_leaderboard(work / "full" / name).set_index("variant").bits_per_unit
    return [
        name,
        f"{median.plain.seconds:.1f}",
        f"{median.ours.seconds:.1f}",
        f"{median.ratio:.2f} ({rounds[0].ratio:.2f} to {rounds[-1].ratio:.2f})",
        f"{(median.bits / full_bits).max() - 1:+.2%}",
        f"{median.training:.1f} / {median.encoding:.1f} / {rest:.1f}",
        f"{rest / median.ours.cpu_seconds:.0%}",
        f"{median.idle.seconds:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--plain-sweep", type=Path, default=SHARED / "tools" / "plain_sweep.py")
    arguments = parser.parse_args()
    start()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        phonemes = sampled(arguments.corpora / "phonemes_cmudict.txt", work / "sample.txt", 30_000)
        corpora = {
            "motifs": [],
            "chess": [str(arguments.corpora / "chess_openings.txt")],
            "phonemes": [str(phonemes)],
        }
        rows = [
            compare(name, files, arguments.plain_sweep, work) for name, files in corpora.items()
        ]
    headings = ["Corpus", "Plain loop, s", "toksweep, s", "Times faster"]
    headings += [
        "Worst bits against full effort",
        "CPU s: trainers / encoders / rest",
        "Rest",
        "No-op, s",
    ]
    print_table(headings, rows)
    print(f"--help: {timed([sys.executable, '-m', 'toksweep', '--help']).seconds:.2f} s")


if __name__ == "__main__":
    main()
