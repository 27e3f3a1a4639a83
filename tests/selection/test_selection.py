"""The rule that picks the winner."""

import json

import pytest

from driving import ROOT, measured, prepared, write_corpus
from toksweep.config.load import load_config, with_settings
from toksweep.config.scale import Scale
from toksweep.config.schema import Bounds, Generator, Select
from toksweep.reading.generators import generate
from toksweep.selection.choose import choose, pareto_front
from toksweep.selection.prediction import with_compute
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.training.family import Trainer
from toksweep.training.names import Family
from toksweep.verdict.judge import judge

NGRAM = "ngram_bits_per_unit"
BITS = Select("bits_per_unit", tolerance=0.01)
BPE = {"sweep.algorithms": ["bpe"], "sweep.libraries": ["tokenizers"]}


def row(name, size, bits, strategy="atomic", **figures):
    usual = {"bits_per_unit": bits, "fertility": 1.0, "known_split_rate": 0.0, "roundtrip": 1.0}
    return Row(name, strategy, "bpe", "tokenizers", size, size, figures=usual | figures)


def winner(*rows, select=BITS):
    return choose(rows, select).winner.variant


def test_with_no_compute_stored_the_smallest_takes_a_tie_then_the_objective_then_the_name():
    best = row("best", 4000, 3.0)
    assert winner(best, row("close", 2000, 3.03), row("far", 1000, 3.031)) == "close"
    assert winner(best, row("a", 2000, 3.02), row("b", 2000, 3.01)) == "b"
    assert winner(best, row("b", 2000, 3.01), row("a", 2000, 3.01)) == "a"


def test_under_the_ngram_the_best_score_picks_the_family_and_compute_its_size():
    rows = [
        row("best", 4000, 2, "bytelevel", **{NGRAM: 2.0, "relative_compute": 1.3}),
        row("cheaper size", 2000, 2, "bytelevel", **{NGRAM: 2.008, "relative_compute": 1.2}),
        row("cheaper family", 2000, 2, "superword", **{NGRAM: 2.004, "relative_compute": 1.0}),
    ]
    assert winner(*rows, select=Select(NGRAM)) == "cheaper size"
    assert winner(*rows) == "cheaper family"


def sizes_that_tie(parameters):
    rows = [
        row("small", 1000, 3.0, fertility=0.5),
        row("large", 30_000, 3.02, fertility=0.25),
        row("worse", 8000, 3.1, fertility=0.3),
        row("gpt", 100, 3.0, "baseline", fertility=0.1),
    ]
    return with_compute(rows, Scale(tokens=1, parameters=parameters))


def test_compute_is_parameters_times_tokens_over_the_cheapest_variants():
    # 12 layers of width 768 have 12 * 12 * 768 ** 2 parameters.
    other = 84_934_656
    costs = [(other + size * 768) * tokens for size, tokens in [(1000, 0.5), (30_000, 0.25)]]
    small, large, worse, baseline = (each["relative_compute"] for each in sizes_that_tie(other))
    assert (small, large) == (pytest.approx(costs[0] / costs[1]), 1)
    assert baseline < 1 < worse


@pytest.mark.parametrize(("parameters", "expected"), [(10**5, "small"), (10**9, "large")])
def test_the_least_compute_takes_a_tie(parameters, expected):
    assert winner(*sizes_that_tie(parameters)) == expected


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
    assert winner(*rows, select=Select("coverage", tolerance=0.01)) == "b"


def test_the_front_holds_what_qualifies_and_nothing_beats_in_length_and_model_bits():
    def point(name, bits, fertility, strategy="atomic", **figures):
        # The unigram bits run the other way, and play no part.
        return row(name, 10, 9 - bits, strategy, fertility=fertility, **{NGRAM: bits}, **figures)

    rows = [
        point("good", 2, 1),
        point("twin", 2, 1),
        point("beaten", 3, 0.9),
        point("short", 3, 0.5),
        point("as short", 4, 0.5),
        point("cuts", 1, 0.1, known_split_rate=0.5),
        point("gpt", 1, 0.1, "baseline"),
    ]
    assert [each.variant for each in pareto_front(rows, Select())] == ["short", "good", "twin"]


def verdict_of(tmp_path, *rows):
    return judge(
        rows, load_config(settings={"select.objective": "bits_per_unit"}), Layout(tmp_path)
    )


