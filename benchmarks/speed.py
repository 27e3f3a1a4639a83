"""A whole sweep against a plain loop over the same 36 variants, on the same splits and cores."""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import SHARED, Cost, print_table, sampled, start, sweep_command, timed
from toksweep import load_leaderboard
from toksweep.selection.search import MARGIN, contenders
from toksweep.store.manifest import Results
from toksweep.store.variant import read_resources
from toksweep.training.names import Variant

PLAIN_SWEEP = Path(__file__).with_name("plain_sweep.py")
OBJECTIVE = "ngram_bits_per_unit"


@dataclass(frozen=True)
class Round:
    sweep: Path
    ours: Cost
    plain: Cost

    @property
    def ratio(self) -> float:
        return self.plain.seconds / self.ours.seconds


def race(settings: dict[str, object], out: Path) -> Round:
    ours, sweep = timed(sweep_command(out, settings)), out / str(settings["name"])
    sizes = ",".join(map(str, sorted(set(load_leaderboard(sweep).requested_size))))
    splits = [sweep / "corpus" / f"{split}.txt" for split in ("train", "validation")]
    return Round(sweep, ours, timed([sys.executable, PLAIN_SWEEP, *splits, out / "plain", sizes]))


def worst_losses(sweep: Path, at_full_effort: Path) -> str:
    """The most that a variant loses to full effort: in the families in contention, and the rest."""
    full = Results.open(at_full_effort)
    families = contenders(full.rows, full.config.select, MARGIN)
    ours = {row.variant: row[OBJECTIVE] for row in Results.open(sweep).rows}
    losses: dict[bool, list[float]] = {True: [], False: []}
    for row in full.rows:
        contends = Variant.named(row.variant).family in families
        losses[contends].append(ours[row.variant] / row[OBJECTIVE] - 1)
    return " / ".join(f"{max(found, default=0):+.2%}" for found in losses.values())


def compare(name: str, corpus: list[str], work: Path, count: int) -> list[object]:
    """The figures of the round with the median ratio."""
    settings: dict[str, object] = {"name": name, "corpus.path": corpus, "sweep.vocab_sizes": "grid"}
    rounds = [race(settings, work / f"{name}-{n}") for n in range(count)]
    rounds.sort(key=lambda each: each.ratio)
    median = rounds[count // 2]
    spent = list(map(read_resources, median.sweep.glob("variants/*/resources.json")))
    training = sum(variant.train_cpu_seconds or 0 for variant in spent)
    measuring = sum(variant.measure_seconds or 0 for variant in spent)
    idle = timed(sweep_command(median.sweep.parent, settings))
    full = {"training.effort": "full", "tracking.enabled": False}
    timed(sweep_command(work / "full", settings | full))
    return [
        name,
        f"{median.plain.seconds:.1f}",
        f"{median.ours.seconds:.1f}",
        f"{median.ratio:.2f} ({rounds[0].ratio:.2f} to {rounds[-1].ratio:.2f})",
        worst_losses(median.sweep, work / "full" / name),
        f"{training:.1f} / {measuring:.1f} / {median.ours.cpu_seconds - training - measuring:.1f}",
        f"{idle.seconds:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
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
        headings = ["Corpus", "Plain loop, s", "toksweep, s", "Times faster"]
        headings += ["Worst loss: contenders / rest", "CPU s: training / measuring / rest"]
        rows = (compare(name, files, work, arguments.rounds) for name, files in corpora.items())
        print_table([*headings, "Nothing to do, s"], rows)
    print(f"--help: {timed([sys.executable, '-m', 'toksweep', '--help']).seconds:.2f} s")


if __name__ == "__main__":
    main()
