"""tiktoken, llama.cpp and gigatoken themselves, against tokenizer.json."""

import base64
import json
import random
from functools import cache

import gguf
import gigatoken
import pytest
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

import toksweep
from bases import english, sample, small_base
from driving import ROOT, TINY, swept, trained_json, write_corpus
from llama_cpp import ids_in_llama_cpp
from toksweep.runtimes import obstacles, write_for_runtimes
from toksweep.units.components import BYTE_LETTERS

pytestmark = pytest.mark.xdist_group("runtimes")

CODE = (ROOT / "workflow" / "toksweep" / "errors.py").read_text("utf-8")
ODD = [
    "👩🏽‍🚀 🙂🙂 🇩🇪 ❤️!",
    "In 2025, 3.14159 + 1000000 = ٣٤٥ ½² IT'S we'LL don’t",
    "a  b   1\t\tc \n\n\r\n   \n\u00a0\u3000 d" + " " * 70 + "\x1c\x85\x00e  ",
    "<s>x</s> <pad> <0x41> ▁ e\u0301 \u0301 ශ්\u200dරී 中文，字",
]
PROSE = [*english(60), *sample("hindi.txt")[:60], *sample("languages.tsv")[::6]]
LINES = [*PROSE, CODE, *ODD * 3]
HELD_OUT = [*english(5, seed=1), *sample("hindi.txt")[-9:], *sample("languages.tsv")[1::40]]
TEXTS = [*HELD_OUT, CODE, *ODD, ""]
BOTH = ["tiktoken", "llama.cpp"]
# Each variant with its word pattern, and where it must run.
RUNS_IN = {
    ("bytelevel-bpe-tokenizers", "qwen35"): BOTH,
    ("bytelevel-bpe-sentencepiece", "qwen35"): BOTH,
    ("bytelevel-bpe-tokenizers", "llama3"): BOTH,
    ("bytelevel-bpe-tokenizers", r" ?\p{L}++|\p{N}{1,2}|\s+(?!\S)|[\s\S]"): ["tiktoken"],
    ("superword-bpe-tokenizers", "qwen35"): ["tiktoken"],
    ("superword-bpe-sentencepiece", "llama3"): ["tiktoken"],
    ("gpt2", None): BOTH,
    ("smollm2", None): BOTH,
}
FILES = {"tiktoken": ["tiktoken.json", "tokenizer.tiktoken"], "llama.cpp": ["tokenizer.gguf"]}


