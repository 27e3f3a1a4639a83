"""Measuring within a sweep: budgets, lengths, groups, samples and the quick encoder."""

import csv
import math
import random
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models

import oracle
from driving import FAMILIES, measured, motif_lines, prepared, trained_json, write_corpus
from toksweep.config.schema import Model
from toksweep.measuring.metrics.for_model import embedding_share
from toksweep.measuring.sampling import sample
from toksweep.measuring.tokens.batch import Encoded
from toksweep.measuring.tokens.encoders import TokenizersEncoder
from toksweep.measuring.tokens.words import (
    Words,
    in_sentencepiece,
    is_cut_back,
    suits_sentencepiece,
)
from toksweep.measuring.variant import Measurer, measure_test
from toksweep.selection.leaderboard import for_budget, gather, write_groups
from toksweep.store.corpus import Line
from toksweep.store.leaderboard import read_groups
from toksweep.store.variant import VariantResult, read_result, write_result
from toksweep.training.algorithms.unigram import SCORE_STEP

FAST = {"training.effort": "fast"}
BPE = {"sweep.algorithms": ["bpe"], "sweep.libraries": ["tokenizers"]}
ONE = {**BPE, "sweep.strategies": ["delimiter"], "sweep.vocab_sizes": [420]}


def texts(layout, split, group=None):
    return [line.text for line in layout.corpus.lines(split) if group in (None, line.group)]


def file_of(layout, row):
    return Tokenizer.from_file(str(layout.variant(row.variant).tokenizer))


def expected(layout, row, held_out):
    train, order = texts(layout, "train"), row["ngram_order"]
    return oracle.metrics(file_of(layout, row), train, held_out, "delimited", order)


def assert_has(figures, wanted):
    assert {name: figures[name] for name in wanted} == pytest.approx(wanted)


@pytest.mark.parametrize("threads", [False, True])
def test_every_size_of_a_family_agrees_with_the_slow_implementation(tmp_path, monkeypatch, threads):
    monkeypatch.setattr("toksweep.measuring.training_text.may_use_threads", lambda: threads)
    lines = motif_lines(70)
    corpus = write_corpus(tmp_path / "c.txt", lines + lines[:20])
    config, layout = prepared(tmp_path, corpus, **ONE | {"sweep.vocab_sizes": [300, 350, 420]})
    train = texts(layout, "train")
    for row in measured(config, layout):
        assert_has(row.figures, expected(layout, row, texts(layout, "validation")))
        assert row["training_split_rate"] == pytest.approx(
            expected(layout, row, train)["known_split_rate"]
        )
        assert row["training_span_rate"] == pytest.approx(
            oracle.span_rate(file_of(layout, row), train, "delimited")
        )
        ids = [i for line in file_of(layout, row).encode_batch(train) for i in line.ids]
        stored = read_result(layout.variant(row.variant).metrics).measured
        assert stored.tokens_per_entry == pytest.approx(len(ids) / len(set(ids)))
        low, high = row["ngram_bits_per_unit_low"], row["ngram_bits_per_unit_high"]
        assert low < row["ngram_bits_per_unit"] < high
    on_test, _ = measure_test(row.variant, config, layout)
    assert_has(on_test, expected(layout, row, texts(layout, "test")))


def test_another_budget_needs_neither_the_tokenizer_nor_the_text(tmp_path, corpus):
    config, layout = prepared(tmp_path, corpus, **ONE)
    rows = measured(config, layout)
    hidden = [layout.variant(rows[0].variant).tokenizer, layout.corpus.raw_file("train")]
    moved = [file.rename(file.with_suffix(".away")) for file in hidden]
    budgets = [replace(config, model=Model(train_tokens=n)) for n in (100, 10**12)]
    (short,), (long,) = (for_budget(rows, layout, budget) for budget in budgets)
    for file, place in zip(moved, hidden, strict=True):
        file.rename(place)
    assert short["ngram_order"] < long["ngram_order"]
    for row in (short, long):
        assert_has(row.figures, expected(layout, row, texts(layout, "validation")))


