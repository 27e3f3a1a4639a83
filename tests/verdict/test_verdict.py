"""What the verdict says, on leaderboards small enough to work out by hand."""

import pytest

from driving import ROOT, measured, prepared, write_corpus
from toksweep.config.load import load_config
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import GroupRow, Row, write_table
from toksweep.verdict import judge as verdict_module
from toksweep.verdict.judge import judge
from toksweep.verdict.model_opinion import Opinion
from toksweep.wording import more_or_fewer, percent, rough

NGRAM = "ngram_bits_per_unit"


def row(name, bits, fertility, strategy="atomic", size=1000, balance=None, **figures):
    usual = {
        **dict.fromkeys((NGRAM, f"{NGRAM}_high", "bits_per_unit"), bits),
        **{"fertility": fertility, "known_split_rate": 0.0, "roundtrip": 1.0},
        **{"training_split_rate": 0.0, "training_span_rate": max(0, 1 - fertility)},
    }
    identity = (name, strategy, "bpe", "tokenizers", size, size)
    return Row(*identity, figures=usual | figures, balance=balance)


@pytest.fixture
def verdict_of(tmp_path):
    def judged(*rows, **settings):
        config = load_config(settings=settings)
        return judge(rows, config, Layout(tmp_path / "sweep"))

    return judged


def test_it_names_the_budget(verdict_of):
    verdict = verdict_of(row("a", 2, 0.5), row("b", 3, 0.5), **{"model.train_tokens": 5_000_000})
    assert verdict.why.endswith("for a model that trains on 5M tokens.")


def text_row(name, bits, bytes_per_token, compute, strategy, size):
    """On this text a grapheme is two bytes."""
    figures = {"ngram_bits_per_byte": bits, "bytes_per_token": bytes_per_token}
    figures |= {"relative_compute": compute, "ngram_order": 4}
    return row(name, 2 * bits, 2 / bytes_per_token, strategy, size, **figures)


def test_text_gets_advice_a_range_of_sizes_and_a_comparison_with_byte_level_bpe(verdict_of):
    verdict = verdict_of(
        text_row("bytes", 2.02, 4, 1.2, "bytelevel", 8000),
        text_row("words", 2.005, 5, 1, "superword", 16_000),
        text_row("more words", 2.0, 5.5, 1.05, "superword", 32_000),
        text_row("longer", 2.1, 6.25, 1.1, "superword", 64_000),
        **{"units.kind": "text", "model.parameters": 1.13e9},
    )
    assert verdict.advice == "Use superword BPE with 16,000 entries."
    assert verdict.why == (
        "Its predicted loss is within 0.5% of the lowest among the 4 variants, which counts as a "
        "tie. It wins the tie because it costs less compute. The prediction is for a model of 1.1B "
        "parameters that trains on about 23B tokens."
    )
    assert verdict.findings == [
        "Sizes from 16,000 to 32,000 entries are about as good.",
        "Compared with the usual choice, byte-level BPE with 8,000 entries, the winner needs 20% "
        "fewer tokens and 0.7% fewer bits.",
    ]
    assert verdict.ruled_out == {
        "more words": "it ties with the winner, but costs 5.0% more compute"
    }


def test_a_stated_model_is_told_why_a_much_cheaper_variant_lost(verdict_of):
    verdict = verdict_of(
        text_row("bytes", 2.0, 4, 1.25, "bytelevel", 8000),
        text_row("words", 2.1, 5, 1, "superword", 16_000),
        **{"units.kind": "text", "model.parameters": 1e9},
    )
    assert verdict.findings[-1] == (
        "The cheapest variant, superword BPE with 16,000 entries, would save 20% of the winner's "
        "compute, but it needs 5.0% more bits."
    )


def test_a_variant_with_less_compute_and_fewer_bits_than_the_winner_is_explained(verdict_of):
    # Byte-level BPE wins as a family by its bits at 8,000 entries, and compute picks its size.
    rows = [
        text_row("small", 2.0, 4, 1.25, "bytelevel", 8000),
        text_row("large", 2.2, 4.5, 1.125, "bytelevel", 32_000),
        text_row("words", 2.09, 5, 1, "superword", 16_000),
    ]
    losses = [1.005, 1, 1.03]
    for one, loss in zip(rows, losses, strict=True):
        one.figures["predicted_loss"] = loss
    verdict = verdict_of(*rows, **{"units.kind": "text", "model.parameters": 1e9})
    assert verdict.variant == "large"
    assert "save 11% of the winner's compute, and it needs 5.0% fewer bits." in verdict.findings[-1]
    assert verdict.findings[-1].endswith("Judged that way, byte-level BPE is ahead.")


def test_with_no_model_stated_it_names_the_sizes_for_larger_ones(tmp_path):
    corpus = ROOT / "configs" / "samples" / "medicines.txt"
    grid = {"strategies": "bytelevel", "vocab_sizes": [265, 300]}
    config, layout = prepared(tmp_path, corpus, units={"kind": "text"}, sweep=grid)
    (step,) = judge(measured(config, layout), config, layout).next_steps
    # Embeddings cost such models nothing, so the fewest tokens win, and 512 was not tried.
    assert "For 100M, 1B or 7B parameters, use at least 300 entries." in step
    assert "--parameters 1B" in step


