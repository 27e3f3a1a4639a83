import json
import random
import tracemalloc
from functools import cache
from itertools import chain, permutations

import huggingface_hub
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

import toksweep
from bases import KINDS, base_folder, count_tokens, english, from_hub, ids_of, sample, small_base
from driving import motif_lines, real_corpus, round_trip
from toksweep.measuring.audit.reach import unreachable
from toksweep.measuring.tokens.encoders import TokenizersEncoder
from toksweep.training.extension.base import Base, base_files
from toksweep.units.word_patterns import NAMED

HINDI = sample("hindi.txt")
TEXTS = {
    "hindi": (HINDI, "text"),
    "smiles": ([row.split(",")[1] for row in sample("molecules.csv")[1:]], "smiles"),
    "instructions": (motif_lines(), "delimited"),
}
ADD = {"hindi": 100, "smiles": 300, "instructions": 400}
every_kind = pytest.mark.parametrize("kind", KINDS)
every_text = pytest.mark.parametrize("text", TEXTS)
pytestmark = [
    pytest.mark.filterwarnings("ignore:Added .* entries"),
    pytest.mark.xdist_group("extension"),
]


@cache
def pair(kind, text):
    lines, units = TEXTS[text]
    base = small_base(kind)
    return base, toksweep.extend(base, lines[:-40], add=ADD[text], units=units, widen=True)


def added_ids(base, extended):
    return range(base.get_vocab_size(), extended.get_vocab_size())


@every_kind
@every_text
def test_only_entries_are_added_and_each_can_be_reached(kind, text):
    base, extended = pair(kind, text)
    assert base.to_str() == small_base(kind).to_str()
    assert base.get_vocab().items() < extended.get_vocab().items()
    assert sorted(extended.get_vocab().values()) == list(range(extended.get_vocab_size()))
    old, new = json.loads(base.to_str()), json.loads(extended.to_str())
    for part in ("added_tokens", "normalizer", "post_processor", "decoder"):
        assert new[part] == old[part]
    assert unreachable(TokenizersEncoder(extended.to_str()), added_ids(base, extended)) == []


@every_kind
@every_text
def test_held_out_text_gets_shorter_and_still_round_trips(kind, text):
    base, extended = pair(kind, text)
    held_out = TEXTS[text][0][-40:]
    assert count_tokens(extended, held_out) < 0.95 * count_tokens(base, held_out)
    for line in held_out:
        if base.decode(*ids_of(base, [line])).strip() == line:
            assert round_trip(extended, line) == round_trip(base, line)


@every_kind
def test_another_script_leaves_english_and_added_tokens_alone(kind):
    base, extended = pair(kind, "hindi")
    assert len(added_ids(base, extended)) == ADD["hindi"]
    lines = [*english(seed=1), "a<tool>b <|user|> 12  3\n\n x</s>"]
    assert ids_of(extended, lines) == ids_of(base, lines)


@pytest.mark.parametrize("kind", ["gpt2", "roberta", "smollm2", "qwen"])
@pytest.mark.parametrize("text", ["hindi", "instructions"])
def test_a_widened_pre_tokenizer_splits_other_text_as_before(kind, text):
    splitters = [each.pre_tokenizer.pre_tokenize_str for each in pair(kind, text)]

    @given(st.text(" \n\t'sax1²½.,é-", max_size=12))
    def same_words(line):
        old, new = ([word for word, _ in split(line)] for split in splitters)
        assert new == old

    same_words()


@pytest.mark.parametrize("kind", ["gpt2", "smollm2", "qwen", "llama2"])
def test_any_text_round_trips_through_a_lossless_base(kind):
    _, extended = pair(kind, "hindi")

    @given(st.text("कि्या a\n\u200d😀", max_size=12))
    def comes_back(line):
        assert extended.decode(*ids_of(extended, [line])) == line

    comes_back()


