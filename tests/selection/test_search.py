"""The size search of `vocab_sizes: auto`, and `--quick`."""

import argparse
import inspect
import json
import math
import random
import typing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driving import command, motif_lines, prepared, scheduled, stamps, swept, write_corpus
from toksweep.config.schema import Bounds, Config, Select, Units
from toksweep.measuring.family import train_family
from toksweep.selection import screening
from toksweep.selection.ladder import ladder, missing_sizes
from toksweep.selection.screening import screened
from toksweep.selection.search import contenders
from toksweep.store.leaderboard import Row
from toksweep.training.plan import make_plan

BITS = Select("bits_per_unit", tolerance=0.01)


def row(family, size, bits, actual=None, cuts=0.0):
    figures = {"bits_per_unit": bits, "known_split_rate": cuts, "roundtrip": 1.0}
    return Row(f"{family}-{size}", *family.split("-"), size, actual or size, figures=figures)


def searched(rungs, bits, select=BITS, most=math.inf, **sections):
    """The sizes that end up tried, starting from the usual grid."""

    def measure(size):
        return row("atomic-bpe-tokenizers", size, bits(min(size, most)), min(size, most))

    rows = [measure(size) for size in (1024, 2048, 4096)]
    while sizes := missing_sizes(rungs, rows, Config(select=select, **sections)):
        rows.append(measure(sizes[0]))
    return sorted(row.requested_size for row in rows)


def test_the_ladder():
    # 676 + 32, 64, 128, 256 and 512, each rounded up to a multiple of 16; at most 676 + 5,000.
    assert ladder(676, 20_000) == [676, 720, 752, 816, 944, 1024, 1200, 2048, 4096]
    assert ladder(676, 10) == [676]
    assert ladder(676, 10**9)[-1] == 262_144


@given(st.integers(300, 1000), st.data())
def test_the_search_finds_the_best_size_and_one_on_each_side(smallest, data):
    rungs = ladder(smallest, 1_000_000)
    best = data.draw(st.sampled_from(rungs))
    tried = searched(rungs, lambda size: 1 + abs(math.log(size / best)))
    at = rungs.index(best)
    assert {smallest, *rungs[max(at - 1, 0) : at + 2]} <= set(tried)
    assert max(tried) <= max(4096, 2 * best)


def flat(size):
    """Every size from 1,024 to 32,768 is within 1% of the best, at 2,048."""
    return 2 if not 1024 <= size <= 32_768 else 1 if size == 2048 else 1.005


def test_it_looks_on_both_sides_of_the_best_size_and_of_the_size_that_takes_the_tie():
    assert searched(ladder(260, 10**7), flat, units=Units("text")) == [512, 1024, 2048, 4096]


def test_it_stops_where_a_trainer_runs_out_of_pieces():
    assert max(searched(ladder(676, 10**6), lambda size: 1e4 / size, most=10_000)) == 16_384


def test_it_climbs_to_a_limit_on_the_size_that_the_whole_grid_breaks():
    select = Select("bits_per_unit", require={"vocab_size": Bounds(max=900)})
    tried = searched(ladder(676, 10**6), lambda size: 1e4 / size, select)
    assert tried == [676, 720, 752, 816, 944, 1024, 2048, 4096]


def test_contenders_are_close_to_the_best_and_cut_nothing():
    rows = [
        row("delimiter-bpe-tokenizers", 1024, 1.0, cuts=0.1),
        row("atomic-unigram-tokenizers", 1024, 2.0),
        row("whitespace-bpe-tokenizers", 1024, 2.19),
        row("whitespace-unigram-tokenizers", 1024, 2.21),
        row("atomic-bpe-tokenizers", 1024, 9.0),
    ]
    assert [family.name for family in contenders(rows, Config(select=BITS))] == [
        "atomic-unigram-tokenizers",
        "whitespace-bpe-tokenizers",
        "atomic-bpe-tokenizers",
    ]


@pytest.fixture
def untracked():
    return {"tracking.enabled": False, "sweep.algorithms": ["bpe"]}


