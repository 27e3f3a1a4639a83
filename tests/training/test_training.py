"""The libraries' traps, each with its right result."""

import json
import random
from collections import Counter

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

import toksweep
from driving import FAMILIES, LIBRARIES, TRAINERS, motif_lines, round_trip, trained, trained_json
from toksweep.training.algorithms import algorithm_named
from toksweep.training.algorithms.bpe import Merges
from toksweep.training.algorithms.unigram import Effort, unigram_effort
from toksweep.training.family import DoesNotFitError
from toksweep.training.libraries import sentencepiece
from toksweep.training.libraries.aliases import Aliases
from toksweep.training.view import Budget, View

LINES = motif_lines(150)


@pytest.mark.parametrize("word_marker", [None, ";"])
@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_a_sentencepiece_variant_segments_as_sentencepiece_does(algorithm, word_marker):
    lines = [";" + line.replace(" ", ";") for line in motif_lines(400)]
    view, budget = View(lines[:300], word_marker), Budget(200, 24)
    aliases = Aliases(view)
    processor = sentencepiece.fit(view, budget, model_type=algorithm)
    learned = algorithm_named(algorithm).learn("sentencepiece", view, budget)
    if isinstance(learned, Merges):
        entries = {entry: n for n, entry in enumerate([*view.symbols, *learned.pieces])}
        ours = Tokenizer(models.BPE(entries, list(learned.pairs)))
    else:
        ours = Tokenizer(models.Unigram([("<unk>", 0.0), *learned.of.items()], 0))
    if word_marker:
        ours.pre_tokenizer = pre_tokenizers.Split(word_marker, "merged_with_next")

    def score(pieces):
        return sum(processor.get_score(processor.piece_to_id(piece)) for piece in pieces)

    for line in lines[300:]:
        theirs = processor.encode(aliases.rename(line), return_type=str)
        pieces = [aliases.rename(token) for token in ours.encode(line).tokens]
        is_tie = algorithm == "unigram" and score(pieces) == pytest.approx(score(theirs), abs=0.005)
        assert pieces == theirs or is_tie


def test_sentencepiece_unigram_learns_from_symbols_that_share_a_first_byte():
    lines = motif_lines(1500, motifs=300)
    fertility = {
        library: toksweep.measure(trained(f"atomic-unigram-{library}-1500", lines), lines)[
            "fertility"
        ]
        for library in LIBRARIES
    }
    assert fertility["sentencepiece"] == pytest.approx(fertility["tokenizers"], rel=0.15)
    assert fertility["sentencepiece"] < 0.5  # motifs have four units on average