@pytest.mark.parametrize("longest", [30, 3000])
def test_lengths_are_of_whole_records_with_the_tasks_tokens(tmp_path, corpus, longest):
    units, rng = corpus.read_text().split(), random.Random(0)
    sizes = [longest, longest, *(rng.randrange(1, 30) for _ in range(38))]
    records = [" ".join(rng.choices(units, k=size)) for size in sizes]
    texts = {"corpus.validation": str(write_corpus(tmp_path / "held.txt", records))}
    model = {"model.task": "causal", "model.context": 30}
    config, layout = prepared(tmp_path, corpus, **ONE, **texts, **model)
    assert bool(layout.corpus.summary.lines_cut) == (longest == 3000)
    (row,) = measured(config, layout)
    lengths = sorted(len(file_of(layout, row).encode(record).ids) + 2 for record in records)
    assert row["overflow_rate"] == pytest.approx(sum(n > 30 for n in lengths) / 40)
    assert [row[f"length_p{p}"] for p in (50, 95, 99)] == [lengths[19], lengths[37], lengths[39]]


def test_the_embedding_share_of_gpt2():
    embeddings, layers = 50257 * 768, 12 * 12 * 768**2
    share = embeddings / (embeddings + layers)
    assert embedding_share(50257, embeddings + layers) == pytest.approx(share)


def test_preprocess_steps_run_once_on_the_pieces_of_a_cut_record(tmp_path):
    rng = random.Random(0)
    records = [f"id{n} " + " ".join(rng.choices(["aa", "bb", "cc"], k=2000)) for n in range(12)]
    settings = {
        "sweep.strategies": ["whitespace"],
        "preprocess": [{"replace": {"pattern": r"^\S+ ", "with": ""}}],
    }
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "c.txt", records), **ONE | settings)
    assert any(line.preprocessed for line in layout.corpus.lines("validation"))
    (row,) = measured(config, layout)
    assert [row[m] for m in ("fertility", "coverage", "roundtrip", "length_p50")] == [1, 1, 1, 2000]
    assert row["training_split_rate"] == 0


LABELS = ["=1+1", "007", '\'-é, "x"']


