"""Each check finds a defect that is planted here, and its example shows it in the library alone."""

import json
import random

import pytest
from sentencepiece import SentencePieceProcessor
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)

import toksweep
from driving import TINY, round_trip, swept, write_corpus
from small_tokenizers import LINES, small, small_file, small_sentencepiece


def audited(tokenizer, lines=LINES, **options):
    row = toksweep.compare([tokenizer], lines, **{"units": "text"} | options).iloc[0]
    return row, {finding["check"]: finding for finding in row.findings}


def only(check, tokenizer, lines=LINES, **options):
    _, found = audited(tokenizer, lines, **options)
    assert list(found) == [check]
    return found[check]


def saved(file, tmp_path):
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps(file))
    return path


def pasted(finding, path):
    return eval(finding["example"], {"tokenizer": Tokenizer.from_file(str(path))})


def with_entries(file, *entries):
    vocab = file["model"]["vocab"]
    vocab.update({entry: len(vocab) + n for n, entry in enumerate(entries)})
    return file


@pytest.mark.parametrize(
    ("entry", "is_named"),
    [
        ("user=u46@example.com", True),
        ("192.168.10.7", True),
        ("token=sk_test_abcdefghijklmnop", True),
        ("9f86d081884c7d659a2feaa0", True),
        ("123e4567-e89b-12d3-a456-426614174000", True),
        ("@example.com", False),
        ("1.2.3.4.5", False),
        ("0123456789abcdef", False),
        ("Cc1ccc2ccccc2c1CCN1CCOCC1", False),
        ("getElementsByTagName2", False),
    ],
)
def test_an_entry_that_looks_like_an_address_or_a_key_is_named(entry, is_named):
    tokenizer = small("bytes")
    tokenizer.add_tokens([entry])
    finding = audited(tokenizer)[1].get("sensitive")
    assert bool(finding) == is_named
    if finding:
        assert f"{entry!r} (id {tokenizer.token_to_id(entry)})" in finding["message"]


@pytest.mark.parametrize("kind", ["bytes", "unigram", "wordpiece", "sentencepiece"])
def test_a_sound_tokenizer_has_no_finding(kind):
    is_model = kind == "sentencepiece"
    tokenizer = (
        SentencePieceProcessor(model_proto=small_sentencepiece()) if is_model else small(kind)
    )
    row, found = audited(tokenizer)
    assert (found, row.unreachable, row.roundtrip) == ({}, 0, 1)


@pytest.mark.parametrize("kind", ["unigram", "wordpiece"])
def test_unknown_tokens(kind):
    finding = only("unknown_tokens", small(kind), [*LINES, "the cat sat on the m§t then ran"])
    assert "1 of 151 lines" in finding["message"]
    assert finding["example"] == "m§t"
    assert small(kind).token_to_id("<unk>") in small(kind).encode("m§t").ids


def test_characters_that_vanish_count_as_unknown(tmp_path):
    file = small_file()
    file["model"]["vocab"]["¿¿"] = file["model"]["vocab"].pop("%")
    path = saved(file, tmp_path)
    _, found = audited(path, [*LINES, "the ca%t sat"])
    assert round_trip(Tokenizer.from_file(str(path)), found["unknown_tokens"]["example"]) == "cat"
    assert "normalization" not in found


def test_normalization():
    tokenizer = small()
    tokenizer.normalizer = normalizers.Lowercase()
    finding = only("normalization", tokenizer, [*LINES, "the Cat sat", "a Dog"])
    assert "2 of 152 lines" in finding["message"]
    assert (finding["example"], round_trip(tokenizer, "Dog")) == ("Dog", "dog")


def test_a_decoder_that_changes_the_text():
    tokenizer = small()
    tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Replace("dogs", "dog")])
    assert only("decoding", tokenizer)["example"] == "dogs"


@pytest.mark.parametrize("line", ["the  cat", "the\tcat", " the cat", "the cat ", "the\ncat"])
def test_whitespace(line):
    example = only("whitespace", small("wordpiece"), [*LINES, line])["example"]
    assert round_trip(small("wordpiece"), example) == " ".join(example.split()) != example
    assert audited(small("bytes"), [*LINES, line])[1] == {}


def test_a_line_may_be_lost_in_several_ways():
    tokenizer = small("wordpiece")
    tokenizer.normalizer = normalizers.Lowercase()
    _, found = audited(tokenizer, [*LINES, "The cat  sat § on"])
    assert set(found) == {"unknown_tokens", "normalization", "whitespace"}