def test_with_no_qualifier_the_nearest_is_named(tmp_path):
    verdict = verdict_of(
        tmp_path, row("a", 9, 1, known_split_rate=0.5), row("b", 9, 2, roundtrip=0.99)
    )
    assert (verdict.variant, verdict.nearest) == (None, "b")
    assert "it gives back 99% of the lines unchanged, below the minimum of 100%" in verdict.why


def test_the_verdict_explains_what_was_passed_over(tmp_path):
    cuts = row("cuts", 1000, 2.5, "delimiter", known_split_rate=0.2)
    verdict = verdict_of(tmp_path, cuts, row("big", 2000, 2.99), row("small", 1000, 3.0))
    assert verdict.ruled_out == {
        "cuts": "it cuts 20% of the known units, above the limit of 0%",
        "big": "it ties with the winner, but has more entries",
    }
    assert (verdict.unconstrained.other, verdict.unconstrained.lead) == ("cuts", -0.5)
    assert verdict.best_by_size == {"1000": "small", "2000": "big"}
    assert verdict.warnings == []


@pytest.mark.parametrize(("most", "expected"), [(0, "whole"), (0.05, "lucky"), (None, "lucky")])
def test_a_bound_on_known_cuts_also_binds_the_cuts_in_training(most, expected):
    rows = [row("lucky", 10, 1, training_split_rate=0.02), row("whole", 10, 2)]
    select = Select("bits_per_unit", require={"known_split_rate": Bounds(max=most)})
    assert winner(*rows, select=select) == expected


@pytest.mark.parametrize(
    ("bits", "spans", "expected"),
    [(10, 0, "atomic"), (9.8, 0, "atomic"), (9.6, 0, "whitespace"), (10, 0.1, "whitespace")],
)
def test_one_token_for_each_unit_must_beat_atomic_beyond_its_interval(bits, spans, expected):
    def scored(strategy, size, bits, spans):
        figures = {NGRAM: bits, f"{NGRAM}_high": bits + 0.3, "training_span_rate": spans}
        return row(strategy, size, bits, strategy, training_split_rate=0, **figures)

    rows = [scored("atomic", 700, 10, 0), scored("whitespace", 600, bits, spans)]
    assert winner(*rows, select=Select(NGRAM)) == expected
    assert winner(*rows) == "whitespace"


def with_no_merges(config, layout, sizes):
    """These sizes, and the one at which atomic BPE learns nothing, as the search adds it."""
    corpus, family = layout.corpus, Family.named("atomic-bpe-tokenizers")
    smallest = Trainer(family, config, corpus.inventory, corpus.training_lines()).smallest
    listed = with_settings(config, {"sweep.vocab_sizes": [smallest, *sizes]})
    return judge(rows := measured(listed, layout), config, layout), {r.variant: r for r in rows}


@pytest.mark.parametrize("seed", [0, 1])
def test_on_one_line_of_noise_with_no_inventory_atomic_wins(tmp_path, seed):
    line = list(generate(Generator(kind="uniform", lines=1, units_per_line=1000), seed))
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "one.txt", line), **BPE)
    # At 600 entries, whitespace has not yet joined every known unit.
    verdict, rows = with_no_merges(config, layout, [600, 1024])
    assert rows["whitespace-bpe-tokenizers-600"]["training_split_rate"] > 0
    assert rows["whitespace-bpe-tokenizers-1024"]["training_split_rate"] == 0
    assert rows[verdict.variant].strategy == "atomic"
    assert any("the winner is uncertain" in warning for warning in verdict.warnings)


def test_on_uniform_instructions_it_recommends_no_merges_across_units(tmp_path):
    config, layout = prepared(tmp_path, **BPE, **{"corpus.generator.kind": "uniform"})
    verdict, rows = with_no_merges(config, layout, [1024, 4096])
    assert rows[verdict.variant]["fertility"] == 1
    assert any("no better model" in finding for finding in verdict.findings)


def test_on_motifs_it_recommends_tokens_that_span_short_of_the_largest_size(tmp_path):
    config, layout = prepared(tmp_path, **BPE)
    verdict, rows = with_no_merges(config, layout, [1024, 2048, 16384])
    chosen = rows[verdict.variant]
    assert (chosen.strategy, chosen["split_rate"]) == ("atomic", 0)
    assert chosen["fertility"] < 0.7
    assert chosen.requested_size < 16384
    assert verdict.runner_up.is_real
    assert any(
        "one token for each unit, the winner needs" in finding for finding in verdict.findings
    )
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
