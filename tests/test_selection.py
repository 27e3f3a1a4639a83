import csv
import json

import numpy as np
import pytest

from driving import ROOT, measured, prepared, write_corpus
from toksweep.config.load import load_config
from toksweep.config.schema import Bounds, Select
from toksweep.confirm.finalists import pick_finalists
from toksweep.measure.bootstrap import Bootstrap, interval
from toksweep.measure.held_out import GROUP_COLUMNS
from toksweep.selection.choose import choose
from toksweep.selection.leaderboard import pareto_front, write_leaderboard
from toksweep.selection.model_opinion import model_opinion
from toksweep.selection.verdict import judge
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row, read_leaderboard

BITS = Select(objective="bits_per_unit")
BPE = {"sweep.algorithms": ["bpe"], "sweep.libraries": ["tokenizers"]}


def row(name, size, bits, strategy="atomic", **figures):
    usual = {"bits_per_unit": bits, "fertility": 1.0, "known_split_rate": 0.0, "roundtrip": 1.0}
    return Row(name, strategy, "bpe", "tokenizers", size, size, figures=usual | figures)


def winner(*rows, select=BITS):
    return choose(rows, select).winner.variant


def test_within_tolerance_the_smallest_wins_then_the_objective_then_the_name():
    best = row("best", 4000, 3.0)
    assert winner(best, row("close", 2000, 3.03), row("far", 1000, 3.031)) == "close"
    assert winner(best, row("a", 2000, 3.02), row("b", 2000, 3.01)) == "b"
    assert winner(best, row("b", 2000, 3.01), row("a", 2000, 3.01)) == "a"


def test_constraints_bind_and_baselines_never_win():
    rows = [
        row("cuts", 10, 1, known_split_rate=0.001),
        row("gpt", 10, 1, "baseline"),
        row("ok", 99, 9),
    ]
    assert winner(*rows) == "ok"
    assert (
        winner(*rows, select=Select("bits_per_unit", require={"vocab_size": Bounds(max=50)}))
        == "cuts"
    )


def test_an_objective_where_higher_is_better():
    rows = [
        row("a", 10, 1, coverage=0.9),
        row("b", 20, 1, coverage=0.995),
        row("c", 30, 1, coverage=1),
    ]
    assert winner(*rows, select=Select("coverage")) == "b"


def verdict_of(tmp_path, *rows):
    return judge(
        rows, load_config(settings={"select.objective": "bits_per_unit"}), Layout(tmp_path)
    )


def test_with_no_qualifier_the_nearest_is_named(tmp_path):
    verdict = verdict_of(
        tmp_path, row("a", 9, 1, known_split_rate=0.5), row("b", 9, 2, roundtrip=0.99)
    )
    assert (verdict.variant, verdict.nearest) == (None, "b")
    assert "roundtrip is 0.99, below 1" in verdict.why


def test_the_verdict_explains_what_was_passed_over(tmp_path):
    cuts = row("cuts", 1000, 2.5, "delimiter", known_split_rate=0.2)
    verdict = verdict_of(tmp_path, cuts, row("big", 2000, 2.99), row("small", 1000, 3.0))
    assert verdict.ruled_out == {
        "cuts": "known_split_rate is 0.2, above 0",
        "big": "a tie, and 2,000 entries are more",
    }
    assert (verdict.unconstrained.other, verdict.unconstrained.lead) == ("cuts", -0.5)
    assert verdict.best_by_size == {"1000": "small", "2000": "big"}
    assert verdict.warnings == []


@pytest.mark.parametrize(("bigram_bits", "is_named"), [(2.0, True), (2.99, False), (3.5, False)])
def test_the_verdict_names_the_bigram_pick_if_it_is_clearly_another(
    tmp_path, bigram_bits, is_named
):
    large = row("large", 2000, 3, bigram_bits_per_unit=3.0)
    small = row("small", 1000, 4, bigram_bits_per_unit=bigram_bits)
    findings = " ".join(verdict_of(tmp_path, large, small).findings)
    assert ("By bigram_bits_per_unit, small wins" in findings) == is_named


def test_finalists_include_the_picks_that_small_models_prefer():
    rows = [
        row(name, size, bits, strategy, bigram_bits_per_unit=bigram_bits, split_rate=0.0)
        for name, size, bits, bigram_bits, strategy in [
            ("pick", 8000, 3, 3, "atomic"),
            ("second", 9000, 4, 3, "atomic"),
            ("third", 7000, 5, 3, "atomic"),
            ("bigram", 2000, 6, 2, "atomic"),
            ("smallest", 500, 7, 4, "atomic"),
            ("other strategy", 600, 8, 4, "whitespace"),
        ]
    ]
    finalists = pick_finalists(rows, load_config(settings={"confirm.top": 2}))
    assert set(finalists) == {row.variant for row in rows} - {"third"}


def test_a_winner_at_the_edge_of_the_grid_gets_a_warning(tmp_path):
    assert "Add 4000" in verdict_of(tmp_path, row("a", 1000, 3), row("b", 2000, 2)).warnings[0]