def test_unreachable_entries_of_each_kind(tmp_path):
    # No merge makes the first, and the pre-tokenizer cuts the second, which has a merge.
    bpe = with_entries(small_file(), "zebra", "aĠ")
    bpe["model"]["merges"].append(["a", "Ġ"])
    unigram = small_file("unigram")
    unigram["model"]["vocab"] += [["▁tacos", -900.0], ["a▁cat", -1.0]]
    wordpiece = with_entries(small_file("wordpiece"), "cat!", "##at!")
    bert = wordpiece | {"pre_tokenizer": {"type": "BertPreTokenizer"}}
    for file, example in ((bpe, "zebra"), (unigram, "tacos"), (wordpiece, "cat!"), (bert, "cat!")):
        row, found = audited(path := saved(file, tmp_path))
        assert (list(found), row.unreachable) == (["unreachable"], 2)
        assert found["unreachable"]["example"] == example
        assert len(Tokenizer.from_file(str(path)).encode(example).ids) > 1


@pytest.mark.parametrize("seed", range(3))
def test_unreachable_unigram_entries_are_those_that_the_library_cuts(seed):
    rng = random.Random(seed)
    words = {"".join(rng.choices("abc", k=rng.randint(2, 6))) for _ in range(150)}
    pieces = ["▁", *"abc", "q", *(rng.choice(("", "▁")) + word for word in sorted(words))]
    scored = [(piece, -rng.uniform(1, 2.5) * len(piece)) for piece in pieces]
    tokenizer = Tokenizer(models.Unigram([("<unk>", 0), *scored], unk_id=0))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    cut = [piece for piece in pieces if len(tokenizer.model.tokenize(piece)) > 1]
    assert 0 < audited(tokenizer, ["abc"])[0].unreachable == len(cut) < len(words)


def test_an_entry_that_the_normalizer_hides_is_unreachable(tmp_path):
    file = with_entries(small_file("wordpiece"), "Cat") | {"normalizer": {"type": "Lowercase"}}
    assert only("unreachable", saved(file, tmp_path))["example"] == "Cat"


def test_inner_pieces_and_parts_of_characters_are_no_false_alarm(tmp_path):
    wordpiece = with_entries(small_file("wordpiece"), "##ness")
    unigram = small_file("unigram")
    # At the start of a word the second wins, so the first shows only inside one.
    unigram["model"]["vocab"] += [["ness", -5.0], ["▁ness", -1.0]]
    bpe = with_entries(small_file(), "à¤")  # The first two bytes of most Devanagari letters.
    bpe["model"]["merges"].append(["à", "¤"])
    bert = wordpiece | {"pre_tokenizer": {"type": "BertPreTokenizer"}}
    for file in (wordpiece, bert, unigram, bpe):
        assert audited(saved(file, tmp_path))[1] == {}


def test_a_special_token_that_splits(tmp_path):
    path = saved(with_entries(small_file(), "<|end|>"), tmp_path)
    example = only("special_split", path)["example"]
    assert "<|end|>" in example
    assert "<|end|>" not in Tokenizer.from_file(str(path)).encode(example).tokens


def test_a_special_token_that_the_normalizer_rewrites_is_still_whole():
    tokenizer = small()
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.add_special_tokens([AddedToken("<TOOL>", normalized=True)])
    assert tokenizer.token_to_id("<TOOL>") in tokenizer.encode("a<TOOL>a").ids
    assert "special_split" not in audited(tokenizer)[1]


def test_a_special_token_with_a_stray_id_beside_it():
    tokenizer = small("unigram")
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokens = tokenizer.encode(only("special_stray", tokenizer)["example"]).tokens
    assert tokens[tokens.index("<unk>") - 1] == "▁"


def test_steps_in_nested_sequences_are_read_like_any_others(tmp_path):
    tokenizer = small()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.post_processor = processors.TemplateProcessing("$A <e>", special_tokens=[("<e>", 5)])
    file = json.loads(tokenizer.to_str())
    flat, flat_findings = audited(saved(file, tmp_path))
    parts = {
        "pre_tokenizer": "pretokenizers",
        "post_processor": "processors",
        "decoder": "decoders",
    }
    for part, key in [*parts.items()] * 2:
        file[part] = {"type": "Sequence", key: [file[part]]}
    nested, findings = audited(saved(file, tmp_path))
    assert "template_ids" in findings and findings == flat_findings
    assert (nested.roundtrip, nested.split_rate) == (1, flat.split_rate)


def test_settings_left_on_are_named_and_do_not_bend_the_figures(tmp_path):
    tokenizer = small()
    tokenizer.enable_truncation(4)
    tokenizer.enable_padding(length=64)
    tokenizer.model.dropout = 0.5
    tokenizer.save(path := str(tmp_path / "tokenizer.json"))
    row, found = audited(path)
    assert list(found) == ["truncation", "padding", "dropout"]
    assert pasted(found["truncation"], path)["max_length"] == 4
    assert pasted(found["padding"], path)["length"] == 64
    assert pasted(found["dropout"], path) == 0.5
    assert row.tokens == sum(len(small().encode(line).ids) for line in LINES)