@pytest.mark.parametrize(
    ("parameters", "size", "share_of_text", "is_too_small"),
    [
        (None, 1000, 0.1, False),
        (84_934_656, 1000, 0.1, True),
        (84_934_656, 1000, 0.99, False),  # The corpus has very nearly the text that it takes.
        (84_934_656, 8192, 0.1, False),  # The pick has the size that the model could use.
    ],
)
def test_a_corpus_too_small_for_the_stated_model_is_told_how_much_would_do(
    verdict_of, tmp_path, corpus, parameters, size, share_of_text, is_too_small
):
    summary = prepared(tmp_path, corpus)[1].corpus.summary
    # At width 768, 5% of the parameters are 5,530 entries. Each wants 30 tokens, of 10 bytes here.
    fertility = share_of_text * 5530 * 30 / summary.training_units
    only = row("a", 2, fertility, size=size, bytes_per_token=10, ngram_bits_per_byte=1)
    warnings = verdict_of(only, **{"units.kind": "text", "model.parameters": parameters}).warnings
    assert len(warnings) == is_too_small
    if is_too_small:
        megabytes = 5530 * 30 * 10 / 1e6 * summary.units / summary.training_units
        assert "about 5,500 entries" in warnings[0]
        assert f"Sweep about {megabytes:.2g} MB" in warnings[0]


def test_the_shortest_qualifies_and_costs_at_most_five_percent(verdict_of):
    verdict = verdict_of(
        row("best", 2, 0.8),
        row("short", 2.09, 0.4, size=2000),
        row("nearly as short", 2.05, 0.401),
        row("costly", 2.11, 0.3),
        row("cuts", 2.01, 0.2, known_split_rate=0.1),
    )
    assert (verdict.variant, verdict.shortest.variant) == ("best", "short")
    assert verdict.next_steps[0].endswith("it needs 50% fewer tokens and 4.5% more bits.")


@pytest.mark.parametrize(("trained_bits", "expected"), [(3.1, "shortest"), (3.2, "short")])
def test_trained_models_can_dispute_the_shortest(verdict_of, monkeypatch, trained_bits, expected):
    monkeypatch.setattr(verdict_module, "model_opinion", lambda *_: None)
    verdict = verdict_of(
        row("best", 2, 0.8, lm_bits_per_unit=3),
        row("short", 2.05, 0.6, lm_bits_per_unit=3.05),
        row("shortest", 2.05, 0.4, lm_bits_per_unit=trained_bits),
    )
    assert verdict.shortest.variant == expected


def test_no_command_is_offered_when_the_winner_is_the_shortest(verdict_of):
    assert verdict_of(row("best", 2, 0.5), row("long", 2.05, 0.6)).shortest is None


def test_a_better_baseline_comes_first_and_each_has_a_sentence(verdict_of):
    worse = row("worse", 3, 1.5, "baseline", split_rate=0.4, known_split_rate=0.3, roundtrip=0.9)
    findings = verdict_of(row("ours", 2, 0.5), worse, row("better", 1.6, 0.6, "baseline")).findings
    assert findings[0] == (
        "better (1,000 entries) beats the winner: it needs 20% fewer bits and 20% more tokens."
    )
    assert (
        "Compared with the winner, worse (1,000 entries) needs 50% more bits and 3.0 times the "
        "tokens. It cuts 40% of the units and changes the text of 10% of the lines."
    ) in findings


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([row("plain", 4, 1), row("spans", 3, 0.4)], "needs 25% fewer bits and 60% fewer tokens"),
        ([row("plain", 4, 1), row("spans", 4.5, 0.4)], "no better model"),
        ([row("spans", 3, 0.4)], "for each unit, the winner needs 60% fewer tokens."),
    ],
)
def test_what_spanning_gains(verdict_of, rows, said):
    assert said in verdict_of(*rows).findings[-1]


def test_nothing_is_said_of_spanning_when_no_variant_tried_it(verdict_of):
    assert not verdict_of(row("plain", 4, 1)).findings


def test_it_says_what_the_constraints_and_another_objective_cost(verdict_of):
    rows = [row("a", 2, 0.8), row("b", 2.5, 0.4), row("cuts", 1.5, 0.9, known_split_rate=0.2)]
    assert verdict_of(*rows).findings[-1] == (
        "Compared with the winner, cuts needs 25% fewer bits. The constraints in select.require "
        "rule it out: it cuts 20% of the known units, above the limit of 0%."
    )
    by_length = verdict_of(*rows, **{"select.objective": "fertility"})
    assert by_length.findings[0].startswith("For a better model, take a. It needs 20% fewer bits")


