"""A tiktoken file as a baseline, against tiktoken itself."""

import json

import pytest
import tiktoken
from tiktoken_ext import openai_public
from tokenizers import Tokenizer

import toksweep
from bases import english, sample
from driving import TINY, command, swept, trained_json, write_corpus
from toksweep.errors import InputError
from toksweep.runtimes import write_for_runtimes
from toksweep.runtimes.tiktoken_reading import read_ranks
from toksweep.training.pretrained import fetch, files_read

LINES = [*english(60), *sample("hindi.txt")[:40]]
TEXTS = [*LINES[::7], "IT'S we'LL camelCase 1234567 a/b\n/ \n\n  x\t🙂 e\u0301 \n ", "a  \nb  "]


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    saved = trained_json(
        "bytelevel-bpe-tokenizers-700", LINES + TEXTS * 2, **{"units.kind": "text"}
    )
    (folder / "tokenizer.json").write_text(saved, encoding="utf-8")
    write_for_runtimes(folder)
    return folder


def copy_of(export, file, settings=None):
    file.write_bytes((export / "tokenizer.tiktoken").read_bytes())
    if settings:
        file.with_name("tiktoken.json").write_text(json.dumps(settings))
    return file


def assert_same_ids(file, encoding):
    tokenizer = Tokenizer.from_str(fetch(file)[1].decode())
    for text in [*TEXTS, "a<|end|>b"]:
        assert tokenizer.encode(text).ids == encoding.encode(text, allowed_special="all")


@pytest.mark.parametrize("name", ["r50k_base", "cl100k_base", "o200k_base"])
def test_openais_files_are_split_by_the_pattern_in_tiktokens_source(
    export, tmp_path, monkeypatch, name
):
    ranks = read_ranks(export / "tokenizer.tiktoken")
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: ranks)
    pattern = getattr(openai_public, name)()["pat_str"]
    encoding = tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    assert_same_ids(copy_of(export, tmp_path / f"{name}.tiktoken"), encoding)
    assert_same_ids(copy_of(export, tmp_path / "own.tiktoken", {"pat_str": pattern}), encoding)


@pytest.mark.parametrize("pattern", [r"\S+|\s+", r"\p{L}+"])
def test_a_file_of_ranks_is_known_by_its_content(export, tmp_path, pattern):
    settings = {"name": "llama", "pat_str": pattern, "special_tokens": {"<|end|>": 900}}
    file = copy_of(export, tmp_path / "tokenizer.model", settings)
    ranks = read_ranks(file)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert_same_ids(tmp_path, tiktoken.Encoding(**settings, mergeable_ranks=ranks))
    assert files_read(tmp_path) == [file, tmp_path / "tiktoken.json"]


def test_compare_and_a_sweep_measure_it_as_they_do_its_tokenizer_json(export, tmp_path):
    files = [str(export / name) for name in ("tokenizer.json", "tokenizer.tiktoken")]
    expected = Tokenizer.from_file(files[0]).encode_batch(LINES)
    for file in (files[1], export / "tiktoken.json"):
        row = toksweep.compare([file], LINES).iloc[0]
        assert row["tokens"] == sum(len(each) for each in expected)

    write_corpus(tmp_path / "corpus.txt", LINES)
    given = {"sweep.strategies": ["bytelevel"], "units.kind": "text", "baselines": files}
    rows = [row for name, row in swept(tmp_path, **TINY | given).rows.items() if "baseline" in name]
    assert [row["status"] for row in rows] == ["ok", "ok"]
    assert rows[0]["ngram_bits_per_byte"] == rows[1]["ngram_bits_per_byte"]


def test_compare_does_not_suggest_it_as_a_base(export, tmp_path):
    write_corpus(tmp_path / "corpus.txt", sample("hindi.txt"))
    for name, is_a_base in (("tokenizer.json", True), ("tokenizer.tiktoken", False)):
        said = command("compare", export / name, "--corpus", "corpus.txt", cwd=tmp_path).stdout
        assert ("extend.base=" in said) == is_a_base


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        (None, str, "does not hold its word pattern"),
        ({"name": "x"}, str, "tiktoken.json: pat_str: Field required"),
        ({"pat_str": r"\w+|\W"}, str, "reads differently from tiktoken"),
        ({"pat_str": "("}, str, "is not valid"),
        ({"pat_str": "."}, lambda text: "oops\n" + text, "line 1: 'oops' is not a token"),
        ({"pat_str": "."}, lambda text: text.replace("YQ== ", "AAA= "), "0x61"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_clear_error(export, tmp_path, settings, change, message):
    file = copy_of(export, tmp_path / "mine.tiktoken", settings)
    file.write_text(change(file.read_text()))
    with pytest.raises(InputError, match=message):
        toksweep.measure(file, LINES)
