"""What a corpus of a gigabyte costs. It needs `pip install rustbpe`, and shards.py's folder.

race    one byte-level variant against rustbpe, which trains on all of the text
growth  the sweep's folder and peak memory, on a tenth of the text and on all of it
cores   reading generated instructions on one core and on two
"""

import argparse
import json
import random
import sys
import tempfile
from itertools import islice
from pathlib import Path

import tiktoken
from tiktoken.load import load_tiktoken_bpe
from tokenizers import Tokenizer

from measuring import Cost, median_round, print_table, start, sweep_command, timed
from toksweep.config.schema import Generator, Grid
from toksweep.reading.generators import generate
from toksweep.store.files import file_digest
from toksweep.units.word_patterns import pattern_of

ENTRIES, CAP_MB = 32_768, 8000
PATTERN = pattern_of(Grid.word_pattern)
RUSTBPE = Path(__file__).with_name("rustbpe_training.py")
ONE_VARIANT = {
    "name": "sweep",
    "sweep.strategies": ["bytelevel"],
    "sweep.algorithms": ["bpe"],
    "sweep.vocab_sizes": [ENTRIES],
}


def one_variant(corpus: Path, out: Path, cap_mb: float | None = None) -> Cost:
    """The whole command, with its export, report and MLflow."""
    return timed(sweep_command(out, ONE_VARIANT | {"corpus.path": str(corpus)}), cap_mb)


def race(shards: Path, form: str, work: Path, rounds: int) -> list[object]:
    ranks = work / f"{form}.tiktoken"

    def both(n: int) -> tuple[Cost, Cost]:
        ours = one_variant(shards / form, work / f"{form}{n}")
        return ours, timed([sys.executable, RUSTBPE, shards / form, ENTRIES, PATTERN, ranks])

    median = median_round(both, rounds)
    with (shards / "held_out.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    winner = Tokenizer.from_file(str(work / f"{form}0" / "sweep" / "best" / "tokenizer.json"))
    ours = sum(map(len, winner.encode_batch_fast(texts, add_special_tokens=False)))
    rival = tiktoken.Encoding(
        form, pat_str=PATTERN, mergeable_ranks=load_tiktoken_bpe(str(ranks)), special_tokens={}
    )
    theirs = sum(map(len, rival.encode_ordinary_batch(texts)))
    seconds = (f"{cost.seconds:.0f}" for cost in (median.first, median.second))
    return [form, *seconds, median.ratio, f"{ours / theirs - 1:+.2%}"]


def growth(shards: Path, work: Path) -> list[list[object]]:
    rows: list[list[object]] = []
    figures = []
    for name in ("tenth", "jsonl"):
        cost = one_variant(shards / name, work / name, CAP_MB)
        figures.append((megabytes(work / name / "sweep"), cost.peak_mb, cost.seconds))
        rows.append([f"{megabytes(shards / name):,.0f} MB", *(f"{n:,.0f}" for n in figures[-1])])
    ratios = (f"{large / small:.2f}" for small, large in zip(*figures, strict=True))
    return [*rows, ["Ratio", *ratios]]


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def write_instructions(file: Path, size_mb: float) -> None:
    """Each line joins two generated ones, which is far quicker than generating all of them."""
    halves = list(islice(generate(Generator(lines=10**9, units_per_line=16), 0), 200_000))
    rng = random.Random(0)
    with file.open("w") as lines:
        while lines.tell() < size_mb * 1e6:
            pairs = zip(rng.choices(halves, k=10_000), rng.choices(halves, k=10_000), strict=True)
            lines.writelines(f"{first} {second}\n" for first, second in pairs)


def cores(work: Path, size_mb: float, rounds: int) -> list[object]:
    """Snakemake is asked only for the corpus folder, so the time is that of reading."""
    write_instructions(corpus := work / "instructions.txt", size_mb)
    settings = {"name": "sweep", "corpus.path": str(corpus)}

    def read(count: int, n: int) -> Cost:
        command = sweep_command(work / f"{count}-{n}", settings)
        return timed([*command, "--cores", count, "--", "corpus/digests.json"])

    median = median_round(lambda n: (read(1, n), read(2, n)), rounds)
    one, two = (
        {file.name: file_digest(file) for file in (work / f"{count}-0/sweep/corpus").iterdir()}
        for count in (1, 2)
    )
    seconds = (f"{cost.seconds:.0f}" for cost in (median.first, median.second))
    return [f"{size_mb:,.0f} MB", *seconds, median.ratio, "yes" if one == two else "NO"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=("race", "growth", "cores"))
    parser.add_argument("--shards", type=Path, default=Path("shards"))
    parser.add_argument("--formats", nargs="+", default=["jsonl", "parquet"])
    parser.add_argument("--megabytes", type=float, default=1000, help="of instructions")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    shards, rounds = arguments.shards.resolve(), arguments.rounds
    start()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if arguments.table == "race":
            print_table(
                ["Format", "toksweep, s", "rustbpe, s", "Ratio", "More held-out tokens"],
                (race(shards, form, work, rounds) for form in arguments.formats),
            )
        elif arguments.table == "growth":
            print_table(
                ["Corpus", "Folder, MB", "Peak memory, MB", "Seconds"], growth(shards, work)
            )
        else:
            print_table(
                ["Instructions", "One core, s", "Two cores, s", "Times faster", "Same bytes"],
                [cores(work, arguments.megabytes, rounds)],
            )


if __name__ == "__main__":
    main()
