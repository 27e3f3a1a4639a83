import io
import random
from itertools import permutations
from math import log2

import pytest
import sentencepiece
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

import oracle
import toksweep
from driving import FAMILIES, ROOT, motif_lines, trained
from toksweep.config.schema import Config
from toksweep.measuring.metrics.definitions import renyi_efficiency
from toksweep.measuring.metrics.order import TextSize, order_for


def by_hand(*entries, unknown=False, byte_fallback=False):
    """A tokenizer that writes `;` for a space, and prefers its entries to single bytes."""
    bytes_ = [(f"<0x{b:02X}>", 0.0) for b in range(256)] if byte_fallback else []
    vocabulary = (
        [("<unk>", 0.0)] * (unknown or byte_fallback) + [(e, -1.0) for e in entries] + bytes_
    )
    tokenizer = Tokenizer(models.Unigram(vocabulary, 0, byte_fallback))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Replace(" ", ";"), normalizers.Prepend(";")]
    )
    tokenizer.decoder = decoders.Sequence(
        [
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(";", 1),
            decoders.Replace(";", " "),
        ]
    )
    return tokenizer


def assert_has(found, wanted):
    assert {metric: found[metric] for metric in wanted} == pytest.approx(wanted)


def test_every_metric_on_the_worked_case():
    tokenizer = by_hand(";A:50", ";B:2", "6;C:8", ";unused")
    found = toksweep.measure(tokenizer, ["A:50 B:26 C:8"])
    # Three tokens and the end of the line were each seen once, among five symbols.
    unigram = 1.5 / (4 + 2.5)
    assert_has(
        found,
        {
            "tokens": 3,
            "fertility": 1,
            "tokens_per_word": 1,
            "bytes_per_token": 13 / 3,
            "coverage": 1,
            "inventory_coverage": 1 / 3,
            "split_rate": 1 / 3,
            "known_split_rate": 1 / 3,
            "straddle_rate": 1 / 3,
            "roundtrip": 1,
            "vocab_utilisation": 3 / 4,
            "renyi_efficiency": log2(3) / 2,
            "bits_per_unit": -4 * log2(unigram) / 3,
            "bigram_bits_per_unit": -4 * log2(0.25 + 0.75 * unigram) / 3,
        },
    )


def test_renyi_efficiency_matches_tokenization_scorer():
    assert renyi_efficiency([5, 3, 2, 1], 4) == pytest.approx(0.7868200863552945)
    assert renyi_efficiency([5, 3, 2, 1], 8) == pytest.approx(0.524546724236863)


def test_a_boundary_on_either_side_of_a_separator_cuts_nothing():
    found = toksweep.measure(by_hand(";", "ab;", "cd", ";ef"), ["ab cd ef"])
    assert (found["fertility"], found["split_rate"]) == (pytest.approx(4 / 3), 0)


def test_ratios_are_of_totals():
    found = toksweep.measure(by_hand(";a", ";b", "c", unknown=True), ["a a a", "bc"])
    assert found["fertility"] == 5 / 4  # the mean over lines would be 1.5


def test_only_known_units_count_in_known_split_rate():
    found = toksweep.measure(by_hand(";a", "b", "c"), ["a ab ac"], train=["a ab"])
    assert (found["split_rate"], found["known_split_rate"]) == (pytest.approx(2 / 3), 1 / 2)


def test_a_boundary_inside_a_character_cuts_its_unit():
    found = toksweep.measure(by_hand(";", ";a", byte_fallback=True), ["a é"])
    assert (found["fertility"], found["split_rate"], found["coverage"]) == (2, 0.5, 0.5)


def test_text_hidden_in_the_unknown_token_costs_eight_bits_a_byte():
    found = toksweep.measure(
        by_hand(";", ";a", unknown=True), ["a éé"], units="delimited", train=["a"]
    )
    seen, unseen = 1.5 / (2 + 2), 0.5 / (2 + 2)
    assert found["bits_per_unit"] == pytest.approx((-2 * log2(seen) - 2 * log2(unseen) + 32) / 2)
    assert (found["coverage"], found["roundtrip"], found["split_rate"]) == (0.5, 0, 0)