def test_missing_ids(tmp_path):
    file = small_file("wordpiece")
    file["model"]["vocab"]["##ness"] = len(file["model"]["vocab"]) + 3
    finding = only("missing_ids", path := saved(file, tmp_path))
    assert pasted(finding, path) is None


def test_an_added_token_after_a_gap_loses_its_id(tmp_path):
    tokenizer = small("wordpiece")
    tokenizer.add_tokens(["<tool>"])
    file, size = json.loads(tokenizer.to_str()), tokenizer.get_vocab_size()
    file["added_tokens"][-1]["id"] = size + 5
    _, found = audited(path := saved(file, tmp_path), [*LINES, "a <tool> é"])
    assert f"has the id {size + 5} in the file" in found["missing_ids"]["message"]
    assert pasted(found["missing_ids"], path) == size - 1


def test_doubled_ids(tmp_path):
    file = small_file("wordpiece")
    file["model"]["vocab"]["##ness"] = shared = file["model"]["vocab"]["##ing"]
    assert pasted(only("doubled_ids", path := saved(file, tmp_path)), path) == (shared, shared)
    file = small_file("unigram")
    file["model"]["vocab"].append(twice := file["model"]["vocab"][5])
    _, found = audited(path := saved(file, tmp_path))
    assert pasted(found["doubled_ids"], path) == (twice[0], twice[0])


def test_a_template_with_the_wrong_id(tmp_path):
    tokenizer = small()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 7)])
    tokenizer.save(path := str(tmp_path / "tokenizer.json"))
    assert pasted(only("template_ids", tokenizer), path) == ([7], 1)


def test_how_numbers_are_cut(tmp_path):
    assert audited(small())[0].numbers == "digit by digit"
    file = with_entries(small_file(), "12")
    file["model"]["merges"].append(["1", "2"])
    row, found = audited(path := saved(file, tmp_path))
    one, other = map(Tokenizer.from_file(str(path)).encode, found["numbers"]["example"].split())
    assert row.numbers == "irregularly"
    assert len("".join(one.tokens)) == len("".join(other.tokens))
    assert len(one.tokens) != len(other.tokens)

    file = with_entries(small_file(), *(f"{n:02}" for n in range(100)))
    file["model"]["merges"] += [list(f"{n:02}") for n in range(100)]
    tokenizer = Tokenizer.from_str(json.dumps(file))
    pairs = pre_tokenizers.Split(Regex(r"\d\d?"), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pairs, tokenizer.pre_tokenizer])
    row, found = audited(tokenizer)
    assert (row.numbers, "numbers" in found) == ("in groups of 2 from the left", False)


def test_a_vocabulary_that_the_text_mostly_leaves_unused(tmp_path):
    file = with_entries(
        small_file("wordpiece"),
        *(f"{word}{'s' * n}" for word in ("cat", "dog") for n in range(2, 60)),
    )
    finding = only("unused", saved(file, tmp_path))
    size, used = len(file["model"]["vocab"]), len({w for line in LINES for w in line.split()})
    assert f"({size - used} of {size} entries)" in finding["message"]
    assert finding["example"] == "catss"
    # Two lines say nothing about what more of such text would use.
    assert audited(saved(file, tmp_path), LINES[:2])[1] == {}
    # These 48 tokens all recur, but are too few to use half of the entries.
    assert audited(saved(file, tmp_path), LINES[:2] * 3)[1] == {}


def test_the_script_that_is_served_worst():
    row, found = audited(small(), [*LINES, *["кошка сидит дома"] * 10])
    assert "Cyrillic" in found["scripts"]["message"]
    assert "Latin" not in found["scripts"]["message"]
    assert found["scripts"]["example"] in "кошка сидит дома"
    # Two tokens for each letter and one for each space: 31 for 17 characters.
    assert row.scripts["Cyrillic"]["tokens_per_character"] == pytest.approx(31 / 17, abs=0.02)


def test_the_units_that_are_cut_most():
    finding = only("units", small(), ["the X:1 X:1 Y:2"] * 3 + LINES[:4], units="delimited")
    assert finding["example"] == "X:1"


def test_a_sweep_audits_its_winner(tmp_path, corpus):
    assert swept(tmp_path, **TINY).choice["audit"] == []
    lines = [f"{line} {chr(0x4E00 + n)}" for n, line in enumerate(LINES)]
    write_corpus(tmp_path / "corpus.txt", lines)
    lossy = {"byte_fallback": False, "select.require": {"roundtrip": None}, "name": "lossy"}
    run = swept(tmp_path, **TINY | lossy | {"units.kind": "delimited"})
    finding = run.choice["audit"][0]
    winner = Tokenizer.from_file(str(run.folder / "best" / "tokenizer.json"))
    assert finding["check"] == "unknown_tokens"
    assert winner.token_to_id("<unk>") in winner.encode(finding["example"]).ids
    assert "become unknown tokens" in (run.folder / "report.html").read_text()
