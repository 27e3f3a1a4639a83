"""How well does each cheap metric predict a trained language model's bits?

Trains the confirm stage's model on every distinct variant of six corpora, and adds the figures to
a CSV as they come, so a stopped study resumes. With --tables-only it trains nothing.
"""

import argparse
import multiprocessing
import statistics
import tempfile
from pathlib import Path
from typing import Any

import pandas

import toksweep
from measuring import SHARED, print_table, sampled, start
from toksweep.config.objectives import LM_BITS, OBJECTIVES
from toksweep.config.schema import Select
from toksweep.selection.choose import choose
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results

# The split of corpora was fixed before any figure was seen.
DECIDE, CHECK = ("motifs", "chess", "drugs"), ("phonemes", "smiles", "sinhala")
# Few variants of one corpus at ten times the text, to see whether the ranking holds.
MORE_TEXT = "phonemes-whole"
CANDIDATES = (
    "bits_per_unit",
    "bigram_bits_per_unit",
    "fertility",
    "renyi_efficiency",
    "split_rate",
    "vocab_size",
)
SHARED_SETTINGS = {
    "sweep.strategies": ["whitespace", "delimiter", "atomic", "presplit", "bytelevel"],
    "sweep.libraries": ["sentencepiece"],
    "tracking.enabled": False,
    "confirm.seeds": 2,
    # More than any corpus here has, so the model sees the text that the cheap metrics see.
    "confirm.train_units": 1_000_000,
}


def corpora(folder: Path, work: Path) -> dict[str, dict[str, Any]]:
    def sample(name: str, lines: int) -> str:
        return str(sampled(folder / name, work / name, lines, header=name.endswith(".csv")))

    def sizes(*values: int) -> dict[str, Any]:
        return {"sweep.vocab_sizes": list(values)}

    return {
        "motifs": {"corpus.generator.lines": 3000} | sizes(768, 1536, 4096),
        "chess": {"corpus.path": str(folder / "chess_openings.txt")} | sizes(832, 1536, 4096),
        "drugs": {"corpus.path": sample("drugs_nhs.txt", 8000), "units.kind": "alphanumeric"}
        | sizes(3072, 6144),
        "phonemes": {"corpus.path": sample("phonemes_cmudict.txt", 14_000)}
        | sizes(400, 1024, 3072),
        "smiles": {"corpus.path": sample("smiles_hiv.csv", 2400), "corpus.column": "smiles"}
        | {"units.kind": "smiles"}
        | sizes(512, 2048),
        "sinhala": {"corpus.path": sample("sinhala_flores.txt", 1800), "units.kind": "graphemes"}
        | sizes(1280, 3072),
        MORE_TEXT: {"corpus.path": str(folder / "phonemes_cmudict.txt")}
        | {"sweep.strategies": ["atomic"], "sweep.algorithms": ["bpe"]}
        | sizes(400, 1024, 3072, 8192),
    }


def modelled(job: tuple[Path, Row]) -> dict[str, Any]:
    from toksweep.confirm.stage import confirm_variant

    sweep, row = job
    results = Results.open(sweep)
    model = confirm_variant(row.variant, results.config, results.layout)
    bits = [run["bits_per_unit"] for run in model["runs"]]
    figures = {metric: row[metric] for metric in (*CANDIDATES, "known_split_rate", "roundtrip")}
    figures |= {LM_BITS: statistics.mean(bits), "sd": statistics.stdev(bits)}
    print(sweep.name, row.variant, f"{figures[LM_BITS]:.3f}", flush=True)
    identity = {"corpus": sweep.name, "variant": row.variant, "strategy": row.strategy}
    return identity | {"training_units": model["training_units"]} | figures


