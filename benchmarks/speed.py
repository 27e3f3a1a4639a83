"""A whole sweep against a plain loop over the same 36 variants, on the same splits and cores."""

import argparse
import sys
import tempfile
from pathlib import Path

from measuring import SHARED, Cost, median_round, print_table, sampled, start, sweep_command, timed
from toksweep import load_leaderboard
from toksweep.selection.search import contenders
from toksweep.store.manifest import Results
from toksweep.store.variant import read_resources
from toksweep.training.names import Variant

PLAIN_SWEEP = Path(__file__).with_name("plain_sweep.py")
OBJECTIVE = "ngram_bits_per_unit"


def settings_for(corpus: list[str]) -> dict[str, object]:
    return {"name": "sweep", "corpus.path": corpus, "sweep.vocab_sizes": "grid"}


def speed(name: str, corpus: list[str], work: Path, rounds: int) -> list[object]:
    sweeps: dict[Cost, Path] = {}

    def race(n: int) -> tuple[Cost, Cost]:
        out = work / str(n)
        ours = timed(sweep_command(out, settings_for(corpus)))
        sweep = sweeps[ours] = out / "sweep"
        sizes = ",".join(map(str, sorted(set(load_leaderboard(sweep).requested_size))))
        splits = [sweep / "corpus" / f"{split}.txt" for split in ("train", "validation")]
        return timed([sys.executable, PLAIN_SWEEP, *splits, out / "plain", sizes]), ours

    median = median_round(race, rounds)
    plain, ours = median.first, median.second
    spent = list(map(read_resources, sweeps[ours].glob("variants/*/resources.json")))
    training = sum(variant.train_cpu_seconds or 0 for variant in spent)
    measuring = sum(variant.measure_seconds or 0 for variant in spent)
    shares = f"{training:.1f} / {measuring:.1f} / {ours.cpu_seconds - training - measuring:.1f}"
    return [name, f"{plain.seconds:.1f}", f"{ours.seconds:.1f}", median.ratio, shares]


def worst_losses(name: str, corpus: list[str], work: Path) -> list[object]:
    """The most that a variant loses to full effort: in the families in contention, and the rest."""
    settings = settings_for(corpus) | {"tracking.enabled": False}
    timed(sweep_command(work / "default", settings))
    timed(sweep_command(work / "full", settings | {"training.effort": "full"}))
    default, full = (Results.open(work / effort / "sweep") for effort in ("default", "full"))
    families = contenders(full.rows, full.config)
    ours = {row.variant: row[OBJECTIVE] for row in default.rows}
    losses: dict[bool, list[float]] = {True: [], False: []}
    for row in full.rows:
        contends = Variant.named(row.variant).family in families
        losses[contends].append(ours[row.variant] / row[OBJECTIVE] - 1)
    return [name, *(f"{max(found, default=0):+.2%}" for found in losses.values())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--table", choices=("speed", "loss"), help="print only this one")
    parser.add_argument("--rounds", type=int, default=3)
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
        if arguments.table != "loss":
            headings = ["Corpus", "Plain loop, s", "toksweep, s", "Times faster"]
            print_table(
                [*headings, "CPU s: training / measuring / rest"],
                (speed(name, its, work / name, arguments.rounds) for name, its in corpora.items()),
            )
        if arguments.table != "speed":
            print_table(
                ["Corpus", "Worst loss: contenders", "The rest"],
                (worst_losses(name, files, work / name) for name, files in corpora.items()),
            )


if __name__ == "__main__":
    main()
