"""How much does the cheap pick cost a trained language model? docs/study.md has the answer.

Trains a model on every variant of the study's corpora, and adds the figures to a CSV as they
come, so that a stopped study resumes. With --tables-only it trains nothing.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas

from measuring import SHARED
from study_design import BUDGETS, CORPORA
from study_tables import print_tables
from study_variants import Candidate, candidates, prepared_sweep


def run_study(corpora: Sequence[str], folder: Path, csv: Path) -> None:
    done = set(pandas.read_csv(csv, index_col=["corpus", "variant"]).index if csv.exists() else ())
    for corpus in corpora:
        with tempfile.TemporaryDirectory() as work:
            sweep = prepared_sweep(corpus, folder, Path(work))
            families = CORPORA[corpus].families.items()
            found = [each for family in families for each in candidates(sweep, *family)]
        for candidate in found:
            if (corpus, candidate.variant) not in done:
                print(corpus, candidate.variant, flush=True)
                figures = modelled(candidate, CORPORA[corpus].budgets)
                pandas.DataFrame([{"corpus": corpus, **figures}]).to_csv(
                    csv, mode="a", header=not csv.exists(), index=False, float_format="%.6g"
                )


def modelled(candidate: Candidate, budgets: Sequence[int]) -> dict[str, object]:
    """A variant's cheap figures, and its model's test bits at the best checkpoint so far."""
    from study_models import held_out_bits

    row: dict[str, object] = {
        "variant": candidate.variant,
        "vocab_size": candidate.vocab_size,
        "training_units": candidate.splits["train"].units,
        **candidate.figures,
    }
    row |= {f"best_{budget}": None for budget in BUDGETS}
    checkpoints = list(held_out_bits(candidate, budgets))
    return row | {f"best_{b}": min(checkpoints[: n + 1])[1] for n, b in enumerate(budgets)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="benchmarks/study.csv holds the documented figures")
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora", help="with english.txt")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--tables-only", action="store_true")
    arguments = parser.parse_args()
    if not arguments.tables_only:
        run_study(arguments.only, arguments.corpora, arguments.csv)
    print_tables(pandas.read_csv(arguments.csv))


if __name__ == "__main__":
    main()
