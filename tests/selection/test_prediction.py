"""The rule that weighs the n-gram's bits against the model's compute."""

from dataclasses import replace

import pytest

from toksweep.config.load import load_config
from toksweep.config.scale import Scale
from toksweep.selection.choose import choose
from toksweep.selection.ladder import ladder, missing_sizes, untrained_sizes
from toksweep.selection.prediction import with_predictions
from toksweep.store.leaderboard import Row

UNITS = 2_000_000
# Measured on 3 MB of English: the requested size, the entries, bits a byte and bytes a token.
ENGLISH = {
    "bytelevel": [
        *((1024, 1024, 2.035, 2.69), (2048, 2048, 1.941, 3.19), (4096, 4096, 1.890, 3.69)),
        *((8192, 8192, 1.866, 4.12), (16384, 16384, 1.866, 4.44), (32768, 32768, 1.889, 4.62)),
        (65536, 42945, 1.907, 4.67),
    ],
    "superword": [
        *((1024, 1024, 2.047, 2.75), (2048, 2048, 1.957, 3.35), (4096, 4096, 1.913, 3.99)),
        *((8192, 8192, 1.897, 4.63), (16384, 16384, 1.903, 5.20), (32768, 32768, 1.926, 5.66)),
        (65536, 65536, 2.002, 6.58),
    ],
}


def row(strategy, requested, size, bits, bytes_per_token):
    figures = {"ngram_bits_per_unit": bits, "ngram_bits_per_byte": bits, "roundtrip": 1}
    figures |= {"fertility": 1 / bytes_per_token, "known_split_rate": 0}
    return Row(f"{strategy}-{requested}", strategy, "bpe", "", requested, size, figures=figures)


ROWS = [row(strategy, *size) for strategy, sizes in ENGLISH.items() for size in sizes]


def predicted(rows, kind="text", **settings):
    config = load_config(settings={"units.kind": kind, **settings})
    return with_predictions(rows, config, Scale.of(config.model, UNITS)), config


def pick(rows, **settings):
    rows, config = predicted(rows, **settings)
    return choose(rows, config.select).winner


def test_a_model_that_trains_on_just_this_corpus_is_judged_by_the_bits_alone():
    rows, _ = predicted(ROWS)
    assert [r["predicted_loss"] for r in rows] == [r["ngram_bits_per_byte"] for r in ROWS]


@pytest.mark.parametrize(("kind", "weight_of_bits"), [("text", 0.25), ("delimited", 1)])
def test_the_loss_of_two_sizes_worked_out_by_hand(kind, weight_of_bits):
    # The corpus is a quarter of the training. 84,934,656 parameters have a width of 768.
    model = {"parameters": 84_934_656, "train_tokens": 16 * UNITS}
    sizes = [row("atomic", 1000, 1000, 2.0, 2), row("atomic", 30_000, 30_000, 2.1, 4)]
    small, large = (r["predicted_loss"] for r in predicted(sizes, kind, model=model)[0])
    compute = [(1 + size * 768 / 84_934_656) / length for size, length in ((1000, 2), (30_000, 4))]
    exchange = 0.05 * 0.75
    ratio = 1.05**weight_of_bits * (compute[1] / compute[0]) ** exchange
    assert large / small == pytest.approx(ratio)
    assert min(small, large) == pytest.approx(2.0 * compute[0] ** exchange)


@pytest.mark.parametrize(
    ("parameters", "tokens", "low", "high"),
    [
        *((33e6, 1e9, 4, 10), (85e6, 2.7e9, 6, 32), (151e6, 5e9, 6, 32)),
        *((316e6, 11e9, 16, 24), (632e6, 27e9, 16, 64), (1130e6, 54e9, 10, 48)),
    ],
)
def test_the_size_is_one_that_tao_et_al_found_good(parameters, tokens, low, high):
    winner = pick(ROWS, model={"parameters": parameters, "train_tokens": tokens})
    assert low <= winner.vocab_size / 1024 <= high


def test_the_size_never_falls_as_the_model_grows_and_wastes_little_compute():
    sizes = []
    for parameters in (int(1e7 * 1.2**step) for step in range(37)):
        rows, config = predicted(ROWS, model={"parameters": parameters})
        winner = choose(rows, config.select).winner
        cheapest = min(r["relative_compute"] for r in rows if r.family == winner.family)
        assert parameters < 3e7 or winner["relative_compute"] <= 1.05 * cheapest
        sizes.append(winner.vocab_size)
    assert sizes == sorted(sizes)


@pytest.mark.parametrize(("bits", "expected"), [(2.01, "superword"), (2.04, "bytelevel")])
def test_between_families_a_fifth_less_compute_is_worth_about_a_percent_of_bits(bits, expected):
    rows = [row("bytelevel", 16384, 16384, 2.0, 4), row("superword", 16384, 16384, bits, 5)]
    assert pick(rows, model={"parameters": 1e9}).strategy == expected


def test_a_size_that_a_constraint_rules_out_earns_its_family_nothing():
    rows = [row("bytelevel", 8192, 8192, 2.0, 4), row("superword", 8192, 8192, 2.1, 4)]
    rows.append(row("superword", 65536, 65536, 1.9, 4))
    limit = {"select.require.vocab_size.max": 10_000, "model.parameters": 1e9}
    assert pick(rows, **limit).strategy == "bytelevel"


def searched(grid, **settings):
    sizes = {r.requested_size: r for r in ROWS if r.strategy == "bytelevel"}
    tried = [sizes[size] for size in grid]
    while missing := missing_sizes(ladder(260, UNITS), *predicted(tried, **settings)):
        tried.append(sizes[missing[0]])
    dropped = {1024, 4096} - {each.requested_size for each in tried}
    return tried + [replace(sizes[size], status="dropped", figures={}) for size in dropped]


@pytest.mark.parametrize("grid", [(1024, 4096, 16384), (16384,)])
@pytest.mark.parametrize("parameters", [1e7, 3e7, 1e8, 3e8, 1e9, 7e9])
def test_a_search_finds_the_pick_and_another_has_it_or_knows_what_it_lacks(grid, parameters):
    model = {"parameters": parameters}
    wanted = pick(ROWS, model=model).variant
    rows, config = predicted(searched(grid, model=model), model=model)
    winner = choose(rows, config.select).winner
    assert (winner.variant, untrained_sizes(rows, winner, config, UNITS)) == (wanted, [])

    rows, config = predicted(searched(grid), model=model)
    winner = choose(rows, config.select).winner
    assert winner.variant == wanted or untrained_sizes(rows, winner, config, UNITS)


def test_a_sweep_that_started_at_a_large_size_knows_that_it_lacks_a_smaller_one():
    sizes = [r for r in ROWS if r.strategy == "bytelevel" and r.requested_size != 2048]
    sizes = [r if r.vocab_size >= 8192 else replace(r, status="dropped", figures={}) for r in sizes]
    rows, config = predicted(sizes, model={"parameters": 1e7})
    assert untrained_sizes(rows, choose(rows, config.select).winner, config, UNITS) == [4096]
