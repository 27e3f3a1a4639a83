"""On text that gains no entry, `AutoTokenizer` must treat an export as it treats its base."""

import json
import shutil
from functools import cache

import gguf
import pytest
from tokenizers import Tokenizer

import auto_tokenizer_table
from bases import CHAT_TEMPLATE, count_tokens, from_hub, ids_of, sample
from differences import differences
from families import END, FAMILIES, edit, family_folder
from toksweep.corpus.in_memory import config_for
from toksweep.export.extension import write_like_base
from toksweep.runtimes import write_for_runtimes
from toksweep.training.extension.base import Base, base_files
from toksweep.training.extension.learning import Extender

transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.xdist_group("drop in")

HINDI = sample("hindi.txt")[:60]
NOT_WIDENED = {"qwen2", "llama2", "llama2 without legacy", "gemma", "t5", "xlmr", "bert"}
every_family = pytest.mark.parametrize("family", FAMILIES)


@cache
def config(widen):
    return config_for(HINDI, {"units.kind": "text", "extend.widen": widen})


def exported(source, folder, *, widen=None, special_tokens=()):
    base = Base.fetched(source, to_export=True)
    extender = Extender(base.with_special_tokens(special_tokens), HINDI, config(widen))
    write_like_base(base, extender.saved_with(extender.entries(150)), folder)
    return folder


def auto(folder, **options):
    return transformers.AutoTokenizer.from_pretrained(folder, **options)


def gives_the_files_ids(folder):
    loaded, file = auto(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
    return loaded(HINDI, add_special_tokens=False).input_ids == ids_of(file, HINDI)


@every_family
@pytest.mark.parametrize("widen", [None, False])
def test_auto_tokenizer_finds_no_difference(tmp_path, family, widen):
    base = family_folder(family, tmp_path / "base")
    export = exported(base, tmp_path / "export", widen=widen)
    assert differences(base, export) == {}
    shutil.copy(base / "config.json", export)  # as in the folder of an adapted model
    assert differences(base, export) == {}
    assert gives_the_files_ids(export)
    is_widened = "ऀ" in str(_read(export / "tokenizer.json")["pre_tokenizer"])
    assert is_widened == (widen is None and family not in NOT_WIDENED)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "openai-community/gpt2",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "FacebookAI/roberta-base",
        "google-t5/t5-small",
        "google-bert/bert-base-uncased",
    ],
)
def test_nor_on_a_real_base(tmp_path, name):
    from_hub(name)
    export = exported(name, tmp_path)
    assert differences(base_files(name)["tokenizer.json"].parent, export) == {}
    assert gives_the_files_ids(export)


@pytest.mark.parametrize("family", ["gpt2", "roberta", "llama2"])
@pytest.mark.parametrize("add_prefix_space", [True, False])
def test_an_export_that_keeps_its_class_takes_its_options(tmp_path, family, add_prefix_space):
    base = family_folder(family, tmp_path / "base")
    export = exported(base, tmp_path / "export", widen=False)
    assert differences(base, export, add_prefix_space=add_prefix_space) == {}


@every_family
def test_a_new_special_token_gets_the_next_id(tmp_path, family):
    base = family_folder(family, tmp_path / "base")
    old = auto(base)
    present = old.all_special_tokens[0]
    new = auto(exported(base, tmp_path / "export", special_tokens=["<|tool|>", present]))
    assert old.get_vocab().items() < new.get_vocab().items()
    assert new.tokenize("a<|tool|>b").count("<|tool|>") == 1
    assert new.convert_tokens_to_ids("<|tool|>") == len(old)
    assert set(new.all_special_ids) == {*old.all_special_ids, len(old)}
    assert new.decode([len(old)], skip_special_tokens=True) == ""


@pytest.mark.parametrize("family", ["llama3", "older files"])
def test_every_file_of_the_tokenizer_is_kept(tmp_path, family):
    def names(folder):
        return {file.relative_to(folder) for file in folder.rglob("*.*")}

    base = family_folder(family, tmp_path / "base")
    export = exported(base, tmp_path / "export", widen=False)
    assert [name.name for name in names(base) ^ names(export)] == ["config.json"]
    for name in names(export):
        if "template" in str(name):
            assert (export / name).read_bytes() == (base / name).read_bytes()
    expected = auto(export)(HINDI).input_ids
    (export / "tokenizer.json").unlink()  # What is left is read by programs that predate it.
    older = transformers.GPT2Tokenizer.from_pretrained(export)
    assert family == "llama3" or older(HINDI).input_ids == expected


def test_the_file_for_llama_cpp_has_the_bases_template_and_end_token(tmp_path):
    base = family_folder("llama3", tmp_path / "base")
    (base / "tokenizer_config.json").write_text("{}")
    export = exported(base, tmp_path / "export", widen=False)
    write_for_runtimes(export)
    fields = gguf.GGUFReader(export / "tokenizer.gguf").fields
    assert fields["tokenizer.chat_template"].contents() == CHAT_TEMPLATE
    assert fields["tokenizer.ggml.eos_token_id"].contents() == Base.fetched(base).ids[END]


def test_every_form_of_a_pattern_is_widened_alike(tmp_path):
    def tokens(family, widen):
        base = tmp_path / f"{family} {widen}"
        export = exported(family_folder(family, base), base / "export", widen=widen)
        return count_tokens(Tokenizer.from_file(str(export / "tokenizer.json")), HINDI)

    usual = tokens("llama3", None)
    assert tokens("an inverted split", None) == tokens("two splits", None) == usual
    assert usual < 0.9 * tokens("llama3", False)


@pytest.mark.parametrize(
    "model_type", ["qwen2", "qwen2_vl", "qwen2_moe", "qwen3", "hyperclovax_vision_v2"]
)
def test_a_pattern_is_widened_just_where_transformers_would_use_it(tmp_path, model_type):
    base = family_folder("qwen2", tmp_path / "base")
    edit(base / "config.json", model_type=model_type)
    edit(base / "tokenizer_config.json", add_prefix_space=False)
    forced, default = exported(base, tmp_path / "a", widen=True), exported(base, tmp_path / "b")
    shutil.copy(base / "config.json", forced)
    is_widened = _read(default / "tokenizer.json") == _read(forced / "tokenizer.json")
    assert is_widened == gives_the_files_ids(forced)


def test_the_table_of_classes_is_that_of_the_installed_transformers():
    stored = _read(auto_tokenizer_table.TABLE)
    assert stored == auto_tokenizer_table.table(), "Run python tests/auto_tokenizer_table.py"


def _read(file):
    return json.loads(file.read_text("utf-8"))
