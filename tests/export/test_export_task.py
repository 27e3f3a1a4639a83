"""Templates, special tokens, and the examples of docs/export.md, from real exports."""

import json
import random
import re
from functools import cache
from importlib.util import find_spec

import pytest
from tokenizers import Tokenizer
from transformers import AutoTokenizer, DataCollatorForLanguageModeling

from driving import (
    FAMILIES,
    ROOT,
    TINY,
    measured,
    motif_lines,
    prepared,
    require,
    swept,
    trained_json,
    write_corpus,
)
from toksweep.config.load import load_config
from toksweep.export import contents
from toksweep.export.folder import export_choice
from toksweep.export.task import for_task, transformers_settings
from toksweep.store.choice import Check, read_choice
from toksweep.store.corpus import Line
from toksweep.store.verdict import Verdict
from toksweep.units.roles import added_length, roles

WINNER = "atomic-bpe-tokenizers-600"
LINES = motif_lines(200)
MOLECULES = ["CCO", "CCN", "Clc1ccccc1C(=O)O"]
TASKS = ["causal", "masked", "seq2seq"]
CONTEXT = 16

pytestmark = pytest.mark.xdist_group("export_task")


def run_examples(heading, **names):
    """Run the Python under a heading of the manual, and return the names that it defines."""
    page = (ROOT / "docs" / "export.md").read_text(encoding="utf-8")
    section = page.split(f"# {heading}\n")[1].split("\n##")[0]
    exec("".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), names)
    return names


def saved_in(folder, variant=WINNER, lines=LINES, **settings):
    """The two files that `transformers` loads, without a sweep around them."""
    config = load_config(settings=settings)
    saved = for_task(trained_json(variant, lines, **settings), config)
    (folder / "tokenizer.json").write_text(saved, encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(
        transformers_settings(saved, config), encoding="utf-8"
    )
    return AutoTokenizer.from_pretrained(folder)


@pytest.fixture(scope="module")
def best_for(tmp_path_factory):
    """best/ of a sweep that lists no special token, so that the task must add all it needs."""

    @cache
    def export(task):
        folder = tmp_path_factory.mktemp(task)
        settings = {"model.task": task, "model.context": CONTEXT, "special_tokens": []}
        settings |= TINY | {"sweep.strategies": ["atomic"]}
        config, layout = prepared(folder, write_corpus(folder / "corpus.txt", LINES), **settings)
        measured(config, layout)
        best = folder / "results" / "instructions" / "best"
        export_choice(Verdict(WINNER, "bits_per_unit", ""), config, layout, best)
        return best

    return export


def model_and_batch(task, tokenizer, lines):
    import transformers

    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    shape["vocab_size"] = len(tokenizer)
    if task == "seq2seq":
        start = {"decoder_start_token_id": tokenizer.bos_token_id, "d_kv": 16, "d_ff": 64}
        config = transformers.T5Config(
            vocab_size=len(tokenizer), d_model=32, num_layers=1, num_heads=2, **start
        )
        config.pad_token_id = tokenizer.pad_token_id
        model = transformers.T5ForConditionalGeneration(config)
        examples = [tokenizer(line, text_target=line, truncation=True) for line in lines]
        return model, transformers.DataCollatorForSeq2Seq(tokenizer, model)(examples)
    if task == "masked":
        model = transformers.BertForMaskedLM(transformers.BertConfig(intermediate_size=64, **shape))
        examples = [tokenizer(line, truncation=True) for line in lines]
    else:
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**shape))
        encoded = tokenizer(lines, truncation=True, max_length=CONTEXT - 1).input_ids
        examples = [{"input_ids": [*ids, tokenizer.eos_token_id]} for ids in encoded]
    return model, DataCollatorForLanguageModeling(tokenizer, mlm=task == "masked")(examples)


@pytest.mark.parametrize("task", TASKS)
def test_a_model_learns_from_the_export(best_for, task):
    require(find_spec("torch"), "PyTorch")
    import torch

    torch.manual_seed(0)
    too_long, tokenizer = " ".join(LINES[:20]), AutoTokenizer.from_pretrained(best_for(task))
    model, batch = model_and_batch(task, tokenizer, [too_long, *LINES[:7]])
    model.eval()
    assert len(tokenizer) <= 600
    assert batch["input_ids"].shape == (8, CONTEXT)
    assert batch["input_ids"][0, -1] == tokenizer.eos_token_id
    if task == "masked":
        assert tokenizer.mask_token_id in batch["input_ids"]
        assert not set(batch["labels"].flatten().tolist()) & set(tokenizer.all_special_ids)
    else:
        assert (batch["labels"] == tokenizer.eos_token_id).sum(dim=1).tolist() == [1] * 8

    optimizer, losses = torch.optim.Adam(model.parameters(), lr=0.02), []
    for _ in range(15):
        optimizer.zero_grad()
        (loss := model(**batch).loss).backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 2


