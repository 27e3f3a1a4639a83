"""The table, its intervals and paired differences, and what happens when its files are damaged."""

import csv
import json
import shutil
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from driving import ROOT, measured, prepared, write_corpus
from toksweep.config.schema import Model, Units
from toksweep.errors import InputError
from toksweep.measuring.metrics.bootstrap import BUCKET_COLUMNS, Bootstrap, intervals
from toksweep.measuring.metrics.definitions import METRICS
from toksweep.selection.differences import Comparer
from toksweep.selection.leaderboard import for_budget, gather, write_leaderboard
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import GroupRow, Row, read_groups, read_leaderboard, write_table

BPE = {"sweep.algorithms": ["bpe"], "sweep.libraries": ["tokenizers"]}
TWO = {**BPE, "sweep.strategies": ["whitespace", "atomic"], "sweep.vocab_sizes": [600]}


def row(name, size, bits, **figures):
    usual = {"bits_per_unit": bits, "fertility": 1.0}
    return Row(name, "atomic", "bpe", "tokenizers", size, size, figures=usual | figures)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    config, layout = prepared(folder, write_corpus(folder / "corpus.txt"), **TWO)
    return config, layout, measured(config, layout)


@pytest.fixture
def two(original, tmp_path):
    config, layout, rows = original
    return config, Layout(shutil.copytree(layout.folder, tmp_path / "copy")), rows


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
            columns = [repeats * (counts if name == "tokens" else units) for name in BUCKET_COLUMNS]
            resampled.append(bootstrap.resampled(np.column_stack(columns) * 1.0)["fertility"])
        bounds = intervals(resampled[0], resampled[1] - resampled[0])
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


def test_rows_that_are_kept_together_share_a_bucket(tmp_path, corpus):
    rows = [f"{n // 3},{line}" for n, line in enumerate(corpus.read_text().splitlines())]
    table = write_corpus(tmp_path / "c.csv", ["scaffold,text", *rows])
    settings = {"corpus.column": "text", "corpus.keep_together": "scaffold"}
    config, layout = prepared(tmp_path, table, **TWO, **settings)
    found = measured(config, layout)[0]
    units = {}
    for line in layout.corpus.lines("validation"):
        units[line.together] = units.get(line.together, 0) + len(line.text.split())
    assert sorted(np.load(layout.variant(found.variant).buckets)[:, 0]) == sorted(units.values())


@pytest.mark.parametrize("objective", ["ngram_bits_per_unit", "ngram_bits_per_byte", "fertility"])
def test_differences_are_paired(two, objective):
    _, layout, (one, other) = two
    comparer = Comparer(layout, one, objective, seed=0)
    itself, difference = comparer.against(one), comparer.against(other)
    assert (itself.low, itself.high) == (0, 0)
    assert difference.low < other[objective] - one[objective] < difference.high


def test_the_bits_of_an_order_between_two_have_an_interval_of_their_own(two):
    config, layout, rows = two
    text, units = replace(config, units=Units("text")), layout.corpus.summary.training_units
    second, between, highest = (
        for_budget(rows, layout, replace(text, model=Model(tokens)))[0]
        for tokens in (units, int(2.5 * units), 4 * units)
    )
    assert [each["ngram_order"] for each in (second, between, highest)] == [2, 2.3, 2.6]
    bits = "ngram_bits_per_byte"
    assert between[bits] == pytest.approx((second[bits] + highest[bits]) / 2)
    assert highest[f"{bits}_low"] < between[f"{bits}_low"] < between[bits] < between[f"{bits}_high"]


def test_a_difference_takes_each_variant_at_its_own_order(two):
    config, layout, rows = two
    (second, _), (fourth, _) = (
        for_budget(rows, layout, replace(config, model=Model(tokens))) for tokens in (1, 10**9)
    )
    difference = Comparer(layout, fourth, "ngram_bits_per_unit", seed=0).against(second)
    assert difference.low < difference.lead < difference.high


def test_the_first_columns_are_those_of_format_1_and_every_figure_is_kept(two):
    _, layout, rows = two
    write_leaderboard(layout.leaderboard, rows)
    header = layout.leaderboard.read_text().splitlines()[0]
    with tarfile.open(ROOT / "tests" / "store" / "released" / "format-1.tar.xz") as stored:
        first = stored.extractfile("results/molecules/leaderboard.csv").readline().decode()
    assert header.startswith(first.strip() + ",")
    assert read_leaderboard(layout.leaderboard) == rows


def test_variants_of_format_1_are_gathered_and_compared(two):
    config, layout, rows = two
    kept = {"format_version", "variant", "strategy", "algorithm", "library", "requested_size"}
    kept |= {"status", "reason", "vocab_size", "lost_bits_per_unit", "most_cut", *METRICS}
    for files in (layout.variant(each.variant) for each in rows):
        record = json.loads(files.metrics.read_text()) | {"format_version": 1}
        files.metrics.write_text(json.dumps({key: record[key] for key in kept}))
        np.save(files.buckets, np.load(files.buckets)[:, :6])
    old = gather(layout, [each.variant for each in rows], config)
    assert not old[0].has("ngram_bits_per_unit")
    assert old[0].figures.items() < rows[0].figures.items()
    assert Comparer(layout, old[0], "bits_per_unit", 0).against(old[1]).is_real is not None


def refused(name):
    return pytest.raises(InputError, match=rf"{name} is missing or damaged. Run the sweep again")


@pytest.mark.parametrize("name", ["buckets.npy", "metrics.json"])
def test_a_damaged_file_of_a_variant_is_refused(two, name):
    config, layout, rows = two
    file = layout.variant(rows[1].variant).folder / name
    whole = file.read_bytes()
    cut = [whole[:n] for n in (0, 5, 60, 128, len(whole) // 2, len(whole) - 8)]
    spoiled = [whole.replace(b"(", b"[").replace(b'"fertility"', b'"x"'), b"[]"]
    for content in [*cut, *spoiled, whole[:200] + bytes(len(whole) - 200), None]:
        file.unlink() if content is None else file.write_bytes(content)
        with refused(name):
            gather(layout, [each.variant for each in rows], config)
        if name == "buckets.npy":
            with refused(name):
                Comparer(layout, rows[0], "fertility", 0).against(rows[1])


def test_a_leaderboard_that_is_cut_anywhere_is_refused(two):
    _, layout, rows = two
    write_leaderboard(layout.leaderboard, rows)
    whole = layout.leaderboard.read_bytes()
    line_ends = [n for n, byte in enumerate(whole[:-1], 1) if byte == ord("\n")]
    for length in [*range(len(whole) - 1, 0, -29), *line_ends, 0]:
        layout.leaderboard.write_bytes(whole[:length])
        with refused("leaderboard.csv"):
            read_leaderboard(layout.leaderboard, [each.variant for each in rows])


@given(st.text(alphabet="'=+-@\t\r\n\",;0 é\u2028"))
@example("a;=1+2")
@example('a;"=1+2')
def test_any_label_comes_back_as_it_was_and_is_no_formula(tmp_path, label):
    rows = [GroupRow("v", label, {"fertility": 0.5})]
    write_table(tmp_path / "g.csv", ["variant", "group", "fertility"], rows)
    assert read_groups(tmp_path / "g.csv") == rows
    with (tmp_path / "g.csv").open(encoding="utf-8", newline="") as file:
        assert not next(csv.DictReader(file))["group"].startswith(tuple("=+-@\t\r"))
    for delimiter in ";\t":  # as spreadsheets in other countries split it
        with (tmp_path / "g.csv").open(encoding="utf-8", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