def run_study(folder: Path, csv: Path) -> None:
    done = set(pandas.read_csv(csv, index_col=["corpus", "variant"]).index if csv.exists() else ())
    with tempfile.TemporaryDirectory() as work:
        jobs = []
        for name, settings in corpora(folder, Path(work)).items():
            sweep = toksweep.run(out=work, settings={"name": name} | SHARED_SETTINGS | settings)
            results = Results.open(sweep)
            # A vocabulary that stops short is the same file at several sizes.
            digests = results.manifest.tokenizers
            distinct = {digests[r.variant]: r for r in reversed(results.rows) if r.status == "ok"}
            jobs += [(sweep, row) for row in distinct.values() if (name, row.variant) not in done]
        with multiprocessing.get_context("spawn").Pool() as pool:
            for figures in pool.imap(modelled, jobs):
                pandas.DataFrame([figures]).to_csv(
                    csv, mode="a", header=not csv.exists(), index=False, float_format="%.6g"
                )


def correlation(table: pandas.DataFrame, metric: str) -> float:
    """Spearman's, signed so that 1 means that the metric's better variants are the model's too."""
    ranks = table[metric].rank(ascending=OBJECTIVES[metric])
    return float(ranks.corr(table[LM_BITS].rank()))


def regret(table: pandas.DataFrame, metric: str, *, constrained: bool) -> float:
    """How much worse the model is with toksweep's pick by this metric than with its own."""
    rows = [
        Row(r["variant"], r["strategy"], vocab_size=int(r["vocab_size"]), figures=r)
        for r in table.to_dict("records")
    ]
    choice = choose(rows, Select(metric) if constrained else Select(metric, require={}))
    assert choice.winner
    return choice.winner[LM_BITS] / min(row[LM_BITS] for row in choice.qualified) - 1


def print_tables(figures: pandas.DataFrame) -> None:
    tables = {name: figures[figures.corpus == name] for name in (*DECIDE, *CHECK)}
    measures: dict[str, Any] = {
        "Rank correlation": (correlation, "{:+.2f}"),
        "Regret, no constraints": (lambda t, m: regret(t, m, constrained=False), "{:.1%}"),
        "Regret, default constraints": (lambda t, m: regret(t, m, constrained=True), "{:.1%}"),
    }
    for title, (measure, form) in measures.items():
        rows = []
        for metric in CANDIDATES:
            cells = [f"`{metric}`"]
            for group in (DECIDE, CHECK):
                values = [measure(tables[name], metric) for name in group]
                cells += [*map(form.format, values), f"**{form.format(statistics.mean(values))}**"]
            rows.append(cells)
        print_table([title, *DECIDE, "mean", *CHECK, "mean"], rows)

    strategies = SHARED_SETTINGS["sweep.strategies"]
    assert isinstance(strategies, list)
    rows = []
    for name, table in tables.items():
        best = table.groupby("strategy")[LM_BITS].min()
        cells = [name, str(len(table)), f"{table.training_units.max():,}"]
        cells += [f"{best[s]:.3f}" if s in best else "" for s in strategies]
        rows.append([*cells, f"{(table.sd / table[LM_BITS]).median():.1%}"])
    print_table(["Best model bits", "variants", "training units", *strategies, "seed spread"], rows)

    more = figures[figures.corpus == MORE_TEXT]
    compared = figures[
        figures.corpus.isin(["phonemes", MORE_TEXT]) & figures.variant.isin(more.variant)
    ]
    bits = compared.pivot_table(LM_BITS, "training_units", "vocab_size").map("{:.3f}".format)
    print_table(
        ["Training units", *(f"{size:,}" for size in bits.columns)],
        [[f"{units:,}", *row.replace("nan", "")] for units, row in bits.iterrows()],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="benchmarks/study.csv holds the documented figures")
    parser.add_argument("--corpora", type=Path, default=SHARED / "corpora")
    parser.add_argument("--tables-only", action="store_true")
    arguments = parser.parse_args()
    if not arguments.tables_only:
        start()
        run_study(arguments.corpora, arguments.csv)
    print_tables(pandas.read_csv(arguments.csv))


if __name__ == "__main__":
    main()
