"""Does the size that toksweep picks suit models of real size? docs/study.md has the answer.

    python benchmarks/sizes.py english.txt                        # about 20 minutes of one core
    python benchmarks/sizes.py english.txt --megabytes 1 --agree  # about 15 minutes

benchmarks/english.py makes the text. Each corpus is swept once at every size, and the stored
figures are then ranked for each model. With --agree, real sweeps of all the default strategies
also search for a stated model's size, to see whether `run`, `--quick` and `best` pick the same.
"""

import argparse
import json
import random
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from measuring import SHARED, print_table, sweep_command, timed
from toksweep.config.objectives import COMPUTE
from toksweep.config.schema import Model
from toksweep.selection.choose import choose
from toksweep.selection.prediction import scale_of, with_predictions
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results

# The models of Tao et al. (2024): parameters beside the embeddings, training tokens, and the range
# of good sizes in 1,024s. A range spans the sizes whose unigram-normalised loss, at equal FLOPs, is
# within 0.07 of the best in exp_data.csv of github.com/sail-sg/scaling-with-vocab.
TAO = (
    (33e6, 1.0e9, 4, 10),
    (85e6, 2.7e9, 6, 32),
    (151e6, 5.0e9, 6, 32),
    (316e6, 11e9, 16, 24),
    (632e6, 27e9, 16, 64),
    (1130e6, 54e9, 10, 48),
)
SHOWN = {"10M": 1e7, "30M": 3e7, "100M": 1e8, "300M": 3e8, "1B": 1e9, "7B": 7e9}
CHECKED = sorted({*SHOWN.values(), *(1e7 * 700 ** (step / 60) for step in range(61))})
LARGEST_SIZE = {1: 2**16, 3: 2**17, 10: 2**18, 12: 2**18}  # for each corpus size in MB
_NOT_CODE = {"test", "tests", "site-packages", "encodings", "pydoc_data"}
_UNTRACKED = {"units.kind": "text", "tracking.enabled": False}


@dataclass(frozen=True)
class Pick:
    row: Row
    extra_compute: float  # as a share of that of its family's cheapest size

    def __str__(self) -> str:
        other = "" if self.row.strategy == "bytelevel" else f" ({self.row.strategy})"
        return f"{self.row.vocab_size:,}{other}"


def pick(sweep: Results, parameters: float, tokens: float = 0) -> Pick:
    config = replace(sweep.config, model=Model(int(tokens) or None, parameters=int(parameters)))
    rows = with_predictions(sweep.rows, config, scale_of(config, sweep.layout.corpus.summary))
    winner = choose(rows, config.select).winner
    assert winner
    cheapest = min(row[COMPUTE] for row in rows if row.family == winner.family and row.has(COMPUTE))
    return Pick(winner, winner[COMPUTE] / cheapest - 1)


def print_tables(sweeps: Mapping[str, Results]) -> None:
    english = {name: sweep for name, sweep in sweeps.items() if name.startswith("English")}
    print_table(
        ["Parameters", "Tokens", "Good sizes", *english],
        [
            [f"{parameters / 1e6:,.0f}M", f"{tokens / 1e9:g}B", f"{low}k to {high}k"]
            + [_judged(pick(sweep, parameters, tokens), low, high) for sweep in english.values()]
            for parameters, tokens, low, high in TAO
        ],
    )
    print_table(
        ["Corpus", *SHOWN, "Ever falls", "Most extra compute"],
        [[name, *_as_the_model_grows(sweep)] for name, sweep in sweeps.items()],
    )


def _judged(picked: Pick, low: int, high: int) -> str:
    return f"{picked}" if low <= picked.row["vocab_size"] / 1024 <= high else f"{picked} (outside)"


def _as_the_model_grows(sweep: Results) -> list[object]:
    picks = {parameters: pick(sweep, parameters) for parameters in CHECKED}
    sizes = [each.row["vocab_size"] for each in picks.values()]
    extra = max(each.extra_compute for parameters, each in picks.items() if parameters >= 3e7)
    falls = "no" if sizes == sorted(sizes) else "yes"
    return [*(picks[parameters] for parameters in SHOWN.values()), falls, f"{extra:.1%}"]