def grouped(tmp_path, **settings):
    """Three groups of unequal size. The rows with one id are translations of each other."""
    with (tmp_path / "c.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "language", "text"])
        for seed, (label, count) in enumerate(zip(LABELS, (200, 120, 60), strict=True)):
            for n, line in enumerate(motif_lines(count, seed)):
                writer.writerow([n, label, line + f" {chr(0x400 + n)}" * seed])
    settings |= {"corpus.column": "text", "corpus.group": "language"}
    return prepared(tmp_path, tmp_path / "c.csv", **ONE | {"sweep.vocab_sizes": [600]}, **settings)


@pytest.mark.parametrize("together", [None, "id"])
def test_each_groups_figures_agree_with_an_independent_count(tmp_path, together):
    config, layout = grouped(tmp_path, **{"corpus.keep_together": together})
    (row,) = measured(config, layout)
    write_groups(layout, [row], config)
    found = {each.group: each.figures for each in read_groups(layout.groups)}
    assert list(found) == LABELS
    wanted = {group: expected(layout, row, texts(layout, "validation", group)) for group in LABELS}
    for group in LABELS:
        assert_has(found[group], wanted[group])
    assert row["worst_coverage"] == pytest.approx(min(w["coverage"] for w in wanted.values()))
    assert row["worst_coverage"] < row["coverage"]

    costs = [wanted[group]["fertility"] for group in LABELS]
    if together:
        complete = [n for n in layout.corpus.lines("validation") if int(n.together) < 60]
        encode = file_of(layout, row).encode
        costs = [sum(len(encode(n.text).ids) for n in complete if n.group == g) for g in LABELS]
    assert row["parity"] == pytest.approx(max(costs) / min(costs))
    assert [found[g]["parity"] for g in LABELS] == pytest.approx([c / min(costs) for c in costs])
    with layout.groups.open(encoding="utf-8", newline="") as file:
        assert next(csv.DictReader(file))["group"] == "'=1+1"


def test_a_baseline_is_measured_on_each_group(tmp_path):
    config, layout = grouped(tmp_path)
    (row,) = measured(config, layout)
    copy = layout.variant("baseline-copy")
    copy.folder.mkdir()
    copy.tokenizer.write_bytes(layout.variant(row.variant).tokenizer.read_bytes())
    result = Measurer(config, layout).measure("baseline-copy")
    write_result(copy.metrics, VariantResult("baseline-copy", "baseline", measured=result))
    write_groups(layout, gather(layout, [row.variant, "baseline-copy"], config), config)
    found = [(each.group, each.figures) for each in read_groups(layout.groups)]
    assert len(found) == 6
    assert found[:3] == found[3:]


def test_a_sample_keeps_translations_together_and_tops_up_a_small_group():
    lines = [Line("x" * 100, "", group=g, together=str(n)) for g in "ab" for n in range(5000)]
    lines += [Line("y" * 100, "", group="rare", together=f"r{n}") for n in range(20)]
    taken = sample(lines, megabytes=0.03, seed=0)
    a, b = ({line.together for line in taken.pooled if line.group == g} for g in "ab")
    assert a == b
    assert len(taken.pooled) in (300, 301)
    assert sum(line.group == "rare" for line in taken.pooled + taken.extra) == 20
    assert {line.group for line in taken.extra} == {"rare"}
    assert max(map(int, a)) > 4000
    assert taken == sample(lines, 0.03, seed=0) != sample(lines, 0.03, seed=1)


def test_a_sample_is_the_lowest_draws_and_holds_little_more_than_itself():
    rng = random.Random(3)
    lowest = sorted(sorted(range(40_000), key=lambda _: rng.random())[:100])
    tracemalloc.start()
    taken = sample((Line(f"{n:100}", "") for n in range(40_000)), megabytes=0.01, seed=3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [int(line.text) for line in taken.pooled] == lowest
    assert peak < 400_000  # A tenth of the text.


def test_measure_mb_caps_the_held_out_text(tmp_path):
    corpus = write_corpus(tmp_path / "c.txt", motif_lines(1000))
    config, layout = prepared(tmp_path, corpus, **ONE)
    (row,) = measured(config, layout)
    capped, whole = (
        Measurer(replace(config, training=replace(config.training, measure_mb=mb)), layout).measure(
            row.variant
        )
        for mb in (0.002, 5)
    )
    held_out = texts(layout, "validation")
    assert whole.lines == len(held_out)
    assert 2000 <= capped.bytes < 2000 + max(map(len, held_out))
    assert math.isclose(capped.figures["fertility"], whole.figures["fertility"], rel_tol=0.2)


def test_the_bits_of_a_large_corpus_are_fitted_on_its_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("toksweep.config.limits.MODEL_SAMPLE_MB", 0.003)
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "c.txt", motif_lines(200)), **ONE)
    (row,) = measured(config, layout)
    held_out, some = texts(layout, "validation"), [n.text for n in layout.corpus.model_lines()]
    assert len(some) < 100
    wanted = oracle.metrics(file_of(layout, row), some, held_out, "delimited", row["ngram_order"])
    for bits in ("ngram_bits_per_unit", "bits_per_unit", "bigram_bits_per_unit"):
        assert row[bits] == pytest.approx(wanted[bits])


def awkward_lines():
    pieces = [*["A:1", "B:2", "A", "aa", "<s>", "<unk>", "<0x41>"], *" \n\té▁‸;", " ", "  "]
    rng = random.Random(0)
    return ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(300)]


def same_tokens(found, lines):
    wanted = Encoded.of(lines)
    return (found.ids.tolist(), found.lengths.tolist()) == (
        wanted.ids.tolist(),
        wanted.lengths.tolist(),
    )