def test_a_real_search_brackets_its_winner_whatever_ran_before(tmp_path, corpus, untracked):
    settings = untracked | {"sweep.strategies": ["atomic"], "sweep.libraries": ["tokenizers"]}
    run = scheduled(tmp_path, **settings)
    bits = {int(r["requested_size"]): float(r["ngram_bits_per_unit"]) for r in run.rows.values()}
    best = min(bits, key=lambda size: (bits[size], size))
    assert min(bits) < best < max(bits)
    known = set((run.folder / "corpus" / "train.txt").read_text().split())
    smallest = run.folder / "variants" / f"atomic-bpe-tokenizers-{min(bits)}" / "tokenizer.json"
    assert all(entry.count("▁") < 2 for entry in json.loads(smallest.read_text())["model"]["vocab"])
    assert min(bits) > len(known)
    assert "vocab_sizes" not in run.stdout

    before, board = stamps(run.folder), (run.folder / "leaderboard.csv").read_bytes()
    scheduled(tmp_path, **settings, **{"select.objective": "fertility"})
    assert (scheduled(tmp_path, **settings).folder / "leaderboard.csv").read_bytes() == board
    assert stamps(run.folder)["atomic-bpe-tokenizers-1024"] == before["atomic-bpe-tokenizers-1024"]


def dropped_families(config, layout, processes=1):
    """The families of which --quick keeps no size, each with the reason."""
    config = replace(config, sweep=replace(config.sweep, quick=True))
    plan = screened(make_plan(config, layout.corpus), config, layout, processes)
    kept = {name.rpartition("-")[0] for name in plan.variants}
    reasons = {name.rpartition("-")[0]: reason for name, reason in plan.dropped.items()}
    return {family: reason for family, reason in reasons.items() if family not in kept}


def test_quick_says_what_it_dropped_and_reproduces(tmp_path, untracked):
    write_corpus(tmp_path / "corpus.txt", motif_lines(4000, motifs=100))
    run = swept(tmp_path, "--quick", **untracked)
    reasons = {name: row["reason"] for name, row in run.rows.items() if row["status"] == "dropped"}
    assert run.rows.keys() - reasons.keys() == stamps(run.folder).keys()
    assert run.choice["variant"].startswith("atomic-bpe-tokenizers-")
    assert "tokenizers trains the same" in reasons["atomic-bpe-sentencepiece-1024"]
    assert reasons["delimiter-bpe-tokenizers-1024"].startswith("on a sample, ")
    assert reasons["delimiter-bpe-sentencepiece-1024"].startswith("on a sample, with tokenizers")
    assert "one token for each unit" in reasons["whitespace-bpe-tokenizers-1024"]
    assert run.stdout.count("First sequence") == 1
    assert "Reproduced" in command("reproduce", run.folder, cwd=tmp_path).stdout

    def said(*arguments):
        return command(arguments[0], run.folder, *arguments[1:], cwd=tmp_path).stdout

    dropped = f"dropped {len(reasons)} of the variants"
    assert dropped in said("show", "A:1")
    assert dropped in said("best", "--json", "--objective", "fertility")
    assert "might win" not in said("best")


@pytest.mark.parametrize(
    ("settings", "strategies"),
    [
        ({}, {"whitespace", "delimiter"}),
        ({"sweep.vocab_sizes": [4096]}, {"delimiter"}),
        ({"select.require.vocab_size.max": 512}, {"delimiter"}),
        ({"sweep.vocab_sizes": [512], "select.require.known_split_rate.max": 1}, set()),
    ],
)
def test_where_sizes_are_bound_quick_drops_only_what_cuts(tmp_path, settings, strategies):
    corpus = write_corpus(tmp_path / "corpus.txt", motif_lines(4000, motifs=100))
    grid = {"sweep.algorithms": ["bpe"], "sweep.libraries": ["tokenizers"]}
    dropped = dropped_families(*prepared(tmp_path, corpus, **grid, **settings))
    assert {name.split("-")[0] for name in dropped} == strategies


@pytest.mark.parametrize(("tolerance", "is_dropped"), [(0.5, True), (0, False)])
def test_quick_keeps_a_slow_trainer_only_if_it_leads(tmp_path, tolerance, is_dropped):
    # Merges across motifs only add noise here, and Unigram prunes more of them than BPE does.
    corpus = write_corpus(tmp_path / "corpus.txt", motif_lines(4000, motifs=100))
    settings = {"sweep.strategies": ["atomic"], "select.tolerance": tolerance}
    dropped = dropped_families(*prepared(tmp_path, corpus, **settings))
    assert "atomic-bpe-tokenizers" not in dropped
    assert ("atomic-unigram-sentencepiece" in dropped) == is_dropped


