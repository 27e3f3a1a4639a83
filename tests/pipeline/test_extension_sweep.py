"""A sweep with `extend.base`: its leaderboard, its verdict, and what it hands over."""

import hashlib
import json
import random
import re
import shlex
import shutil
from collections import Counter
from importlib.util import find_spec
from itertools import chain

import pytest
from tokenizers import Regex, Tokenizer, pre_tokenizers

from bases import CHAT_TEMPLATE, base_folder, english, ids_of, sample, small_base
from driving import ROOT, command, flags, motif_lines, require, swept, write_corpus
from families import END, family_folder
from toksweep.config.migrations import migrated

pytestmark = pytest.mark.xdist_group("extension sweep")

HINDI = sample("hindi.txt")
SETTINGS = {"extend.base": "base", "extend.add": [40, 120], "tracking.enabled": False}
KEPT = [*english(30, seed=1), *HINDI[:10]]


def extended(folder, lines=HINDI, status=0, **settings):
    write_corpus(folder / "corpus.txt", lines)
    return swept(folder, status=status, **SETTINGS | settings)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    base_folder(folder / "base", model_max_length=77)
    write_corpus(folder / "keep.txt", KEPT)
    return extended(folder, **{"extend.keep": "keep.txt", "model.train_tokens": 20_000})


def best_for(run, tokens):
    arguments = ("best", run.folder, "--json", "--set", f"model.train_tokens={tokens}")
    return json.loads(command(*arguments, cwd=run.folder.parent).stdout)


def test_the_extensions_stand_beside_their_base(run):
    found = {
        name: (row["added"], row["unreachable"], float(row["retention"]))
        for name, row in run.rows.items()
    }
    # The ten Hindi lines among the forty get new ids.
    assert found == {
        "baseline-base": ("0", "0", 1),
        "extend-40": ("40", "0", 0.75),
        "extend-120": ("120", "0", 0.75),
    }
    assert "25% of the lines of extend.keep get other ids" in run.stdout
    assert "extend-120" in (run.folder / "report.html").read_text()


def test_an_entry_that_is_seen_too_seldom_saves_nothing(run):
    tokenizer = Tokenizer.from_file(str(run.folder / "variants/extend-120/tokenizer.json"))
    training = (run.folder / "corpus/train.txt").read_text("utf-8").splitlines()
    counts, base = Counter(chain(*ids_of(tokenizer, training))), small_base("gpt2")
    added = range(base.get_vocab_size(), tokenizer.get_vocab_size())
    rare = [n for n in added if counts[n] / counts.total() * 20_000 < 100]
    lengths = {n: len(base.model.tokenize(tokenizer.id_to_token(n))) for n in rare}
    growth = sum(count * lengths.get(n, 1) for n, count in counts.items()) / counts.total()
    row = run.rows["extend-120"]
    assert 0 < int(row["rare_entries"]) == len(rare) < 120
    assert float(row["effective_fertility"]) == pytest.approx(float(row["fertility"]) * growth)


def test_a_longer_training_is_told_to_add_more(run):
    assert re.fullmatch(r"Add \d+ entries to the base tokenizer\.", run.choice["advice"])
    assert "on 20,000 more tokens. An entry that occurs fewer than 100 times" in run.choice["why"]
    short, long = best_for(run, 2000), best_for(run, 10**9)
    assert (short["variant"], long["variant"]) == ("extend-40", "extend-120")
    assert ["too seldom" in str(each["warnings"]) for each in (short, long)] == [True, False]


def test_the_manifest_pins_the_base_and_reproduce_notices_another(run, tmp_path):
    home = shutil.copytree(run.folder.parents[1], tmp_path / "moved")
    digest = hashlib.sha256((home / "base/tokenizer.json").read_bytes()).hexdigest()
    assert digest in json.loads((run.folder / "manifest.json").read_text())["inputs"].values()
    command("reproduce", "results/corpus", cwd=home)
    small_base("smollm2").save(str(home / "base/tokenizer.json"))
    said = command("reproduce", "results/corpus", cwd=home, status=1).stdout
    assert "base/tokenizer.json changed" in said


def test_the_exported_config_gives_the_same_tokenizer(run, tmp_path):
    command("run", run.folder / "best/config.yaml", cwd=tmp_path)
    again = tmp_path / "results/corpus-best/best/tokenizer.json"
    assert again.read_bytes() == (run.folder / "best/tokenizer.json").read_bytes()