def in_tiktoken(folder):
    lines = map(str.split, (folder / "tokenizer.tiktoken").read_text().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    arguments = json.loads((folder / "tiktoken.json").read_text())
    return tiktoken.Encoding(**arguments, mergeable_ranks=ranks)


def written(folder, saved):
    (folder / "tokenizer.json").write_text(saved, encoding="utf-8")
    write_for_runtimes(folder)
    return folder


def runtimes_with_files(folder):
    return [name for name in FILES if any((folder / file).exists() for file in FILES[name])]


def load(folder):
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    @cache
    def export(family, pattern):
        if pattern:
            given = {"units.kind": "text", "sweep.word_pattern": pattern}
            saved = trained_json(f"{family}-1500", LINES, **given)
        else:
            saved = toksweep.extend(small_base(family), LINES, 300, widen=False).to_str()
        return written(tmp_path_factory.mktemp("export"), saved)

    return export


def cases(runtime):
    return pytest.mark.parametrize("case", [c for c in RUNS_IN if runtime in RUNS_IN[c]], ids=str)


@cases("tiktoken")
def test_tiktoken_gives_the_same_ids(exported, case):
    folder = exported(*case)
    assert runtimes_with_files(folder) == RUNS_IN[case]
    tokenizer, encoding = load(folder), in_tiktoken(folder)
    assert encoding.n_vocab == tokenizer.get_vocab_size()
    for text in TEXTS:
        ids = encoding.encode(text, allowed_special="all")
        assert ids == tokenizer.encode(text).ids
        assert encoding.decode(ids) == text


@cases("llama.cpp")
def test_llama_cpp_gives_the_same_ids(exported, case):
    """Starting it is slow, so the texts go in together, with a special token between them."""
    folder, rng = exported(*case), random.Random(0)
    parts = [*"".join(ODD), *(word for line in PROSE[::9] for word in line.split()), *" \n" * 40]
    shuffled = ["".join(rng.choices(parts, k=rng.randint(1, 12))) for _ in range(1000)]
    text = "</s>".join([*TEXTS, *shuffled])
    assert ids_in_llama_cpp(folder / "tokenizer.gguf", text) == load(folder).encode(text).ids


# Characters since Unicode 16 are left out, because llama.cpp's tables do not have them yet.
any_text = st.lists(
    st.sampled_from([*"".join(ODD), *PROSE[0].split(), *PROSE[60].split(), "</s>", "'s", "  "])
    | st.characters(exclude_categories=["Cs", "Cn"], max_codepoint=0x87F)
).map("".join)


@settings(max_examples=12)
@given(texts=st.lists(any_text, min_size=30, max_size=30))
def test_any_text_gets_the_same_ids_everywhere(exported, texts):
    folder = exported("bytelevel-bpe-tokenizers", "qwen35")
    text = "<s>".join(texts)
    ids = load(folder).encode(text).ids
    assert in_tiktoken(folder).encode(text, allowed_special="all") == ids
    assert ids_in_llama_cpp(folder / "tokenizer.gguf", text) == ids


@settings(max_examples=150)
@given(seed=st.integers(), ignore_merges=st.booleans(), is_shuffled=st.booleans())
def test_whatever_the_merges_a_file_is_written_only_if_it_is_right(
    tmp_path_factory, seed, ignore_merges, is_shuffled
):
    rng, entries, merges = random.Random(seed), ["a", "b"], []
    for _ in range(rng.randint(1, 7)):
        merges.append((rng.choice(entries), rng.choice(entries)))
        entries.append("".join(merges[-1]))
    if is_shuffled:
        rng.shuffle(merges)
    tokenizer = bpe(merges, entries, ignore_merges=ignore_merges)
    folder = written(tmp_path_factory.mktemp("random"), tokenizer.to_str())
    if "tiktoken" in runtimes_with_files(folder):
        words = [*entries, *("".join(rng.choices(entries, k=4)) for _ in range(50))]
        text = "\n".join(words)
        assert in_tiktoken(folder).encode(text) == tokenizer.encode(text).ids


def bpe(merges=(("a", "b"),), entries=("ab",), letters=BYTE_LETTERS, added=(), **options):
    vocabulary = {entry: n for n, entry in enumerate(dict.fromkeys([*letters, *entries]))}
    tokenizer = Tokenizer(models.BPE(vocabulary, list(merges), **options))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(list(added))
    return tokenizer


def ours(variant="bytelevel", **given):
    return Tokenizer.from_str(trained_json(f"{variant}-bpe-tokenizers-400", PROSE[:9], **given))


def with_pattern(pattern):
    return ours(**{"sweep.word_pattern": pattern})


@pytest.mark.parametrize(
    ("make", "runs_in", "cause"),
    [
        (lambda: ours("whitespace"), [], "not byte-level BPE"),
        (lambda: ours(preprocess=["nfc"]), [], "normalizes"),
        (lambda: small_base("qwen"), [], "normalizes"),
        (lambda: small_base("roberta"), [], "space before"),
        (lambda: with_pattern(r"\w+|\W"), [], "read differently"),
        (lambda: with_pattern(r"\s*\S*"), [], "empty text"),
        (lambda: bpe(letters=BYTE_LETTERS[6:]), [], "lacks 6 of the bytes"),
        (lambda: bpe(dropout=0.1), [], "dropout"),
        (lambda: bpe(added=[AddedToken("<mask>", lstrip=True)]), [], "lstrip"),
        (lambda: bpe(added=["<a>", "<a><b>"]), [], "overlap"),
        (lambda: bpe(added=["%b", "%a%"]), [], "overlap"),
        (lambda: bpe([("b", "c"), ("a", "b")], ["ab", "bc"]), ["llama.cpp"], "order"),
        (lambda: bpe(entries=["ab", "abc"], ignore_merges=True), [], "no merge"),
    ],
)
def test_no_file_is_written_that_would_give_other_ids(tmp_path, make, runs_in, cause):
    saved = make().to_str()
    assert runtimes_with_files(written(tmp_path, saved)) == runs_in
    assert set(obstacles(saved)) == set(BOTH) - set(runs_in)
    assert cause in obstacles(saved)["tiktoken"]


def test_an_extension_gets_the_bytes_that_its_base_lacks_and_so_runs_in_both(tmp_path):
    lacking = {BYTE_LETTERS[0x04], BYTE_LETTERS[0xF1]}  # SmolLM2 lacks these two, and six more.
    base = bpe([(".", ".")], [".."], [letter for letter in BYTE_LETTERS if letter not in lacking])
    text = "ab .\x04. \U00050000"
    assert base.decode(base.encode(text).ids) != text
    assert not lacking & toksweep.extend(base, PROSE[:60], 19, units="text").get_vocab().keys()

    extended = toksweep.extend(base, PROSE[:60], 20, units="text")
    ids, folder = extended.encode(text).ids, written(tmp_path, extended.to_str())
    assert extended.get_vocab_size() == base.get_vocab_size() + 20
    assert extended.decode(ids) == text
    assert in_tiktoken(folder).encode(text) == ids
    assert ids_in_llama_cpp(folder / "tokenizer.gguf", text) == ids


def test_an_entry_that_no_merge_makes_gets_no_rank(tmp_path):
    folder = written(tmp_path, bpe(entries=["ab", "abc"]).to_str())
    assert in_tiktoken(folder).encode("abc") == [256, ord("c")]


@pytest.mark.parametrize(
    ("task", "around"), [(None, "{}"), ("causal", "<s>{}"), ("masked", "<s>{}</s>")]
)
def test_a_sweeps_export_runs_in_all_three(tmp_path, task, around):
    write_corpus(tmp_path / "corpus.txt", PROSE)
    given = {"sweep.strategies": ["bytelevel"], "units.kind": "text", "model.task": task}
    run = swept(tmp_path, **TINY | given)
    best, text = run.folder / "best", "\n".join(TEXTS)
    assert {*FILES["tiktoken"], *FILES["llama.cpp"]} < set(run.choice["files"])
    assert run.choice["checks"]["tiktoken"] == run.choice["checks"]["tokenizers"]

    plain = load(best).encode(text, add_special_tokens=False).ids
    assert in_tiktoken(best).encode(text, allowed_special="all") == plain
    assert gigatoken.Tokenizer(str(best / "tokenizer.json")).encode(text).tolist() == plain
    fields = gguf.GGUFReader(best / "tokenizer.gguf").fields
    assert fields["tokenizer.ggml.eos_token_id"].contents() == load(best).token_to_id("</s>")
    ids = ids_in_llama_cpp(best / "tokenizer.gguf", text)
    assert ids == load(best).encode(text).ids
    assert load(best).decode(ids, skip_special_tokens=False) == around.format(text)