def test_dropped_text_shows_in_coverage_and_bits():
    tokenizer = Tokenizer(models.BPE({"C": 0, "CC": 1}, [("C", "C")]))
    found = toksweep.measure(tokenizer, ["CCBr"], units="smiles")
    assert (found["coverage"], found["roundtrip"]) == (pytest.approx(2 / 3), 0)
    assert found["bits_per_unit"] == pytest.approx((-2 * log2(1.5 / 3.5) + 16) / 3)


def test_the_ngram_bits_pay_for_lost_text_too():
    tokenizer = Tokenizer(models.BPE({"C": 0, "CC": 1}, [("C", "C")]))
    whole, lossy = (
        toksweep.measure(tokenizer, [line], units="smiles", train=["CCC"])
        for line in ("CC", "CCBr")
    )
    assert 3 * lossy["ngram_bits_per_unit"] == pytest.approx(2 * whole["ngram_bits_per_unit"] + 16)
    assert 4 * lossy["ngram_bits_per_byte"] == pytest.approx(3 * lossy["ngram_bits_per_unit"])


def test_a_lossy_tokenizer_is_placed_by_its_offsets():
    tokenizer = Tokenizer(models.WordPiece({"[UNK]": 0, "ab": 1, "##c": 2}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = (
        normalizers.Lowercase(),
        pre_tokenizers.Whitespace(),
    )
    tokenizer.decoder = decoders.WordPiece()
    found = toksweep.measure(tokenizer, ["AB ABC xyz ab"], units="delimited")
    assert [found[m] for m in ("split_rate", "coverage", "roundtrip")] == [1 / 4, 3 / 4, 0]


def test_a_sentencepiece_model_is_measured_by_its_pieces():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["ab"]), model_writer=model, model_type="char", minloglevel=2
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    found = toksweep.measure(processor, ["ab a", "é"])  # ▁ a b ▁ a, and ▁ <unk>
    expected = [7 / 3, 1 / 3, 2 / 3, 1 / 2]
    assert [
        found[m] for m in ("fertility", "split_rate", "coverage", "roundtrip")
    ] == pytest.approx(expected)


def test_a_delimiter_is_not_a_unit_and_a_boundary_within_it_cuts_nothing():
    units = {"delimiter": "::"}
    found = toksweep.measure(by_hand(";a:", ":b", ";c"), ["a::b c"], units=units)
    assert (found["fertility"], found["split_rate"], found["straddle_rate"]) == (1.5, 0.5, 0)


@pytest.mark.parametrize("delimiter", [" + ", ", ", "::", "\t"])
def test_units_stay_whole_and_spelled_beside_any_delimiter(delimiter):
    units = ["Na+", "K+", "Cl-", "H2O", "+x"]
    lines = [delimiter.join(order) for order in permutations(units, 3)]
    lines += [f"<s> {lines[0]} </s> {lines[7]}", f"{lines[9]} </s>"]
    settings = {"units.delimiter": delimiter}
    for size in (300, 340):
        tokenizer = trained(f"atomic-bpe-tokenizers-{size}", lines, **settings)
        found = toksweep.measure(tokenizer, lines, units={"delimiter": delimiter})
        assert [found[m] for m in ("inventory_coverage", "coverage", "roundtrip")] == [1, 1, 1]
        assert (found["split_rate"], found["straddle_rate"]) == (0, 0)


def test_a_unit_is_not_spelled_by_an_entry_that_only_ends_like_the_delimiter():
    found = toksweep.measure(
        by_hand(";Na+", ";+", ";N", "a"), ["Na+ + Na"], units={"delimiter": " + "}
    )
    assert found["inventory_coverage"] == 1 / 2


def test_an_unknown_wordpiece_word_loses_all_its_bytes_and_no_others():
    tokenizer = by_hand("x")
    vocabulary = {"<unk>": 0, ";": 1, "a": 2}
    tokenizer.model = models.WordPiece(vocabulary, unk_token="<unk>", continuing_subword_prefix="")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(";", "isolated")
    found = toksweep.measure(tokenizer, ["aéa aa"], units="delimited", train=["a"])
    # The line is ; <unk> ; a a. Training saw ; and a and the line end once each, of four symbols.
    bits = -5 * log2(1.5 / 5) - log2(0.5 / 5)
    assert found["bits_per_unit"] == pytest.approx((bits + 8 * 4) / 2)
    assert (found["coverage"], found["split_rate"]) == (1 / 2, 1 / 2)


def test_the_unknown_token_in_the_text_hides_nothing_even_after_byte_fallback():
    tokenizer = trained("atomic-bpe-tokenizers-300", ["a b"])
    found = toksweep.measure(tokenizer, ["é <unk> a"], train=["a b"])
    assert (found["coverage"], found["roundtrip"]) == (pytest.approx(2 / 3), 1)


def test_an_escape_counts_as_the_character_that_it_stands_for():
    tokenizer = trained("atomic-bpe-tokenizers-300", ["a b"])
    found = toksweep.measure(tokenizer, ["▁ a b"], train=["a b"])
    assert [found[m] for m in ("split_rate", "known_split_rate", "roundtrip")] == [
        pytest.approx(1 / 3),
        0,
        1,
    ]


def sample(name):
    return (ROOT / "configs" / "samples" / name).read_text(encoding="utf-8").splitlines()


def order_for_lines(lines, kind):
    units = [unit for line in lines for unit, _ in oracle.unit_ranges(line, kind)]
    return order_for(Config(), TextSize(len(units), len(units), len(set(units))), 1, None)


CORPORA = {
    "delimited": lambda: [*motif_lines(120), "A:1 Z:é B:200"],
    "smiles": lambda: (
        [line.split(",")[1] for line in sample("molecules.csv")[1:150]] + ["C[Xe]%12"]
    ),
    "alphanumeric": lambda: [*sample("medicines.txt")[:150], "Ünheard 77µg"],
    "graphemes": lambda: [*sample("hindi.txt")[:80], "ভাষা 👍🏽"],
}


@pytest.mark.parametrize("kind", CORPORA)
@pytest.mark.parametrize(
    "family", [f for f in FAMILIES if not f.startswith(("bytelevel", "superword"))]
)
def test_metrics_agree_with_the_slow_implementation(family, kind):
    lines = CORPORA[kind]()
    train, held_out = lines[:-25], lines[-25:] + random.Random(0).sample(lines, 3)
    tokenizer = trained(f"{family}-600", train, **{"units.kind": kind})
    found = toksweep.measure(tokenizer, held_out, units=kind, train=train)
    order = order_for_lines(train, kind)
    assert_has(found, oracle.metrics(tokenizer, train, held_out, kind, order))


@pytest.mark.parametrize(
    ("variant", "kind"),
    [
        ("whitespace-wordpiece-tokenizers-200", "alphanumeric"),
        ("kmer-2", "smiles"),
        ("atomic-bpe-tokenizers-600", "alphanumeric"),
        ("atomic-unigram-tokenizers-400", "smiles"),
        ("atomic-bpe-tokenizers-400", "characters"),
        ("kmer-3", "characters"),
    ],
)
def test_every_way_of_writing_units_agrees_with_the_slow_implementation(variant, kind):
    lines = CORPORA[kind]()[:60] if kind in CORPORA else sample("codons.txt")[:30]
    settings = {"units.kind": kind}
    tokenizer = trained(variant, lines, **settings)
    found = toksweep.measure(tokenizer, lines[:15], units=kind, train=lines)
    wanted = oracle.metrics(tokenizer, lines, lines[:15], kind, order_for_lines(lines, kind))
    assert_has(found, wanted)


def test_batches_do_not_change_the_result(monkeypatch):
    lines = motif_lines(200)
    tokenizer = trained("delimiter-bpe-tokenizers-400", lines[:150])
    whole = toksweep.measure(tokenizer, lines[150:], train=lines[:150] * 2)
    monkeypatch.setattr("toksweep.store.corpus._BATCH_CHARACTERS", 300)
    assert toksweep.measure(tokenizer, lines[150:], train=lines[:150] * 2) == pytest.approx(whole)


def test_byte_level_tokens_cut_a_character_that_they_do_not_hold_whole():
    tokenizer = trained("bytelevel-bpe-tokenizers-300", ["ab ab"])
    found = toksweep.measure(tokenizer, ["ab é"])  # ab, the space, and two bytes
    assert [found[m] for m in ("fertility", "split_rate", "coverage", "roundtrip")] == [
        2,
        0.5,
        1,
        1,
    ]
