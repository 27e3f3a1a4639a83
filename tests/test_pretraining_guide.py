"""docs/pretraining.md, run as it is written."""

import re
import shlex
import subprocess
from contextlib import chdir
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
import yaml

from driving import ROOT, command, require
from llama_cpp import ids_in_llama_cpp, require_llama_cpp

pytestmark = pytest.mark.xdist_group("guides")

PAGE = (ROOT / "docs" / "pretraining.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    require(find_spec("torch"), "PyTorch: pip install '.[lm]'")
    folder, names = tmp_path_factory.mktemp("pretraining"), {}
    (folder / "configs").symlink_to(ROOT / "configs")
    arguments = shlex.split(blocks("sh")[0])[1:]
    printed = command(*arguments, "--set", "tracking.enabled=false", cwd=folder).stdout
    with chdir(folder):
        exec("".join(blocks("python")), names)
    return SimpleNamespace(**names, folder=folder, printed=printed)


def in_llama_cpp(guide, words):
    require_llama_cpp()
    words = [*words, "--threads", "1", "--cache-type-k", "f32", "--cache-type-v", "f32"]
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "encoding": "utf-8"}
    # llama.cpp prints from a thread that it does not wait for, so on a busy machine its output may
    # be cut short. The timings come last, and show that the output is whole.
    runs = (subprocess.run(words, cwd=guide.folder, check=True, **options) for _ in range(100))
    return next(run for run in runs if "total time" in run.stderr)


def test_it_shows_the_config_and_what_the_sweep_prints(guide):
    config = yaml.safe_load((ROOT / "configs" / "mix.yaml").read_text())
    assert yaml.safe_load(blocks("yaml")[0]) == config
    assert guide.weights == {k: v["weight"] for k, v in config["corpus"]["sources"].items()}
    assert set(blocks("text")[0].splitlines()) <= set(guide.printed.splitlines())


def test_the_shards_hold_every_document(guide):
    for shard, texts in zip(guide.shards, guide.texts.values(), strict=True):
        documents = guide.tokenizer.decode(shard.tolist()).split("<|endoftext|>")
        assert sorted(documents) == sorted([*texts, ""])


def test_llama_cpp_continues_the_prompt_as_transformers_does(guide):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    words = shlex.split(blocks("sh")[-1])
    generated, prompt = in_llama_cpp(guide, words).stdout, words[words.index("--prompt") + 1]
    tokenizer = AutoTokenizer.from_pretrained(guide.folder / "tiny")
    for text in (prompt, "शिक्षक 10mg/5ml\n\n  Το κορίτσι 🙂<|im_end|>"):
        assert ids_in_llama_cpp(guide.folder / "tiny.gguf", text) == tokenizer.encode(text)

    model = AutoModelForCausalLM.from_pretrained(guide.folder / "tiny")
    [ids] = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=20)
    expected = tokenizer.decode(ids, skip_special_tokens=True)
    assert len(expected.split()) > len(prompt.split())
    assert generated.replace("[end of text]", "").strip() == expected.strip()


def test_llama_cpp_applies_the_chat_template_as_transformers_does(guide):
    words = ["llama-completion", "--model", "tiny.gguf", "--jinja", "--single-turn"]
    words += ["--system-prompt", "Be brief.", "--prompt", "Hello", "--predict", "1"]
    log = in_llama_cpp(guide, [*words, "--verbose-prompt"]).stderr
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
    expected = guide.tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    assert list(map(int, re.findall(r"(\d+) -> '", log))) == expected