def test_an_export_and_its_refit_need_no_file_of_the_base(run, tmp_path):
    sweep = shutil.copytree(run.folder, tmp_path / "sweep")
    manifest = sweep / "manifest.json"
    manifest.write_text(manifest.read_text().replace(str(run.folder.parents[1]), "/gone"))
    command("best", sweep, "--write", "out", "--refit", cwd=tmp_path)
    for folder in (tmp_path / "out", tmp_path / "out/full"):
        assert json.loads((folder / "tokenizer_config.json").read_text())["model_max_length"] == 77
        assert (folder / "new_tokens.json").exists()


def test_with_units_the_verdict_prices_the_pre_tokenizer(tmp_path):
    base_folder(tmp_path / "base", "xlmr")
    run = extended(tmp_path, motif_lines(), **{"extend.add": [500]})
    row = run.rows["extend-500"]
    # Words end at spaces, so no token can hold two instructions.
    assert float(row["unlimited_fertility"]) < 0.7 < 1 <= float(row["fertility"])
    assert any("pre-tokenizer costs" in finding for finding in run.choice["findings"])


def test_the_verdict_says_what_the_bases_own_pattern_would_cost(run, tmp_path):
    base_folder(tmp_path / "base")
    name = run.choice["variant"]
    narrow = extended(tmp_path, **{"extend.widen": False}).rows[name]["fertility"]
    assert float(run.rows[name]["unwidened_fertility"]) == float(narrow)
    more = float(narrow) / float(run.rows[name]["fertility"]) - 1
    assert f"held-out text takes {more:.0%} more tokens" in " ".join(run.choice["findings"])


def test_the_verdict_prices_a_pattern_that_cannot_be_widened(tmp_path):
    base = small_base("qwen")
    base.pre_tokenizer[0] = pre_tokenizers.Split(Regex(r"\p{M}| "), "merged_with_next")
    base.save(str(base_folder(tmp_path / "base", model_type="llama") / "tokenizer.json"))
    run = extended(tmp_path, **{"extend.add": [120]})
    assert re.search(r"pre-tokenizer costs \d+% more", " ".join(run.choice["findings"]))


def test_the_verdict_says_that_the_winner_loses_whitespace(run, tmp_path):
    base_folder(tmp_path / "base", "t5")
    indented = [f"    {line}" for line in HINDI]
    findings = extended(tmp_path, indented, **{"extend.add": [120]}).choice["findings"]
    assert "The winner loses whitespace" in findings[1] and "100% of held-out" in findings[1]
    assert "whitespace" not in str(run.choice["findings"])


def test_a_special_token_and_the_bases_files_reach_every_export(tmp_path):
    base = family_folder("llama3", tmp_path / "base")
    size = Tokenizer.from_file(str(base / "tokenizer.json")).get_vocab_size()
    run = extended(tmp_path, special_tokens=["<|tool|>", END], **{"extend.add": [40]})
    assert run.rows["extend-40"]["added"] == "40"
    assert "1 token from special_tokens" in " ".join(run.choice["findings"])
    for _ in range(2):  # The second export replaces the first.
        command("best", run.folder, "--write", "out", "--refit", cwd=tmp_path)
    for folder in (run.folder / "best", tmp_path / "out", tmp_path / "out/full"):
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        assert (tokenizer.encode("<|tool|>").ids, tokenizer.get_vocab_size()) == ([size], size + 41)
        assert str(size) in json.loads((folder / "new_tokens.json").read_text())
        assert (folder / "additional_chat_templates/tool_use.jinja").exists()


def test_the_default_special_tokens_of_an_earlier_config_are_not_added():
    stored = {"extend": {"base": "base"}, "special_tokens": ["<pad>", "<unk>", "<s>", "</s>"]}
    assert migrated(stored, 3)["special_tokens"] == []


def test_sizes_beyond_what_the_text_offers_are_skipped(tmp_path):
    base_folder(tmp_path / "base")
    rows = extended(tmp_path, **{"extend.add": [1000, 2000]}).rows
    assert int(rows["extend-1000"]["added"]) < 1000
    assert rows["extend-2000"]["status"] == "skipped"


def test_with_nothing_to_learn_the_sweep_stops_at_its_plan(tmp_path):
    base_folder(tmp_path / "base")
    rng = random.Random(0)
    lines = ["".join(rng.choices([" the", " a"], k=12)) for _ in range(100)]
    run = extended(tmp_path, lines, 2, **{"units.kind": "text"})
    assert "nothing left to learn" in run.stderr


