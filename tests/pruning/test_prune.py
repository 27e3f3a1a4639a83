"""`toksweep.prune`, on a small base of every kind."""

import json
from functools import cache
from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

import toksweep
from bases import KINDS, base_folder, count_tokens, english, ids_of, sample, small_base
from driving import round_trip
from toksweep import InputError
from toksweep.measuring.audit.reach import unreachable
from toksweep.measuring.tokens.encoders import TokenizersEncoder

CORPUS = ["The quick brown fox jumps over a lazy dog, and it's <tool> nothing.", "people read 1984"]
HINDI = sample("hindi.txt")


def tokens_of(tokenizer, lines):
    return [each.tokens for each in tokenizer.encode_batch(lines)]


def never_reached(tokenizer):
    return set(map(tokenizer.id_to_token, unreachable(TokenizersEncoder(tokenizer.to_str()))))


def bpe(merges, letters="abcd", **options):
    """A byte-level BPE with just these merges."""
    pairs = [tuple(merge.split(" ")) for merge in merges]
    entries = dict.fromkeys([*letters, *map("".join, pairs), *options.pop("extra", ())])
    tokenizer = Tokenizer(models.BPE({e: n for n, e in enumerate(entries)}, pairs, **options))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return tokenizer


def learned(tokenizer):
    return {entry for entry in tokenizer.get_vocab() if len(entry) > 1}


def smallest_size(base):
    with pytest.raises(InputError, match="too small") as refusal:
        toksweep.prune(base, CORPUS, size=1)
    return int(str(refusal.value).split()[-2].replace(",", ""))


@cache
def base_and_prunings(kind):
    base = small_base(kind)
    sizes = (None, smallest_size(base), smallest_size(base) + 10, base.get_vocab_size() - 10)
    return base, {size: toksweep.prune(base, CORPUS, size) for size in sizes}


@pytest.mark.parametrize("kind", KINDS)
def test_the_corpus_keeps_its_tokens_and_the_base_is_left_alone(kind):
    base, prunings = base_and_prunings(kind)
    assert tokens_of(prunings[None], CORPUS) == tokens_of(base, CORPUS)
    assert prunings[None].get_vocab_size() < base.get_vocab_size() - 30
    assert base.get_vocab() == small_base(kind).get_vocab()


@pytest.mark.parametrize("kind", KINDS)
def test_every_size_is_met_with_all_added_tokens_and_no_unreachable_entry(kind):
    base, prunings = base_and_prunings(kind)
    for size, pruned in prunings.items():
        ids = pruned.get_vocab()
        assert sorted(ids.values()) == list(range(size or len(ids)))
        assert sorted(ids, key=ids.get) == sorted(ids, key=base.token_to_id)
        added = [list(t.get_added_tokens_decoder().values()) for t in (base, pruned)]
        assert sorted(map(repr, added[0])) == sorted(map(repr, added[1]))
        assert never_reached(pruned) <= never_reached(base)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(st.text() | st.text(" ".join([*english(2), *HINDI[:2], "▁\n"]), max_size=60))
def test_any_text_comes_back_as_it_does_from_the_base(kind, text):
    base, prunings = base_and_prunings(kind)
    for pruned in prunings.values():
        assert round_trip(pruned, text) == round_trip(base, text)


def test_an_entry_stays_if_it_is_a_step_towards_a_used_one():
    base = bpe(["a b", "c d", "ab c", "b d"])
    assert learned(toksweep.prune(base, ["abc"])) == {"ab", "abc"}


def test_of_two_merges_that_spell_an_entry_the_one_that_is_used_stays():
    base = bpe(["b c", "a b", "ab c", "a bc"])  # As in a file converted from SentencePiece.
    pruned = toksweep.prune(base, ["abc"])
    assert learned(pruned) == {"bc", "abc"}
    assert pruned.encode("abc").tokens == ["abc"]


def test_a_word_that_no_merge_makes_stays_where_merges_are_ignored():
    base = bpe(["a b", "c d"], extra=["dcba", "dcab"], ignore_merges=True)
    assert learned(toksweep.prune(base, ["dcba"])) == {"dcba"}
    assert learned(toksweep.prune(base, ["dcba", "dcab", "dcab", "dcab"], 5)) == {"dcab"}