def agreement(name: str, corpus: Path, out: Path) -> Iterator[list[object]]:
    """For each model: the picks of `run`, of `--quick`, and of `best` on a sweep for no model."""
    plain = swept(corpus, out, "plain", {}).layout.folder
    for model in ("30M", "300M", "7B"):
        stated = {"model.parameters": int(SHOWN[model])}
        full = swept(corpus, out, "full", stated)
        quick = swept(corpus, out, "quick", stated | {"sweep.quick": True})
        best = [sys.executable, "-m", "toksweep", "best", plain, "--json", "--parameters", model]
        verdict = json.loads(subprocess.check_output(list(map(str, best))))
        asks = any("sizes that were not trained" in warning for warning in verdict["warnings"])
        picks = (full.manifest.winner, quick.manifest.winner, verdict["variant"])
        yield [name, model, *picks, "yes" if asks else "no"]


def swept(corpus: Path, out: Path, name: str, settings: Mapping[str, object]) -> Results:
    name = f"{corpus.stem}-{name}"
    timed(sweep_command(out, {"name": name, "corpus.path": str(corpus), **_UNTRACKED, **settings}))
    return Results.open(out / name)


def corpora(english: Path, ntrex: Path, megabytes: int) -> dict[str, list[str]]:
    """Seeded samples. The mix has up to a quarter each of German and Russian, as NTREX allows."""
    prose = english.read_text("utf-8").splitlines()
    if megabytes == 12:
        return {"English": prose}
    library, code = Path(sysconfig.get_path("stdlib")), []
    for file in sorted(library.rglob("*.py")):
        if not _NOT_CODE & set(file.relative_to(library).parts):
            lines = file.read_text("utf-8", "ignore").splitlines(keepends=True)
            code += ["".join(lines[start : start + 100]) for start in range(0, len(lines), 100)]
    table = [line.split("\t") for line in ntrex.read_text("utf-8").splitlines()]
    german, russian = ([row[2] for row in table if row[1] == tag] for tag in ("deu", "rus"))
    mix = _sample(german, megabytes / 4) + _sample(russian, megabytes / 4)
    each = (megabytes - len("".join(mix).encode()) / 1e6) / 2
    mix = _sample(mix + _sample(prose, each) + _sample(code, each), 2 * megabytes)
    return {"English": _sample(prose, megabytes), "Python": _sample(code, megabytes), "Mix": mix}


def _sample(records: Sequence[str], megabytes: float) -> list[str]:
    taken, size = [], 0
    for record in random.Random(0).sample(records, len(records)):
        if size >= megabytes * 1e6:
            break
        taken.append(record)
        size += len(record.encode())
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="the 12 MB that benchmarks/english.py writes")
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora", help="with NTREX")
    parser.add_argument("--megabytes", nargs="+", type=int, choices=LARGEST_SIZE)
    parser.add_argument("--strategies", nargs="+", default=["bytelevel", "superword"])
    parser.add_argument("--agree", action="store_true", help="also compare run, --quick and best")
    arguments = parser.parse_args()
    ntrex, sweeps = arguments.corpora / "parallel_ntrex.tsv", {}
    agreed: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        for megabytes in arguments.megabytes or LARGEST_SIZE:
            sizes = [2**power for power in range(10, LARGEST_SIZE[megabytes].bit_length())]
            grid = {"sweep.vocab_sizes": sizes, "sweep.strategies": arguments.strategies}
            for kind, records in corpora(arguments.english, ntrex, megabytes).items():
                name, file = f"{kind}, {megabytes} MB", out / f"{kind}{megabytes}.jsonl"
                file.write_text("".join(json.dumps(record) + "\n" for record in records))
                sweeps[name] = swept(file, out, "all", grid | {"training.sample_mb": 10})
                agreed += agreement(name, file, out) if arguments.agree else []
        print_tables(sweeps)
    if agreed:
        print_table(["Corpus", "Model", "run", "--quick", "best", "best asks for sizes"], agreed)


if __name__ == "__main__":
    main()
