"""`toksweep prune`: what it reads, prints and writes."""

import json
import re

import pytest
from tokenizers import AddedToken, Tokenizer, normalizers

import toksweep
from bases import base_folder, count_tokens, english, small_base
from driving import command, write_corpus
from toksweep.pruning.held_out import HeldOutLines

WORDS = sorted({word for line in english() for word in line.split()})[::2]


@pytest.fixture
def folder(tmp_path):
    base_folder(tmp_path / "base")
    config = {"model_type": "gpt2", "n_embd": 10, "vocab_size": 500, "tie_word_embeddings": False}
    (tmp_path / "base/config.json").write_text(json.dumps(config))
    write_corpus(tmp_path / "corpus.txt", [f"a {word}" for word in WORDS])
    return tmp_path


def prune(folder, *arguments, status=0, corpus=("corpus.txt",)):
    words = ["prune", "base", "--corpus", *corpus, "--write", "out", *arguments]
    return command(*words, cwd=folder, status=status)


def figures(printed, label):
    found = re.search(rf"{label} +([\d,]+) -> +([\d,]+)", printed)
    return [int(number.replace(",", "")) for number in found.groups()]


def test_it_says_what_was_saved_and_writes_what_the_function_returns(folder):
    printed = prune(folder).stdout
    written = Tokenizer.from_file(str(folder / "out/tokenizer.json"))
    lines = (folder / "corpus.txt").read_text()
    assert written.get_vocab() == toksweep.prune(folder / "base", lines).get_vocab()
    size = written.get_vocab_size()
    assert figures(printed, "Entries") == [small_base("gpt2").get_vocab_size(), size]
    assert figures(printed, "Embedding parameters") == [2 * 10 * 500, 2 * 10 * size]
    # Each line has a word of its own, so a pruning that had seen a line would cost nothing.
    before, after = figures(printed, "Held-out tokens")
    assert after > before
    assert "keeps exactly its tokens" in printed
    assert "toksweep adapt base out --write out-model" in printed


def test_the_users_held_out_text_is_measured_with_the_written_file(folder):
    test = english(5, seed=3)
    write_corpus(folder / "test.txt", test)
    printed = prune(folder, "--size", "290", "--set", "corpus.test=test.txt").stdout
    written = Tokenizer.from_file(str(folder / "out/tokenizer.json"))
    expected = [count_tokens(each, test) for each in (small_base("gpt2"), written)]
    assert figures(printed, "Held-out tokens") == expected
    assert written.get_vocab_size() == 290
    assert "keeps exactly" not in printed


def test_transformers_loads_the_folder_with_its_roles_and_template(folder):
    from transformers import AutoTokenizer

    (folder / "a.jsonl").write_text('{"text": "The quick fox", "id": "lazy country"}\n')
    prune(folder, "--set", "corpus.column=text", corpus=["a.jsonl", "a.jsonl"])
    old, new = (AutoTokenizer.from_pretrained(folder / name) for name in ("base", "out"))
    chat = [{"role": "user", "content": "The quick fox"}]
    old_tokens, new_tokens = (
        each.convert_ids_to_tokens(each.apply_chat_template(chat)["input_ids"])
        for each in (old, new)
    )
    assert new_tokens == old_tokens
    assert new.eos_token == "</s>" and new.eos_token_id < old.eos_token_id
    assert "Ġcountry" in old.vocab and "Ġcountry" not in new.vocab


def test_an_id_in_the_settings_follows_a_token_that_the_normalizer_rewrites(folder):
    base = Tokenizer.from_file(str(folder / "base/tokenizer.json"))
    base.normalizer = normalizers.Lowercase()
    base.add_tokens([AddedToken("<IMAGE>", normalized=True)])
    base.save(str(folder / "base/tokenizer.json"))
    old_id = base.token_to_id("<IMAGE>")
    (folder / "base/tokenizer_config.json").write_text(json.dumps({"image_token_id": old_id}))
    prune(folder)
    new_id = Tokenizer.from_file(str(folder / "out/tokenizer.json")).token_to_id("<IMAGE>")
    settings = json.loads((folder / "out/tokenizer_config.json").read_text())
    assert settings["image_token_id"] == new_id < old_id


@pytest.mark.parametrize(
    ("arguments", "corpus", "message"),
    [
        (["--size", "100"], "corpus.txt", "Ask for at least 2"),
        (["--set", "preprocess=[lowercase]"], "corpus.txt", "preprocess cannot be used"),
        (["--set", "extnd.add=3"], "corpus.txt", "Did you mean extend"),
        ([], "missing.txt", "missing.txt"),
        ([], "empty.txt", "no text"),
    ],
)
def test_a_refusal_leaves_nothing_behind(folder, arguments, corpus, message):
    (folder / "empty.txt").write_text("\n")
    before = set(folder.iterdir())
    assert message in prune(folder, *arguments, corpus=[corpus], status=2).stderr
    assert set(folder.iterdir()) == before


def test_options_that_change_nothing_are_named(folder):
    done = prune(folder, "--size", "100000", "--set", "extend.add=3")
    assert "extend.add has no effect on pruning" in done.stderr
    assert "nothing is removed" in done.stderr
    assert "No id has changed" in done.stdout and "toksweep adapt" not in done.stdout


def test_only_an_empty_folder_is_written_to(folder):
    (folder / "out").mkdir()
    (folder / "out/tokenizer.json").write_text("mine")
    assert "already holds tokenizer.json" in prune(folder, status=2).stderr
    assert [path.read_text() for path in (folder / "out").iterdir()] == ["mine"]
    (folder / "out/tokenizer.json").unlink()
    prune(folder)
    names = {path.name for path in (folder / "out").iterdir()}
    assert {"tokenizer.json", "tokenizer_config.json"} <= names
    assert not any(name.startswith(".") for name in names)


def test_held_out_lines_stay_within_their_limit_whatever_their_order():
    lines = [f"line {n:05}" for n in range(3000)] * 2
    forwards, backwards = HeldOutLines(500), HeldOutLines(500)
    assert list(forwards.watch(lines)) == lines
    list(backwards.watch(reversed(lines)))
    assert forwards.copies == backwards.copies
    assert list(forwards.copies.values()) == [2] * 50
