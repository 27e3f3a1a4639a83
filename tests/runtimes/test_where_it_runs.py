"""The verdict's line on runtimes, its advice, and the examples of docs/serving.md."""

import re
import shlex
import subprocess
import sys

import pytest
from tokenizers import Tokenizer

from bases import base_folder, sample
from driving import ROOT, TINY, command, swept, write_corpus

LINES = [*(row.split("\t")[2] for row in sample("languages.tsv")[1:]), *sample("hindi.txt")[:100]]
TEXT = TINY | {"units.kind": "text", "select.objective": "fertility"}
EVERYWHERE = "The winner runs in transformers, tiktoken and llama.cpp."
FILES = {"tiktoken": "tokenizer.tiktoken", "llama.cpp": "tokenizer.gguf"}


def runs_in(folder):
    return [runtime for runtime, file in FILES.items() if (folder / file).exists()]


def line_of(run):
    [line] = [
        finding for finding in run.choice["findings"] if finding.startswith("The winner runs in")
    ]
    assert line in run.stdout
    return line


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    write_corpus(tmp_path / "corpus.txt", LINES)


@pytest.mark.parametrize(
    ("strategy", "runtimes", "said"),
    [
        ("superword", ["tiktoken"], "and tiktoken, but not in llama.cpp, because its word pattern"),
        ("delimiter", [], "but not in tiktoken or llama.cpp, because it is not byte-level BPE."),
    ],
)
def test_the_suggested_command_exports_a_variant_that_runs_everywhere(
    tmp_path, strategy, runtimes, said
):
    run = swept(tmp_path, **TEXT | {"sweep.strategies": [strategy, "bytelevel"]})
    assert said in line_of(run)
    assert runs_in(run.folder / "best") == runtimes
    [suggested] = re.findall(r"^ +toksweep (best .*--variant.*)", run.stdout, re.M)
    assert "--variant bytelevel-bpe-tokenizers-600" in (run.folder / "report.html").read_text()

    assert EVERYWHERE in command(*shlex.split(suggested), cwd=tmp_path).stdout
    assert runs_in(run.folder / "servable") == list(FILES)
    variant = run.folder / "variants" / "bytelevel-bpe-tokenizers-600"
    assert (run.folder / "servable/tokenizer.json").read_bytes() == (
        variant / "tokenizer.json"
    ).read_bytes()
    refusal = command("best", run.folder, "--variant", "bpe", cwd=tmp_path, status=2).stderr
    assert "trained no 'bpe'" in refusal and variant.name in refusal


@pytest.mark.parametrize(
    "given",
    [
        {
            "sweep.strategies": ["atomic"],
            "sweep.algorithms": ["unigram"],
            "units.kind": "delimited",
        },
        {"sweep.strategies": ["bytelevel"], "sweep.word_pattern": r"\S+|\s", "preprocess": ["nfc"]},
        {"extend.base": "base", "extend.add": [50], "select.objective": "fertility"},
    ],
)
def test_the_suggested_settings_give_a_winner_that_runs_everywhere(tmp_path, given):
    base_folder(tmp_path / "base")
    write_corpus(tmp_path / "corpus.txt", LINES[-100:])  # An extension for Hindi is widened.
    first = swept(tmp_path, **TEXT | given)
    line, step = line_of(first), first.choice["next_steps"][-1]
    advice = [word for pair in re.findall(r"(--set) '?([\w.]+=[\w\[\]]+)", step) for word in pair]
    run = swept(tmp_path, *advice, **TEXT | given)
    assert line_of(run) == EVERYWHERE != line
    assert runs_in(run.folder / "best") == list(FILES)


def test_the_examples_of_the_manual(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")  # So that the example's own setting is undone.
    given = {"sweep.strategies": ["bytelevel"], "model.chat_template": "chatml"}
    names = {"best": swept(tmp_path, **TEXT | given).folder / "best"}
    page = (ROOT / "docs" / "serving.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    tokenizer = Tokenizer.from_file(str(names["best"] / "tokenizer.json"))
    assert names["ids"] == tokenizer.encode("Hello<|endoftext|>").ids
    pairs = zip(names["example"]["input_ids"], names["example"]["assistant_masks"], strict=True)
    assert [n for n, is_masked in pairs if is_masked] == tokenizer.encode("Hello<|im_end|>").ids


def test_a_sweep_needs_none_of_the_runtimes(tmp_path):
    given = TEXT | {"sweep.strategies": ["bytelevel"], "model.chat_template": "chatml"}
    script = f"""
import pathlib, sys
sys.modules.update(dict.fromkeys(["tiktoken", "gigatoken", "transformers"]))
sys.path.append({str(ROOT / "tests")!r})
from driving import swept
print(swept(pathlib.Path.cwd(), **{given}).stdout)
"""
    words = [sys.executable, "-c", script]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert EVERYWHERE in done.stdout
    assert runs_in(tmp_path / "results" / "corpus" / "best") == list(FILES)