@pytest.mark.parametrize("task", TASKS)
def test_the_checks_allow_for_the_template(best_for, task):
    found = read_choice(best_for(task)).checks
    assert list(found) == ["tokenizers", "sentencepiece"]
    assert all(check.lines and not check.mismatches for check in found.values())
    theirs = AutoTokenizer.from_pretrained(best_for(task))(LINES).input_ids
    ours = Tokenizer.from_file(str(best_for(task) / "tokenizer.json")).encode_batch(LINES)
    assert theirs == [encoding.ids for encoding in ours]


def test_the_checks_find_a_missing_template_and_stop_at_their_bound(tmp_path, monkeypatch):
    saved_in(tmp_path)
    config = load_config(settings={"model.task": "causal"})
    monkeypatch.setattr(contents, "CHECKED_CHARACTERS", 70)
    lines = [Line("A:1 B:2", config.syntax.mark("A:1 B:2"))] * 50
    found = contents.check_export(tmp_path, config, lines)
    assert found["tokenizers"] == Check(loads=True, lines=10, mismatches=10)


@pytest.mark.parametrize(
    ("task", "special_tokens", "single", "pair"),
    [
        ("causal", ["<s>"], "<s> A:1", "<s> A:1 </s> B:2"),
        ("causal", [], "A:1", "A:1 </s> B:2"),
        ("causal", ["<|im_end|>"], "A:1", "A:1 <|im_end|> B:2"),
        ("masked", [], "<s> A:1 </s>", "<s> A:1 </s> B:2 </s>"),
        ("seq2seq", [], "A:1 </s>", "A:1 </s> B:2 </s>"),
        ("masked", ["<s>", "[CLS]", "[SEP]"], "[CLS] A:1 [SEP]", "[CLS] A:1 [SEP] B:2 [SEP]"),
        ("masked", ["[PAD]", "[UNK]"], "[CLS] A:1 [SEP]", "[CLS] A:1 [SEP] B:2 [SEP]"),
        ("causal", ["[PAD]"], "A:1", "A:1 [EOS] B:2"),
        ("seq2seq", ["<sep>", "<eos>"], "A:1 <eos>", "A:1 <sep> B:2 <eos>"),
    ],
)
def test_the_templates(tmp_path, task, special_tokens, single, pair):
    tokenizer = saved_in(tmp_path, special_tokens=special_tokens, **{"model.task": task})
    assert tokenizer.decode(tokenizer.encode("A:1")) == single
    assert tokenizer.decode(tokenizer.encode("A:1", "B:2")) == pair
    added = added_length(tokenizer.all_special_tokens, task)
    assert added == len(single.split()) - 1 + (task == "causal")  # Its end token.
    if task == "masked":
        lengths = len(tokenizer.encode("A:1")), len(tokenizer.tokenize("B:2")) + 1
        assert tokenizer("A:1", "B:2")["token_type_ids"] == [0] * lengths[0] + [1] * lengths[1]


@pytest.mark.parametrize("family", [f for f in FAMILIES if f.endswith("tokenizers")])
@pytest.mark.parametrize(
    "settings",
    [
        {"units.kind": "smiles"},
        {"units.kind": "characters", "byte_fallback": False},
        {"units.delimiter": "C"},
        {"units.kind": "smiles", "preprocess": ["collapse_whitespace"]},
        {},
    ],
)
def test_a_pair_does_not_run_together(family, settings):
    settings = settings | {"model.task": "masked"}
    saved = trained_json(f"{family}-400", MOLECULES, **settings)
    tokenizer = Tokenizer.from_str(for_task(saved, load_config(settings=settings)))
    ids = tokenizer.encode("CCO", "CCN").ids
    assert tokenizer.decode(ids) == "CCO CCN"
    whole = tokenizer.decode(ids, skip_special_tokens=False)
    assert whole in ("<s> CCO </s> CCN </s>", "<s>CCO </s>CCN</s>")