def test_quick_drops_a_slow_trainer_that_leads_only_past_the_best_size(tmp_path):
    # No merge helps on uniform instructions, and Unigram keeps fewer useless pieces than BPE.
    settings = {"corpus.generator.kind": "uniform", "sweep.strategies": ["atomic"]}
    config, layout = prepared(tmp_path, **settings)
    dropped = dropped_families(config, layout)
    assert "no better than atomic-bpe" in dropped["atomic-unigram-sentencepiece"]
    assert dropped_families(config, layout, processes=2) == dropped


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({}, 2),
        ({"select.require.fertility.max": 0.3}, 3),
        ({"sweep.strategies": ["whitespace"]}, 3),
        ({"sweep.vocab_sizes": "grid"}, 3),
    ],
)
def test_quick_spares_the_largest_size_unless_it_may_be_needed(tmp_path, corpus, settings, sizes):
    config, layout = prepared(tmp_path, corpus, **settings, **{"sweep.quick": True})
    planned = screened(make_plan(config, layout.corpus), config, layout).variants
    assert len({name.rpartition("-")[2] for name in planned}) == sizes


@pytest.mark.parametrize(
    ("settings", "is_screened"),
    [
        ({}, True),
        ({"sweep.vocab_sizes": "grid"}, False),
        ({"sweep.strategies": ["bytelevel", "delimiter"]}, False),
    ],
)
def test_a_default_sweep_of_much_text_drops_what_plainly_loses(
    tmp_path, monkeypatch, settings, is_screened
):
    # The words are independent, so a token that crosses a space can only add noise.
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=rng.randint(3, 8))) for _ in range(300)]
    lines = [" ".join(rng.choices(words, k=10)) for _ in range(2000)]
    monkeypatch.setattr(screening, "_SAMPLE_BYTES", 40_000)
    monkeypatch.setattr(screening, "_MUCH_TEXT_BYTES", 80_000)
    settings |= {"units.kind": "text", "sweep.algorithms": ["bpe"]}
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "c.txt", lines), **settings)
    plan = screened(make_plan(config, layout.corpus), config, layout)
    assert bool(plan.dropped) == is_screened
    if is_screened:
        assert "worse than" in plan.dropped["delimiter-bpe-tokenizers-16384"]
        assert "bytelevel-bpe-tokenizers-16384" in plan.variants
        assert not [name for name in plan.variants if name.endswith(("-1024", "-4096"))]


def test_screening_preprocesses_cut_records_once(tmp_path, monkeypatch):
    records = [" ".join(motif_lines(100, seed)) for seed in range(60)]
    settings = {
        "preprocess": [{"replace": {"pattern": ":", "with": "::"}}],
        "sweep.strategies": ["whitespace", "atomic"],
        "sweep.algorithms": ["bpe"],
    }
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "c.txt", records), **settings)
    assert layout.corpus.summary.lines_cut
    monkeypatch.setattr(screening, "_FEWEST_LINES", 10)
    seen = []

    def watched(name, config, layout):
        seen.extend(layout.corpus.inventory.known)
        return train_family(name, config, layout)

    monkeypatch.setattr(screening, "train_family", watched)
    dropped_families(config, layout)
    assert {unit.count(":") for unit in seen} == {2}


@pytest.mark.parametrize(("parameters", "dropped"), [(None, {"superword"}), (10**9, set())])
def test_on_text_quick_keeps_a_near_tie_for_a_stated_model(tmp_path, parameters, dropped):
    corpus = tmp_path / "code.txt"
    corpus.write_text("".join(map(inspect.getsource, (argparse, inspect, typing))))
    settings = {"units.kind": "text", "sweep.strategies": ["bytelevel", "superword"]}
    settings |= {"select.tolerance": 0.5, "model.parameters": parameters, "sweep.quick": True}
    config, layout = prepared(tmp_path, corpus, **settings)
    reasons = screened(make_plan(config, layout.corpus), config, layout).dropped
    assert {name.split("-")[0] for name, why in reasons.items() if "sooner" in why} == dropped