def test_pareto_front():
    rows = [row("small", 1, 3), row("good", 2, 2), row("twin", 2, 2), row("worse", 3, 2)]
    assert pareto_front([*rows, row("short", 4, 9, fertility=0.5)]) == {
        "small",
        "good",
        "twin",
        "short",
    }


def test_the_leaderboard_survives_csv_and_runs_no_formula(tmp_path):
    rows = [row("a", 5, 1 / 3), Row("b", "atomic", status="failed", reason='=O, "<s>"')]
    write_leaderboard(tmp_path / "l.csv", rows)
    assert read_leaderboard(tmp_path / "l.csv")[0] == rows[0]
    with (tmp_path / "l.csv").open() as file:
        assert list(csv.DictReader(file))[1]["reason"] == '\'=O, "<s>"'


def test_intervals_cover_about_95_percent():
    """Lines differ in length and repeat, and two variants differ by a known 0.02 tokens a unit."""
    rng, lines, trials = np.random.default_rng(0), 300, 600
    bootstrap, covered = Bootstrap(lines, seed=0), np.zeros(2)
    for _ in range(trials):
        repeats, units = rng.geometric(0.6, lines), rng.integers(3, 40, lines)
        tokens = rng.binomial(units, rng.beta(4, 6, lines))
        resampled = []
        for counts in (tokens, tokens + rng.binomial(units, 0.02)):
            columns = [repeats * (counts if name == "tokens" else units) for name in GROUP_COLUMNS]
            resampled.append(
                bootstrap.resampled(np.column_stack(columns).astype(float))["fertility"]
            )
        bounds = interval(resampled[0]), interval(resampled[1] - resampled[0])
        covered += [
            low <= truth <= high for (low, high), truth in zip(bounds, (0.4, 0.02), strict=True)
        ]
    print("coverage of a metric and of a paired difference:", covered / trials)
    assert covered / trials == pytest.approx([0.95, 0.95], abs=0.025)


def test_repeating_every_held_out_line_does_not_narrow_the_intervals(tmp_path, corpus):
    lines, widths = corpus.read_text().splitlines(), []
    for repeats in (1, 20):
        held_out = write_corpus(tmp_path / "held.txt", lines[:40] * repeats)
        grid = {
            "sweep.strategies": "atomic",
            "sweep.vocab_sizes": 500,
            "corpus.validation": str(held_out),
        }
        (found,) = measured(*prepared(tmp_path, corpus, **BPE, **grid))
        widths.append(found["fertility_high"] - found["fertility_low"])
    assert widths[0] == pytest.approx(widths[1])
    assert widths[0] > 0


def test_on_uniform_instructions_it_recommends_no_merges_across_units(tmp_path):
    settings = {"corpus.generator.kind": "uniform", "sweep.vocab_sizes": [700, 1024, 4096]}
    config, layout = prepared(tmp_path, **BPE, **settings)
    chosen = choose(measured(config, layout), config.select).winner
    assert chosen["fertility"] == 1


def test_on_motifs_it_recommends_atomic_short_of_the_largest_size(tmp_path):
    config, layout = prepared(tmp_path, **BPE, **{"sweep.vocab_sizes": [1024, 2048, 16384]})
    verdict = judge(measured(config, layout), config, layout)
    assert verdict.variant == "atomic-bpe-tokenizers-2048"
    assert verdict.runner_up.is_real
    assert verdict.warnings == []


def test_the_classic_case(tmp_path):
    config, layout = prepared(
        tmp_path, files=[ROOT / "configs" / "classic.yaml"], **{"sweep.algorithms": "bpe"}
    )
    assert min(layout.corpus.summary.split_lines.values()) >= 4
    for found in measured(config, layout):
        entries = json.loads(layout.variant(found.variant).tokenizer.read_text())["model"]["vocab"]
        spans = any(entry.count("▁") > 1 for entry in entries)
        if found.strategy == "whitespace":
            assert found.vocab_size < 800
            assert not spans
        elif found.strategy == "delimiter":
            # Most pairs here tie in count, and SentencePiece's order of ties cuts fewer.
            assert found["split_rate"] > (0.5 if found.library == "tokenizers" else 0.1)
            assert found["straddle_rate"] > 0
        else:
            assert spans
            assert found["split_rate"] == 0


@pytest.mark.parametrize(
    ("rival_bits", "spread", "opinion"),
    [
        (3.3, 0.01, "agrees"),
        (3.0, 0.001, "agrees"),
        (2.7, 0.01, "disagrees"),
        (2.9, 0.2, "cannot tell"),
    ],
)
def test_the_models_opinion(rival_bits, spread, opinion):
    pick = row("pick", 10, 3, lm_bits_per_unit=3.0, lm_bits_per_unit_sd=spread)
    rival = row("rival", 10, 4, lm_bits_per_unit=rival_bits, lm_bits_per_unit_sd=spread)
    assert model_opinion([pick, rival], BITS, seeds=3).startswith(f"The language model {opinion}")