def test_without_a_task_the_file_is_unchanged_and_adds_nothing(tmp_path):
    tokenizer = saved_in(tmp_path, **{"model.context": 4})
    assert (tmp_path / "tokenizer.json").read_text("utf-8") == trained_json(WINNER, LINES)
    assert tokenizer.decode(tokenizer.encode(LINES[0])) == LINES[0]
    assert len(tokenizer.encode(" ".join(LINES), truncation=True)) == 4


def test_tokens_without_a_role_are_never_masked(tmp_path):
    extra = ["<extra_id_0>", "<user>"]
    tokenizer = saved_in(tmp_path, special_tokens=extra, **{"model.task": "masked"})
    assert set(extra) < set(tokenizer.all_special_tokens)
    settings = json.loads((tmp_path / "tokenizer_config.json").read_text())
    assert "extra_special_tokens" not in settings  # transformers 4 crashes on a list there.
    collate = DataCollatorForLanguageModeling(tokenizer, mlm_probability=1.0, return_tensors="np")
    [labels] = collate([tokenizer("<user> A:1 <extra_id_0>")])["labels"]
    assert tokenizer.decode(labels[labels != -100]) == "A:1"


def test_the_tokens_of_llama_3_have_roles():
    names = ["<|begin_of_text|>", "<|end_of_text|>"]
    assert roles(names) == dict(zip(["bos", "eos"], names, strict=True))


def test_the_first_example_loads_the_export(best_for, monkeypatch):
    monkeypatch.chdir(best_for("causal").parents[2])
    assert best_for("causal").samefile(run_examples("Using the winner")["best"])


def test_loading_beside_a_model(tmp_path):
    ids = saved_in(tmp_path).encode(LINES[0])
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "qwen2"}))
    assert AutoTokenizer.from_pretrained(tmp_path).encode(LINES[0]) != ids
    assert (
        run_examples("Loading beside a model", best=tmp_path)["tokenizer"].encode(LINES[0]) == ids
    )


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
@pytest.mark.parametrize(
    ("kind", "text"), [("smiles", "{}"), ("characters", "{}"), ("delimited", " {} ")]
)
def test_the_export_gives_the_id_that_encoding_gives_a_unit(tmp_path, kind, text, algorithm):
    units = ["C", "O", "N", "Cl"] if kind != "characters" else ["C", "O", "N"]
    rng = random.Random(0)
    lines = ["".join(map(text.format, rng.choices(units, k=9))).strip() for _ in range(60)]
    settings = {"units.kind": kind, "sweep.strategies": ["atomic"], "sweep.max_token_units": 1}
    settings |= {"sweep.algorithms": [algorithm]}
    write_corpus(tmp_path / "corpus.txt", [" ".join(line.split()) for line in lines])
    run = swept(tmp_path, **TINY | settings)
    best = run.folder / "best"
    unit_ids = json.loads((best / "unit_ids.json").read_text())
    line = "".join(map(text.format, units)).strip().replace("  ", " ")
    encoded = Tokenizer.from_file(str(best / "tokenizer.json")).encode(line).ids
    assert unit_ids == dict(zip(units, encoded, strict=True))

    is_misread = algorithm == "unigram" and (best / "tokenizer.model").exists()
    assert any("llama.cpp" in exception for exception in run.choice["exceptions"]) == is_misread


def test_labels_on_units(tmp_path):
    tokenizer = saved_in(tmp_path, **{"model.task": "masked"})
    names = run_examples("Labels on units", tokenizer=tokenizer, lines=LINES)
    units, ids = LINES[0].split(), names["encoding"]["input_ids"]
    held = [(n, unit) for n in range(1, len(ids) - 1) for unit in tokenizer.decode(ids[n]).split()]
    assert list(zip(names["token_of_unit"], units, strict=True)) == held
    assert len(ids) - 2 < len(units)
    assert names["unit_of_token"] == [None, *range(len(units)), None]


def test_sampling_varies_the_tokens_and_keeps_the_units_whole(tmp_path):
    tokenizer, sampled = saved_in(tmp_path), run_examples("Dropout and sampling")["sampled"]
    random.seed(0)
    samples = {tuple(sampled(tokenizer, LINES[0], rate=0.3)) for _ in range(20)}
    assert len(samples) > 1
    for ids in samples:
        assert [unit for n in ids for unit in tokenizer.decode(n).split()] == LINES[0].split()