@pytest.mark.parametrize("kind", ["gpt2", "smollm2", "qwen", "llama2"])
def test_tokens_hold_whole_units_and_runs_of_them(kind):
    _, extended = pair(kind, "instructions")
    lines = TEXTS["instructions"][0][:50]
    units = {unit for line in lines for unit in line.split()}
    tokens = [extended.decode([n]).split() for ids in ids_of(extended, lines) for n in ids]
    assert len(tokens) < 0.7 * sum(len(line.split()) for line in lines)
    assert all(set(token) <= units for token in tokens)


@pytest.mark.parametrize("kind", ["gpt2", "smollm2", "qwen"])
def test_the_entries_that_lead_up_to_a_unit_serve_one_that_is_not_known(kind):
    chords = ["Ab:maj", "Ab:maj/5", "C#:min", "C#:min(b7)"]
    lines = [" ".join(run) for run in permutations(chords)]
    base = small_base(kind)
    extended = toksweep.extend(base, lines, add=40, units="delimited", widen=True)
    beginnings = [chord[:n] for chord in chords for n in range(2, len(chord) + 1)]
    texts = [f"{line} {lead}{text}" for line in lines for text in beginnings for lead in ("", "A!")]
    assert set(added_ids(base, extended)) <= set(chain(*ids_of(extended, texts)))
    assert unreachable(TokenizersEncoder(extended.to_str()), added_ids(base, extended)) == []


@pytest.mark.parametrize("kind", ["gpt2", "llama2"])
def test_reading_each_unit_once_changes_no_entry(kind, monkeypatch):
    base, extended = pair(kind, "instructions")
    assert Base.fetched(base).stops_at_spaces("ABCD: 0123456789")
    monkeypatch.setattr(Base, "stops_at_spaces", lambda *_: False)
    assert pair.__wrapped__(kind, "instructions")[1].to_str() == extended.to_str()


def test_the_commonest_pair_of_the_bases_tokens_is_joined_first():
    base = small_base("gpt2")
    assert base.encode("zq").tokens == ["z", "q"]
    extended = toksweep.extend(base, ["zq"] * 3 + ["qj"] * 2, add=1, units="text")
    assert extended.id_to_token(base.get_vocab_size()) == "zq"
    assert Base.fetched(base).new_tokens(extended) == {base.get_vocab_size(): base.encode("zq").ids}


@every_kind
def test_new_tokens_spell_each_added_entry(kind):
    base, extended = pair(kind, "hindi")
    new_tokens = Base.fetched(base).new_tokens(extended)
    assert list(new_tokens) == list(added_ids(base, extended))
    opening, unknown = ids_of(base, ["a"])[0], {*map(base.token_to_id, ("<unk>", "[UNK]"))}
    spelled = {new: ids for new, ids in new_tokens.items() if unknown.isdisjoint(ids)}
    assert len(spelled) > len(new_tokens) / 2
    for new, ids in spelled.items():
        assert extended.decode([*opening, new]) == base.decode([*opening, *ids])


@every_kind
@pytest.mark.parametrize("times", [1, 20])
def test_each_word_of_a_list_is_one_token_wherever_it_stands(kind, times):
    words = ["semaglutide", "Kubernetes", "hydroxychloroquine", "H5N1", "mRNA"]
    words += [] if kind == "bert" else ["COVID-19"]  # WordPiece always splits at a sign.
    base = small_base(kind)
    extended = toksweep.extend(base, words * times, widen=True)
    for word in words:
        for before, after in (("", ""), ("The fox ", " jumps"), ("a ", ", and"), ("a\n", "")):
            encoding = extended.encode(before + word + after)
            places = range(len(before), len(before + word))
            assert len({encoding.char_to_token(place) for place in places}) == 1, encoding.tokens
    assert extended.pre_tokenizer is None or (
        [word for word, _ in extended.pre_tokenizer.pre_tokenize_str("H5N2 xH5N1 COVID-190")]
        == [word for word, _ in base.pre_tokenizer.pre_tokenize_str("H5N2 xH5N1 COVID-190")]
    )