def test_losing_text_is_no_saving(tmp_path):
    base_folder(tmp_path / "base", "bert")
    letters = "αβγδεζηθικλμνξοπρστυφχψω"
    rng = random.Random(0)
    lines = [" ".join("".join(rng.choices(letters, k=6)) for _ in range(5)) for _ in range(200)]
    run = extended(tmp_path, lines, **{"extend.add": [10, 70], "units.kind": "text"})
    # With ten entries most words are still one unknown token. With 48, every word is spelled.
    assert float(run.rows["extend-10"]["fertility"]) < float(run.rows["extend-70"]["fertility"])
    assert run.choice["variant"] == "extend-70"
    assert "the base loses text" in run.choice["findings"][0]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"extend.base": "./nowhere"}, "extend.base: .*no tokenizer there"),
        ({"extend.base": None}, "name the tokenizer to extend"),
        ({"extend.keep": "nothing.txt"}, "extend.keep: .*no such file"),
        ({"preprocess": ["nfc"]}, "keeps its base's normalizer"),
        ({"extend.add": []}, "extend.add: list from 1"),
        ({"extend.base": "results/corpus/best"}, "would overwrite it"),
    ],
)
def test_bad_settings_are_refused_and_nothing_is_lost(run, settings, said):
    def stamps():
        return {file: file.stat().st_mtime_ns for file in run.folder.rglob("*.json")}

    before, arguments = stamps(), ("run", "--corpus", "corpus.txt", *flags(SETTINGS | settings))
    assert re.search(said, command(*arguments, cwd=run.folder.parents[1], status=2).stderr)
    assert stamps() == before


@pytest.mark.parametrize(
    ("kind", "model_type"),
    [("gpt2", "gpt2"), ("qwen", "qwen2"), ("llama2", "llama")],
)
def test_the_export_loads_beside_the_bases_config(tmp_path, kind, model_type):
    from transformers import AutoTokenizer

    base = base_folder(tmp_path / "base", kind, model_type, chat_template=None)
    (base / "chat_template.jinja").write_text(CHAT_TEMPLATE)
    best = extended(tmp_path, **{"extend.add": [60], "model.task": "causal"}).folder / "best"
    shutil.copy(base / "config.json", best)
    loaded, file = AutoTokenizer.from_pretrained(best), small_base(kind)
    assert loaded.eos_token_id == file.token_to_id("</s>")
    file = Tokenizer.from_file(str(best / "tokenizer.json"))
    for line in [*HINDI[:5], "The fox <tool> 12"]:
        assert loaded(line).input_ids == file.encode(line).ids
    chat = loaded.apply_chat_template([{"role": "user", "content": "hi"}], tokenize=False)
    assert chat == "<|user|>hi</s>"


def test_the_guide_ends_in_a_training_step(tmp_path, monkeypatch):
    require(find_spec("torch"), "PyTorch: pip install '.[lm]'")
    from transformers import LlamaConfig, LlamaForCausalLM

    (tmp_path / "configs").symlink_to(ROOT / "configs")
    (tmp_path / "HuggingFaceTB").mkdir()
    monkeypatch.chdir(tmp_path)
    # A folder of that name stands in for the hub's model.
    folder = base_folder(tmp_path / "HuggingFaceTB/SmolLM2-135M", "smollm2", "llama")
    size = small_base("smollm2").get_vocab_size()
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    original = LlamaForCausalLM(LlamaConfig(vocab_size=size, num_attention_heads=2, **shape))
    original.save_pretrained(folder)
    guide = (ROOT / "docs/extend.md").read_text("utf-8").split("\n## ")[1]
    (_, shell), (_, python) = re.findall(r"```(\w+)\n(.*?)```", guide, re.S)
    run, adapt = (shlex.split(line)[1:] for line in shell.splitlines())
    command(*run, "--set", "tracking.enabled=false", cwd=tmp_path)
    command(*adapt, cwd=tmp_path)
    exec(python, names := {})
    assert names["ids"].max() >= size and names["loss"] > 0

    new_tokens = json.loads((tmp_path / "results/hindi/best/new_tokens.json").read_text())
    before, after = (m.get_input_embeddings().weight.data for m in (original, names["model"]))
    assert len(after) == size + len(new_tokens)
    for new, old in new_tokens.items():  # One step has moved each by its learning rate.
        assert after[int(new)].allclose(before[old].mean(0), atol=2e-4)