@pytest.mark.parametrize("trainer", TRAINERS)
def test_pieces_cross_changes_of_script_and_digits(trainer):
    lines = [f"{a} 1000mg {b}" for a in "abcdefg" for b in "hijklmn"] + ["x 1000mg", "y 1000mg!"]
    assert any(
        "1000mg" in token
        for token in trained(f"whitespace-{trainer}-300", lines).encode("1000mg").tokens
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_nothing_rewrites_or_drops_text(family):
    odd = [
        "ﬁ ① ｶ e\u0301",
        "ශ්\u200dරී \u200c\u200b",
        "▁ ▅ \0 ; _ ‸ ␣ ␛0 ␛9",
        "<0x41> \ue000\U000f0000 語",
    ]
    tokenizer = trained(f"{family}-700", LINES + odd * 3)
    for line in [*odd, "CCBr never-seen 🙂 | ~ <0x0A>", "\x1c\x7f\ufeff"]:
        assert round_trip(tokenizer, line) == line
    assert toksweep.measure(tokenizer, odd)["coverage"] == 1  # rare characters too have entries


@pytest.mark.parametrize("trainer", TRAINERS)
def test_reserved_characters_are_learned_like_any_other(trainer):
    lines = [f"{a} ▅\0▁ {b}" for a in "abcde" for b in "fghij"]
    assert len(trained(f"atomic-{trainer}-330", lines).encode("▅\0▁").ids) == 1
    assert any("▅\0" in entry for entry in trained(f"delimiter-{trainer}-330", lines).get_vocab())


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_sentencepiece_trains_on_a_line_of_over_4192_bytes(algorithm):
    line = "".join(random.Random(0).choices(["語彙", "分割", "文字"], k=1000))
    assert (
        len(algorithm_named(algorithm).learn("sentencepiece", View([line]), Budget(10, 4)).pieces)
        >= 10
    )


@pytest.mark.parametrize("trainer", TRAINERS)
def test_the_longest_piece_is_the_same_number_of_units_for_all(trainer):
    lines = motif_lines(200, motifs=2)
    settings = {"sweep.max_token_units": 3}
    atomic = trained(f"atomic-{trainer}-900", lines, **settings).get_vocab()
    assert max(entry.count("▁") for entry in atomic) == 3
    width = sum(len(line) + 1 for line in lines) / sum(len(line.split()) for line in lines)
    delimited = trained(
        f"delimiter-{trainer}-900", lines, **{"sweep.max_token_units": 5}
    ).get_vocab()
    assert 16 < max(map(len, delimited)) <= round(5 * width)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_size_is_never_passed_and_the_smallest_that_fits_is_named(family):
    with pytest.raises(DoesNotFitError) as refusal:
        trained(f"{family}-10", LINES)
    smallest = refusal.value.smallest
    assert str(smallest) in str(refusal.value)
    with pytest.raises(DoesNotFitError):
        trained(f"{family}-{smallest - 1}", LINES)
    for size in (smallest, smallest + 1, smallest + 30):
        tokenizer = trained(f"{family}-{size}", LINES)
        assert smallest <= tokenizer.get_vocab_size() <= size
        assert round_trip(tokenizer, LINES[0]) == LINES[0]


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_size_too_high_gives_a_smaller_vocabulary(trainer):
    assert trained(f"whitespace-{trainer}-50000", LINES).get_vocab_size() < 1000


@pytest.mark.parametrize("family", FAMILIES)
def test_training_twice_gives_the_same_file(family):
    assert trained_json(f"{family}-560", LINES) == trained_json(f"{family}-560", LINES)


def test_whitespace_unigram_of_tokenizers_cuts_units_though_there_is_room():
    tokenizer = trained("whitespace-unigram-tokenizers-2000", LINES)
    assert tokenizer.get_vocab_size() < 1000
    assert toksweep.measure(tokenizer, LINES)["known_split_rate"] > 0.5


@pytest.mark.parametrize("family", FAMILIES)
def test_without_byte_fallback_unseen_text_is_the_unknown_token(family):
    tokenizer = trained(
        f"{family}-400", ["CCO"] * 3, byte_fallback=False, **{"units.kind": "smiles"}
    )
    found = toksweep.measure(tokenizer, ["CCBrO"], units="smiles", train=["CCO"])
    has_all_bytes = family.startswith(("bytelevel", "superword"))
    assert (1 in tokenizer.encode("CCBrO").ids) != has_all_bytes
    assert found["coverage"] == (1 if has_all_bytes else 3 / 4)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_bytes_are_256_ordinary_entries(trainer):
    file = json.loads(trained_json(f"atomic-{trainer}-600", LINES))
    assert [token["content"] for token in file["added_tokens"]] == ["<pad>", "<unk>", "<s>", "</s>"]
    tokenizer = Tokenizer.from_str(json.dumps(file))
    assert tokenizer.decode([4 + byte for byte in "é".encode()], skip_special_tokens=True) == "é"


def test_the_delimiter_is_one_that_the_corpus_does_not_hold():
    assert trained("delimiter-bpe-tokenizers-300", ["a b"]).encode("a b").tokens == [";a;b"]
    assert trained("delimiter-bpe-tokenizers-300", ["a; b"]).encode("a; b").tokens == ["|a;|b"]


@pytest.mark.parametrize("trainer", TRAINERS)
def test_presplit_never_spans_units(trainer):
    lines = [f"tab {n}000mg x" for n in range(9)] * 3
    tokenizer = trained(f"presplit-{trainer}-400", lines, **{"units.kind": "alphanumeric"})
    assert not any("0m" in entry or "▁" in entry[1:] for entry in tokenizer.get_vocab())


@pytest.mark.parametrize("recurring", [True, False])
def test_effort_is_saved_on_words_only_if_they_do_not_recur(recurring):
    lines = [f"▁line{n}▁" + ("word" * 20 if recurring else f"{n:080}") for n in range(1000)]
    effort = unigram_effort(View(lines, "▁"), Budget(pieces=500, longest=16, effort="fast"))
    assert (effort == Effort()) == recurring


def test_a_views_symbols_are_counted_across_its_slices(monkeypatch):
    monkeypatch.setattr("toksweep.training.view._COUNTED_AT_ONCE", 3)
    assert View(["ab\0a", "é𝄞aé", "ab\0a", ""]).symbol_counts == Counter("ab\0aé𝄞aé")