def test_a_size_removes_the_least_useful_leaves_first():
    base, lines = bpe(["a b", "c d", "ab c", "b d"]), ["abc"] * 3 + ["cd"] * 2 + ["bd"] * 5
    assert learned(toksweep.prune(base, lines, 7)) == {"ab", "abc", "bd"}
    # `ab` is never a token of its own, until it takes over the three uses of `abc`.
    assert learned(toksweep.prune(base, lines, 6)) == {"ab", "bd"}
    assert learned(toksweep.prune(base, lines, 5)) == {"bd"}


def test_a_size_above_the_need_is_filled_with_the_commonest_of_the_rest():
    base = bpe(["a b", "c d", "ab c", "b d"])
    assert learned(toksweep.prune(base, ["bd"], 7)) == {"bd", "ab", "cd"}
    with pytest.warns(UserWarning, match="nothing is removed"):
        assert toksweep.prune(base, ["bd"], 100).get_vocab() == base.get_vocab()


def test_unigram_weighs_an_entry_by_the_tokens_that_would_replace_it():
    pieces = [("<unk>", 0.0), *((c, -9.0) for c in "abcde"), ("ab", -1.0), ("cdeee", -2.0)]
    base = Tokenizer(models.Unigram(pieces, 0))
    # Without `ab` the text needs 3 more tokens, and without `cdeee` 4 more.
    assert learned(toksweep.prune(base, ["ab", "ab", "ab", "cdeee"], 7)) == {"<unk>", "cdeee"}


@pytest.mark.parametrize(
    "model",
    [
        models.Unigram([("<unk>", 0.0), ("a", -9.0), ("aa", -2.0), ("ax", -3.0)], 0),
        models.WordPiece({"<unk>": 0, "a": 1, "##a": 2, "aa": 3, "ax": 4}, unk_token="<unk>"),
    ],
)
def test_an_entry_stays_if_nothing_else_spells_one_of_its_characters(model):
    pruned = toksweep.prune(Tokenizer(model), ["a"])
    assert pruned.encode("ax").tokens == ["ax"]
    assert pruned.token_to_id("aa") is None


def test_wordpiece_drops_the_entries_that_no_text_can_give():
    entries = ["[UNK]", "[", "]", "[a]", "a", "##a", "中", "##中", "aa"]
    base = Tokenizer(models.WordPiece({entry: n for n, entry in enumerate(entries)}))
    base.normalizer = normalizers.BertNormalizer()
    base.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    assert learned(toksweep.prune(base, ["a"])) == {"[UNK]", "##a"}
    assert learned(toksweep.prune(base, ["a"], 7)) == {"[UNK]", "##a", "aa"}
    base.normalizer = None  # Chinese characters can now be within a word.
    assert learned(toksweep.prune(base, ["a"])) == {"[UNK]", "##a", "##中"}


@pytest.mark.parametrize("kind", ["smollm2", "llama2"])
def test_pruning_beats_cutting_off_the_last_merges(kind):
    base = small_base(kind)
    train, held_out = ([" ".join(line.split()[::3]) for line in english(40, s)] for s in (1, 2))
    train, held_out = ([*lines, *["country children another"] * 20] for lines in (train, held_out))
    cut = json.loads(base.to_str())
    cut["model"]["merges"] = cut["model"]["merges"][:-60]
    pruned = toksweep.prune(base, train, base.get_vocab_size() - 60)
    cut_tokens = count_tokens(Tokenizer.from_str(json.dumps(cut)), held_out)
    assert count_tokens(pruned, held_out) < cut_tokens


@pytest.mark.parametrize("template", ["template", "bert", "roberta", "sequence"])
def test_the_ids_of_templates_and_padding_follow_the_new_numbering(template):
    base = small_base("gpt2")
    first, last = ((token, base.token_to_id(token)) for token in ("<s>", "</s>"))
    general = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> $B </s>", special_tokens=[first, last]
    )
    base.post_processor = {
        "template": general,
        "bert": processors.BertProcessing(last, first),
        "roberta": processors.RobertaProcessing(last, first),
        "sequence": processors.Sequence([processors.ByteLevel(), general]),
    }[template]
    base.enable_padding(length=40, pad_id=base.token_to_id("<|user|>"), pad_token="<|user|>")
    pruned = toksweep.prune(base, CORPUS)
    encoding = pruned.encode(*CORPUS)
    assert encoding.tokens == base.encode(*CORPUS).tokens
    assert encoding.tokens[-1] == "<|user|>"
    assert list(map(pruned.id_to_token, encoding.ids)) == encoding.tokens