@pytest.mark.parametrize("kind", ["bert", "xlmr", "t5"])
@pytest.mark.parametrize("text", ["Он сказал “да” — и ушёл", "他说“你好”。", "सब ठीक है"])
def test_every_unknown_character_can_be_learned(kind, text):
    base, lines = small_base(kind), [f"{text} {{x}} Bjørn ½ 😀"] * 3
    unknown = base.token_to_id("[UNK]" if kind == "bert" else "<unk>")
    assert unknown in base.encode("“ { ø 😀").ids
    extended = toksweep.extend(base, [*lines, *[text] * 30], units="text")
    assert unknown not in extended.encode(lines[0]).ids
    assert ids_of(extended, english()) == ids_of(base, english())


def test_a_pattern_that_keeps_marks_in_their_word_is_left_alone():
    base = small_base("qwen")
    base.pre_tokenizer[0] = pre_tokenizers.Split(Regex(NAMED["qwen35"]), "isolated")
    extended = toksweep.extend(base, HINDI, add=50, widen=True)
    assert (
        json.loads(extended.to_str())["pre_tokenizer"] == json.loads(base.to_str())["pre_tokenizer"]
    )


def test_whisper_is_refused_with_the_reason():
    base = small_base("gpt2")
    base.add_special_tokens(["<|notimestamps|>"])
    with pytest.raises(toksweep.InputError, match=r"Whisper.*time stamps"):
        toksweep.extend(base, HINDI)


@pytest.mark.parametrize(
    ("file", "content", "named"),
    [
        ("tokenizer.model", "IQ== 0\nIg== 1\n", "a tiktoken file"),
        ("mine.tiktoken", "IQ== 0\nIg== 1\n", "a tiktoken file"),
        ("tekken.json", '{"config": {"default_vocab_size": 9}}', "Mistral's tekken.json"),
    ],
)
@pytest.mark.parametrize("as_folder", [False, True])
def test_another_format_is_refused_under_its_own_name(tmp_path, file, content, named, as_folder):
    (tmp_path / file).write_text(content)
    with pytest.raises(toksweep.InputError, match=f"is {named}"):
        toksweep.extend(tmp_path if as_folder else tmp_path / file, HINDI)


def test_a_base_that_transformers_would_split_its_own_way_keeps_its_pre_tokenizer(tmp_path):
    def is_kept(base):
        splitter = toksweep.extend(base, HINDI, add=50).pre_tokenizer
        return repr(splitter) == repr(small_base("qwen").pre_tokenizer)

    assert is_kept(small_base("qwen"))
    assert is_kept(base_folder(tmp_path / "2", "qwen", "qwen2"))
    assert not is_kept(base_folder(tmp_path / "3", "qwen", "qwen3"))


def test_the_truncation_of_a_call_to_transformers_is_not_handed_on():
    transformers = pytest.importorskip("transformers")
    base = transformers.PreTrainedTokenizerFast(tokenizer_object=small_base("gpt2"))
    base(HINDI[0], truncation=True, max_length=4)
    extended = toksweep.extend(base, HINDI[:20], add=10)
    assert extended.decode(extended.encode(HINDI[0]).ids) == HINDI[0]
    assert base.backend_tokenizer.truncation["max_length"] == 4


@pytest.mark.parametrize("units", ["delimited", "text"])
@pytest.mark.parametrize("kind", ["gpt2", "t5"])
def test_memory_grows_in_step_with_the_length_of_a_unit(kind, units):
    def peak(length):
        unit = "".join(random.Random(0).choices("ACHT", k=length))
        tracemalloc.start()
        extended = toksweep.extend(small_base(kind), [unit, f"{unit} a"], add=50, units=units)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert round_trip(extended, unit) == unit
        assert count_tokens(extended, [unit]) < count_tokens(small_base(kind), [unit])
        return most

    assert peak(1500) * 6 > peak(6000)