@pytest.mark.parametrize("variant", ["kmer-2", "presplit-wordpiece-tokenizers-200"])
def test_the_quick_encoder_follows_any_pre_tokenizer(variant):
    saved = trained_json(variant, motif_lines(60), **{"units.kind": "alphanumeric"})
    encoder, texts = TokenizersEncoder(saved), motif_lines(20) + awkward_lines()
    assert same_tokens(Words.of(encoder, texts).encode(encoder), encoder.encode(texts))


@pytest.mark.parametrize("byte_fallback", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_quick_encoder_gives_the_files_ids(family, byte_fallback):
    lines = [*motif_lines(60), *["A:1 B:2 aa aa aa"] * 5]
    extra = 256 * (byte_fallback or family.startswith(("bytelevel", "superword")))
    smaller, larger = (
        TokenizersEncoder(trained_json(f"{family}-{n + extra}", lines, byte_fallback=byte_fallback))
        for n in (230, 300)
    )
    cut_back = is_cut_back(smaller, larger)
    assert cut_back or "bpe-tokenizers" not in family
    texts = lines + awkward_lines()
    tokens = Words.of(smaller, texts).encode(larger)
    assert same_tokens(tokens, larger.encode(texts))
    if cut_back:
        assert same_tokens(Words.from_tokens(larger, tokens).encode(smaller), smaller.encode(texts))


@pytest.mark.parametrize("byte_fallback", [True, False])
@pytest.mark.parametrize("family", [family for family in FAMILIES if "unigram" in family])
def test_sentencepiece_gives_the_ids_of_a_derived_unigram_file(family, byte_fallback, monkeypatch):
    monkeypatch.setattr("toksweep.measuring.tokens.words._WORTH_LOADING_AGAIN", 0)
    lines = [*motif_lines(60), *["aa aaa aaaaa"] * 5]
    settings = {"byte_fallback": byte_fallback, "training.effort": "derived"}
    encoder = TokenizersEncoder(trained_json(f"{family}-600", lines, **settings))
    assert suits_sentencepiece(encoder.file["model"])
    # Text with ties, unknown characters and one huge line.
    rng = random.Random(0)
    runs = ["".join(rng.choices(["a", "aa", " ", "A:1"], k=60)) for _ in range(400)]
    texts = [*motif_lines(100, 1), *runs, *awkward_lines(), " ".join(motif_lines(300, 2))]
    assert same_tokens(Words.of(encoder, texts).encode(encoder), encoder.encode(texts))


@given(st.data())
def test_the_libraries_break_ties_alike_until_a_sum_is_rounded(data):
    entries = data.draw(st.sets(st.text("ab▁", min_size=2, max_size=4))) | set("ab▁")
    scores = st.sampled_from([-1, -2, -3, -3 - SCORE_STEP, -5000, -5000 - SCORE_STEP])
    vocab = [("<unk>", 0.0), *((entry, float(data.draw(scores))) for entry in sorted(entries))]
    words = data.draw(st.lists(st.text("ab▁?", min_size=1, max_size=30), min_size=1))
    model = models.Unigram(vocab, 0)

    def in_tokenizers(word):
        return [token.id for token in model.tokenize(word)]

    found = in_sentencepiece({"vocab": vocab}, words, otherwise=in_tokenizers)
    assert found == list(map(in_tokenizers, words))


def test_a_file_with_other_scores_is_left_to_tokenizers():
    saved = trained_json("atomic-unigram-tokenizers-500", motif_lines(60), **FAST)
    assert not suits_sentencepiece(TokenizersEncoder(saved).file["model"])


def test_a_file_from_other_text_is_not_taken_for_a_cut_back_one():
    small, large, other = (
        TokenizersEncoder(trained_json(f"delimiter-bpe-tokenizers-{size}", motif_lines(60, seed)))
        for size, seed in ((350, 0), (400, 0), (400, 1))
    )
    assert is_cut_back(small, large)
    assert not is_cut_back(small, other)
    assert not is_cut_back(large, small)