def test_truncation_and_dropout_in_the_file_hide_no_token():
    base = bpe(["a b", "c d"], dropout=0.99)
    base.enable_truncation(1)
    pruned = toksweep.prune(base, ["abcd"])
    assert learned(pruned) == {"ab", "cd"}
    assert (pruned.truncation["max_length"], pruned.model.dropout) == (1, pytest.approx(0.99))


def test_a_document_keeps_the_tokens_between_its_lines():
    base = bpe(["Ċ Ċ", "Ċ Ġ", "ĊĊ Ċ", "ĊĠ Ġ", "ĊĠĠ Ġ"], letters="abĊĠ")
    text = "a\n\n\nb\n   a\n"
    pruned = toksweep.prune(base, text)
    assert pruned.encode(text).tokens == ["a", "ĊĊ", "Ċ", "b", "ĊĠĠ", "Ġ", "a", "Ċ"]
    assert learned(pruned) == {"ĊĊ", "ĊĠ", "ĊĠĠ"}


def test_a_token_is_found_where_a_long_text_is_cut(monkeypatch):
    monkeypatch.setattr("toksweep.pruning.counting._BATCH_CHARACTERS", 10)
    base = bpe(["c d", "a b"])
    assert learned(toksweep.prune(base, ["a" * 9 + "cd" + "a" * 30])) == {"cd"}


def test_a_chat_template_and_the_models_config_keep_their_tokens(tmp_path):
    template = "{{ 'When people\\n' }}{% for m in messages %} country{{ m.content }}{% endfor %}"
    folder = base_folder(tmp_path / "base", chat_template=template)
    base = small_base("gpt2")
    (folder / "config.json").write_text(json.dumps({"eos_token_id": base.token_to_id("Ġquick")}))
    texts = ["When people", " country", " quick"]
    assert tokens_of(toksweep.prune(folder, ["a"]), texts) == tokens_of(base, texts)
    assert toksweep.prune(base, ["a"]).token_to_id("Ġcountry") is None


def test_the_corpus_keeps_its_tokens_where_the_class_splits_otherwise_than_the_file(tmp_path):
    """SmolLM2's file splits off digits first, and its class in transformers does not."""
    base, by_class = bpe(["Ġ Ġ", "ĠĠ Ġ", "Ġ 1"], "aĠ1"), pre_tokenizers.ByteLevel(False)
    base.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(True), by_class])
    base.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    pruned = toksweep.prune(tmp_path, ["a   1"])
    assert pruned.encode("a   1").tokens == ["a", "ĠĠĠ", "1"]
    pruned.pre_tokenizer = by_class
    assert pruned.encode("a   1").tokens == ["a", "ĠĠ", "Ġ1"]


def test_a_character_that_bytes_can_spell_is_removed():
    base = toksweep.extend(small_base("llama2"), HINDI, add=80)
    pruned = toksweep.prune(base, CORPUS)
    assert base.token_to_id("क") is not None and pruned.token_to_id("क") is None
    assert round_trip(pruned, HINDI[0]) == f"<s> {HINDI[0]}"


@pytest.mark.parametrize("kind", ["smollm2", "llama2", "xlmr", "bert"])
def test_pruning_and_extending_compose_in_either_order(kind):
    base, both = small_base(kind), [*HINDI, *CORPUS * 20]
    size = base.get_vocab_size()
    extended_first = toksweep.prune(toksweep.extend(base, HINDI, add=100), both, size)
    pruned_first = toksweep.extend(toksweep.prune(base, both, size - 60), HINDI, add=60)
    for tokenizer in (extended_first, pruned_first):
        assert tokenizer.get_vocab_size() == size
        assert round_trip(tokenizer, CORPUS[0]) == round_trip(base, CORPUS[0])
        assert never_reached(tokenizer) <= never_reached(base)
        used = set(map(tokenizer.id_to_token, chain(*ids_of(tokenizer, HINDI))))
        assert len(used - base.get_vocab().keys()) > 20


def test_bad_arguments_are_refused():
    base = small_base("gpt2")
    assert smallest_size(base) == 256 + 4
    with pytest.raises(InputError, match="whole number"):
        toksweep.prune(base, CORPUS, 300.5)
    with pytest.raises(InputError, match="no text"):
        toksweep.prune(base, [])
    with pytest.raises(InputError, match="is a path"):
        toksweep.prune(base, "data/lines.txt")
    words = Tokenizer(models.WordLevel({"a": 0}, "a"))
    words.decoder = decoders.Fuse()
    with pytest.raises(InputError, match="WordLevel"):
        toksweep.prune(words, CORPUS)
