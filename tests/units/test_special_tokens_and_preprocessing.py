import pytest

import toksweep
from driving import FAMILIES, round_trip, trained

LINES = [f"<s> A:{n % 5} B:{n % 3} C:{n}</s>" for n in range(60)]
UNITS = [{"kind": "delimited"}, {"kind": "alphanumeric"}, {"delimiter": ":"}]


@pytest.mark.parametrize("units", UNITS, ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_special_tokens_with_collapsed_whitespace(family, units):
    steps = ["collapse_whitespace"]
    tokenizer = trained(f"{family}-450", LINES, units=units, preprocess=steps)
    assert [tokenizer.encode(token).ids for token in ("<pad>", "<unk>", "<s>", "</s>")] == [
        [0],
        [1],
        [2],
        [3],
    ]
    for text in ("<s> A:1 B:2 </s>", "<s>A:1 B:2</s>", "  <s>\tA:1  B:2 </s> "):
        assert tokenizer.encode(text).ids == [2, *tokenizer.encode("A:1 B:2").ids, 3]
        assert round_trip(tokenizer, text) == "<s> A:1 B:2 </s>"
    assert round_trip(tokenizer, "A:1</s><s>B:2") == "A:1 </s> <s> B:2"
    assert tokenizer.decode(tokenizer.encode("<s> A:1 B:2 </s>").ids) == "A:1 B:2"
    learned = [entry for entry, n in tokenizer.get_vocab().items() if n > 3 and len(entry) > 1]
    assert not [entry for entry in learned if "s" in entry or "/" in entry]
    found = toksweep.measure(
        tokenizer, ["<s>A:1 <unk> B:2</s>"], units=units, train=LINES, preprocess=steps
    )
    assert (found["roundtrip"], found["coverage"]) == (1, 1)


@pytest.mark.parametrize("units", UNITS, ids=str)
@pytest.mark.parametrize("family", [family for family in FAMILIES if "tokenizers" in family])
def test_special_tokens_are_measured_as_whole_units(family, units):
    tokenizer = trained(f"{family}-450", LINES, units=units)
    assert not [entry for entry, n in tokenizer.get_vocab().items() if n > 3 and "s>" in entry]
    lines = ["<s>A:1 <unk> B:2</s>", " <s>\tA:1  B:2 </s> "]
    found = toksweep.measure(tokenizer, lines, units=units, train=LINES)
    assert (found["roundtrip"], found["coverage"]) == (1, 1)


@pytest.mark.parametrize("family", FAMILIES)
def test_other_special_tokens_keep_their_positions(family):
    special = ["[CLS]", "^", "<|é|>", "[UNK]"]
    tokenizer = trained(f"{family}-450", LINES, special_tokens=special)
    assert [tokenizer.token_to_id(token) for token in special] == [0, 1, 2, 3]
    assert round_trip(tokenizer, "^A:1<|é|>ü") == "^A:1<|é|>ü"


def test_an_unknown_token_is_added_last_if_there_is_none():
    tokenizer = trained("atomic-unigram-tokenizers-450", LINES, special_tokens=["<s>", "</s>"])
    assert [tokenizer.id_to_token(n) for n in range(3)] == ["<s>", "</s>", "<unk>"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_reloaded_file_applies_the_preprocessing_once(family):
    steps = ["nfkc", "lowercase", "strip_accents", {"replace": {"pattern": "a", "with": "aa"}}]
    tokenizer = trained(f"{family}-400", ["CAFÉ ﬁn", "हिंदी <S>"] * 3, preprocess=steps)
    assert round_trip(tokenizer, " CAFÉ\u00a0 ﬁn ") == " caafe  fin "
    assert round_trip(tokenizer, "हिंदी") == "हिंदी"
    # Lower-casing makes text that looks like a special token, and it stays text.
    assert 2 not in tokenizer.encode("x<S>y").ids
    assert round_trip(tokenizer, "x<S>y") == "x<s>y"
    assert toksweep.measure(tokenizer, ["CAFÉ ﬁn"], preprocess=steps)["roundtrip"] == 1