def test_a_short_text_gives_what_it_has_with_a_warning():
    with pytest.warns(UserWarning, match="Added 1 entries of 1,000"):
        toksweep.extend(small_base("gpt2"), "zq.\nzq.", units="text")


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (models.WordLevel({"a": 0}, unk_token="a"), "a WordLevel tokenizer"),
        (models.BPE({"a": 0}, []), "neither bytes nor byte fallback"),
        (models.BPE({"a": 0}, [], end_of_word_suffix="</w>"), "marks its entries with </w>"),
    ],
)
def test_other_kinds_are_refused_by_name(model, named):
    base = Tokenizer(model)
    base.pre_tokenizer = pre_tokenizers.Whitespace()
    with pytest.raises(toksweep.InputError, match=named):
        toksweep.extend(base, HINDI)


@pytest.mark.parametrize(
    ("text", "add", "said"),
    [
        ([" the the"], 10, "nothing left to learn"),
        (["", " "], 10, "no text|holds no"),
        (HINDI, 0, "add: expected a count"),
        (HINDI, "auto", "add: expected a count"),
    ],
)
def test_bad_text_or_size_is_refused(text, add, said):
    with pytest.raises(toksweep.InputError, match=said):
        toksweep.extend(small_base("gpt2"), text, add=add, units="text")


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("vocab.txt", "no tokenizer.json. Make one"),
        ("config.json", "no tokenizer there"),
        ("spiece.model", "needs a tokenizer.json"),
        ("tokenizer.json", "not a tokenizer.json that loads"),
    ],
)
def test_a_folder_with_no_usable_tokenizer_json_is_refused(tmp_path, file, said):
    (tmp_path / file).write_text("{}")
    with pytest.raises(toksweep.InputError, match=said):
        toksweep.extend(tmp_path, HINDI)


def test_with_no_network_the_error_names_the_model(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(toksweep.InputError, match=r"no-such/model.*network"):
        toksweep.extend("no-such/model", HINDI)


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("GatedRepoError", "is gated"),
        ("RepositoryNotFoundError", "no such model on the hub"),
        ("EntryNotFoundError", "has no tokenizer.json on the hub"),
        ("LocalEntryNotFoundError", "the network"),
    ],
)
def test_each_refusal_of_the_hub_has_its_own_message(monkeypatch, kind, said):
    def refuse(*_, **__):
        error = getattr(huggingface_hub.utils, kind)
        raise error.__new__(error)  # What these errors take differs from version to version.

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(toksweep.InputError, match=f"^some/model: .*{said}"):
        toksweep.extend("some/model", HINDI)


def test_with_no_network_an_export_does_not_go_without_the_bases_settings(monkeypatch, tmp_path):
    model, commit = tmp_path / "models--some--model", "a" * 40
    for folder in ("refs", f"snapshots/{commit}", f".no_exist/{commit}"):
        (model / folder).mkdir(parents=True)
    (model / "refs/main").write_text(commit)
    small_base("gpt2").save(str(model / f"snapshots/{commit}/tokenizer.json"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert Base.fetched("some/model").ids == small_base("gpt2").get_vocab()
    with pytest.raises(toksweep.InputError, match=r"cache has no tokenizer_config\.json"):
        base_files("some/model")
    (model / f".no_exist/{commit}/tokenizer_config.json").touch()
    assert list(base_files("some/model")) == ["tokenizer.json"]


def test_gpt2_reads_sinhala_in_far_fewer_tokens():
    lines = list(dict.fromkeys(real_corpus("sinhala_flores.txt").read_text("utf-8").splitlines()))
    base = from_hub("openai-community/gpt2")
    extended = toksweep.extend(base, lines[:2000], add=2000)
    assert count_tokens(extended, lines[-200:]) < 0.4 * count_tokens(base, lines[-200:])