@pytest.mark.parametrize(("best", "side"), [(1000, "smaller"), (2000, None), (4000, "larger")])
def test_only_a_fixed_grid_is_told_that_its_edge_won(verdict_of, best, side):
    sizes = [1000, 2000, 4000]
    rows = [row(str(size), 2 if size == best else 3, 0.5, size=size) for size in sizes]
    assert verdict_of(*rows).warnings == []
    warnings = verdict_of(*rows, **{"sweep.vocab_sizes": sizes}).warnings
    assert [f"a {side} size" in w and "=auto" in w for w in warnings] == [True] * bool(side)
    assert verdict_of(rows[0], **{"sweep.vocab_sizes": sizes[:1]}).warnings == []


def test_mostly_unknown_units_stand_beside_the_winner(verdict_of, tmp_path):
    lines = [f"id{n}a id{n}b id{n}c known" for n in range(200)]
    prepared(tmp_path, write_corpus(tmp_path / "ids.txt", lines), units={"kind": "delimited"})
    warning = verdict_of(row("a", 2, 1)).warnings[0]
    assert warning.startswith("this pick means little: 75% of held-out units are unknown")


@pytest.mark.parametrize(("follows", "expected"), [(True, "other"), (False, "pick")])
def test_the_winner_follows_the_trained_model_if_asked(verdict_of, monkeypatch, follows, expected):
    """test_confirm.py covers how an opinion comes about."""
    opinion = Opinion("It disagrees.", "other")
    monkeypatch.setattr(verdict_module, "model_opinion", lambda *_: opinion)
    rows = [row("pick", 2, 0.5, lm_bits_per_unit=3), row("other", 2.2, 0.9, lm_bits_per_unit=2)]
    verdict = verdict_of(*rows, **{"select.follow_model": follows})
    assert verdict.variant == expected
    assert "It disagrees." in verdict.findings
    assert verdict.ruled_out == (
        {"pick": "the trained language model does better with the winner"} if follows else {}
    )
    assert verdict.shortest is None  # The trained model found the shorter one 50% worse.


def test_once_a_trained_model_decides_its_bits_say_what_spanning_gains(verdict_of, monkeypatch):
    monkeypatch.setattr(verdict_module, "model_opinion", lambda *_: Opinion("It says.", "spans"))
    plain = row("plain", 2, 1, size=500, lm_bits_per_unit=4.0)
    verdict = verdict_of(plain, row("spans", 2.5, 0.5, lm_bits_per_unit=3.0))
    assert "the winner needs 25% fewer bits and 50% fewer tokens" in " ".join(verdict.findings)


def test_it_says_why_a_better_lookalike_did_not_win(verdict_of):
    lookalike = row("words", 1.9, 1, "whitespace", **{f"{NGRAM}_high": 2.1})
    verdict = verdict_of(row("plain", 2, 1), lookalike)
    assert verdict.variant == "plain"
    assert "also give each unit one token are not counted" in verdict.why
    assert verdict.advice == "Use one token for each unit, with 1,000 entries."


def test_it_names_the_worst_served_group_and_what_fairness_costs(tmp_path):
    files = [
        str(write_corpus(tmp_path / f"{name}.txt", [f"{name} {n}" for n in range(lines)]))
        for name, lines in (("small", 60), ("large", 300))
    ]
    settings = {"corpus.path": files, "corpus.group": "file"}
    config, layout = prepared(tmp_path, **settings)
    small, large = layout.corpus.summary.groups
    groups = [
        GroupRow("natural", large, {"fertility": 0.4, "parity": 1, "coverage": 1}),
        GroupRow("natural", small, {"fertility": 1.0, "parity": 2.5, "coverage": 0.979}),
        GroupRow("equal", large, {"fertility": 0.5, "parity": 1, "coverage": 1}),
        GroupRow("equal", small, {"fertility": 0.6, "parity": 1.2, "coverage": 1}),
    ]
    write_table(layout.groups, ["variant", "group", "fertility", "parity", "coverage"], groups)
    rows = [
        row("natural", 2, 0.5, balance=1.0, parity=2.5),
        row("equal", 2.2, 0.52, balance=0.0, parity=1.2),
    ]
    said = " ".join(judge(rows, config, layout).findings)
    assert f"worst-served group is {small}: it needs 2.50 times the tokens of {large}" in said
    assert f"In {small}, 2.1% of the units need an unknown token" in said
    assert f"parity from 2.5 to 1.2. The largest group, {large}, then needs 25% more" in said


def test_a_share_never_reads_as_none_or_all_unless_it_is():
    shares = (0, 0.00001, 0.042, 0.42, 0.9979, 0.99999, 1)
    assert [percent(share) for share in shares] == [
        *("0%", "0.001%", "4.2%", "42%", "99.8%", "99.999%", "100%")
    ]
    assert more_or_fewer(1, 1, "bits") == "as many bits"


def test_a_rough_count_has_two_digits():
    assert list(map(rough, (7, 21_997, 999_999, 5.44e10))) == ["7", "22,000", "1M", "54B"]
