"""How much does the cheap pick cost a trained language model? docs/study.md has the answer.

Trains a model on every variant of the study's corpora, and adds each corpus to a CSV when it is
done, so that a stopped study resumes. With --tables-only it trains nothing.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas

from measuring import SHARED
from study_design import BUDGETS, CORPORA, USUAL
from study_tables import print_tables
from study_variants import Candidate, candidates, prepared_sweep


def run_study(corpora: Sequence[str], folder: Path, csv: Path) -> None:
    done = set(pandas.read_csv(csv).corpus) if csv.exists() else set()
    corpora, started = [name for name in corpora if name not in done], time.perf_counter()
    with tempfile.TemporaryDirectory() as work, multiprocessing.get_context("spawn").Pool() as pool:
        # The pool makes the tokenizers of later corpora while this process trains the models.
        pending = {
            sweep.corpus: pool.map_async(
                partial(candidates, sweep), CORPORA[sweep.corpus].scale.families, 1
            )
            for sweep in pool.map(partial(prepared_sweep, folder=folder, work=Path(work)), corpora)
        }
        for corpus, families in pending.items():
            found = [candidate for family in families.get() for candidate in family]
            table = pandas.DataFrame(modelled(corpus, found))
            table.to_csv(csv, mode="a", header=not csv.exists(), index=False, float_format="%.5g")
            print(f"{corpus}: {len(table)} variants, {time.perf_counter() - started:.0f} s in all")


def modelled(corpus: str, found: Sequence[Candidate]) -> Iterator[dict[str, object]]:
    """The rows of the CSV: the cheap figures of each variant, and its models' bits."""
    from study_models import held_out_bits

    scale = CORPORA[corpus].scale
    found = sorted(found, key=lambda candidate: (candidate.vocab_size, candidate.variant))
    runs = [(candidate, seed) for candidate in found for seed in range(scale.seeds)]
    stacks = [runs[n : n + scale.models_at_once] for n in range(0, len(runs), scale.models_at_once)]
    bits = np.concatenate([held_out_bits(stack, scale) for stack in stacks])
    for candidate, own in zip(found, np.split(bits, len(found)), strict=True):
        validation, test = own[..., 0], own[..., 1]
        row: dict[str, object] = {
            "corpus": corpus,
            "variant": candidate.variant,
            "vocab_size": candidate.vocab_size,
            "training_units": candidate.splits["train"].units,
            **candidate.figures,
        }
        for n, budget in enumerate(BUDGETS):
            best = test[range(scale.seeds), validation[:, : n + 1].argmin(axis=1)]
            row |= {f"best_{budget}": best.mean(), f"last_{budget}": test[:, n].mean()}
            if budget == USUAL:
                row["seed_gap"] = np.ptp(best)
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="benchmarks/study.csv holds the documented figures")
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--tables-only", action="store_true")
    arguments = parser.parse_args()
    if not arguments.tables_only:
        run_study(arguments.only, arguments.corpora, arguments.csv)
    print_tables(pandas.read_csv(arguments.csv))


if __name__ == "__main__":
    main()
