"""A whole sweep against a plain loop over the same 36 variants, on the same splits and cores."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measuring import SHARED, print_table, sampled, start, sweep_command, timed
from toksweep import load_leaderboard


def compare(name: str, corpus: list[str], plain_sweep: Path, work: Path) -> list[object]:
    settings: dict[str, object] = {"name": name, "corpus.path": corpus}
    command, sweep = sweep_command(work / name, settings), work / name / name
    ours = timed(command)
    idle = timed(command)
    board = load_leaderboard(sweep).set_index("variant")
    spent = [json.loads(file.read_text()) for file in sweep.glob("variants/*/resources.json")]
    training = sum(variant["train_cpu_seconds"] for variant in spent)
    encoding = sum(variant["encode_cpu_seconds"] for variant in spent)

    sizes = ",".join(map(str, sorted(set(board.requested_size))))
    splits = [sweep / "corpus" / f"{split}.txt" for split in ("train", "validation")]
    plain = timed([sys.executable, plain_sweep, *splits, work / f"{name}-plain", sizes])

    full = timed(sweep_command(work / "full", settings | {"training.effort": "full"}))
    full_bits = load_leaderboard(work / "full" / name).set_index("variant").bits_per_unit
    return [
        name,
        f"{plain.seconds:.1f}",
        f"{ours.seconds:.1f}",
        f"{plain.seconds / ours.seconds:.2f}",
        f"{full.seconds:.1f}",
        f"{(board.bits_per_unit / full_bits).max() - 1:+.2%}",
        f"{training:.1f} / {encoding:.1f} / {ours.cpu_seconds - training - encoding:.1f}",
        f"{1 - (training + encoding) / ours.cpu_seconds:.0%}",
        f"{idle.seconds:.1f}",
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
    headings = ["Corpus", "Plain loop, s", "toksweep, s", "Times faster", "Full effort, s"]
    headings += ["Worst bits against full", "CPU s: trainers / encoders / rest", "Rest", "No-op, s"]
    print_table(headings, rows)
    print(f"--help: {timed([sys.executable, '-m', 'toksweep', '--help']).seconds:.2f} s")


if __name__ == "__main__":
    main()
