"""`toksweep adapt`, on tiny models with random weights."""

import json
import re
import shlex
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import toksweep
from bases import base_folder, english, sample, small_base
from driving import ONE, ROOT, command, motif_lines, require, swept, write_corpus
from toksweep import InputError

pytestmark = pytest.mark.xdist_group("adapting")

CORPUS = ["The quick brown fox jumps over a lazy dog.", "people read these words"]
HINDI = sample("hindi.txt")
INSTRUCT = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHAPE = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
SEQ2SEQ = {"d_model": 8, "encoder_layers": 1, "decoder_layers": 1, "decoder_attention_heads": 2}
# The class of each model, the kind of its tokenizer, and its config.
MODELS = {
    "tied": ("LlamaForCausalLM", "smollm2", SHAPE | {"tie_word_embeddings": True}),
    "untied": ("LlamaForCausalLM", "llama2", SHAPE | {"tie_word_embeddings": False}),
    "biased": ("PhiForCausalLM", "gpt2", SHAPE),
    "bert": ("BertForMaskedLM", "bert", SHAPE),
    "qwen": ("Qwen2ForCausalLM", "qwen", SHAPE | {"num_key_value_heads": 2}),
    "xlmr": ("XLMRobertaForMaskedLM", "xlmr", SHAPE | {"max_position_embeddings": 400}),
    "bart": ("BartForConditionalGeneration", "gpt2", SEQ2SEQ | {"encoder_attention_heads": 2}),
}


@pytest.fixture(autouse=True)
def libraries():
    global torch, transformers
    require(find_spec("torch"), "PyTorch: pip install '.[lm]'")
    import torch
    import transformers


def saved_model(folder, name, *, spare_rows=0, dtype=None, shard="1GB", **settings):
    class_name, kind, shape = MODELS[name]
    roles = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<|user|>"}
    base_folder(folder, kind, tokenizer_class="PreTrainedTokenizerFast", unk_token=None, **roles)
    base, model_class = small_base(kind), getattr(transformers, class_name)
    ids = {f"{role}_id": base.token_to_id(token) for role, token in roles.items()}
    if name == "bart":
        ids |= dict.fromkeys(("decoder_start_token_id", "forced_eos_token_id"), ids["eos_token_id"])
    rows = base.get_vocab_size() + spare_rows
    model = model_class(model_class.config_class(vocab_size=rows, **shape | ids | settings))
    torch.manual_seed(0)
    for tensor in model.state_dict().values():  # Biases would otherwise be all zeros.
        tensor.normal_(std=0.5)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    return folder


def loaded(folder):
    class_name = json.loads((folder / "config.json").read_text())["architectures"][0]
    model, notes = getattr(transformers, class_name).from_pretrained(
        folder, output_loading_info=True, dtype="auto"
    )
    assert not any(notes.values())
    return model, transformers.AutoTokenizer.from_pretrained(folder)


def logits(model, tokenizer, text):
    return model(torch.tensor([tokenizer(text).input_ids])).logits[0]


def tables(model):
    head = model.get_output_embeddings()
    return [
        t for t in (model.get_input_embeddings().weight, head.weight, head.bias) if t is not None
    ]


@pytest.mark.parametrize("name", MODELS)
def test_a_pruned_model_gives_the_same_outputs_for_the_entries_that_stay(tmp_path, name):
    source = saved_model(tmp_path / "model", name, spare_rows=7)
    out = toksweep.adapt(source, toksweep.prune(source, CORPUS), tmp_path / "out")
    (old, old_tokenizer), (new, tokenizer) = loaded(source), loaded(out)
    entries = sorted(ids := tokenizer.get_vocab(), key=ids.get)
    staying = old_tokenizer.convert_tokens_to_ids(entries)
    assert new.config.vocab_size == len(tokenizer) < len(old_tokenizer)
    for text in CORPUS:
        expected = logits(old, old_tokenizer, text)[:, staying]
        torch.testing.assert_close(logits(new, tokenizer, text), expected)
    for config in filter(None, (new.config, getattr(new, "generation_config", None))):
        assert tokenizer.decode([config.bos_token_id, config.eos_token_id]).count("s>") == 2
        assert config.pad_token_id == tokenizer.pad_token_id
    assert tokenizer.chat_template == old_tokenizer.chat_template


@pytest.mark.parametrize(("name", "spare_rows"), [("tied", 900), ("untied", 10), ("biased", 0)])
def test_a_new_entry_starts_at_the_mean_of_the_rows_for_its_text(tmp_path, name, spare_rows):
    source = saved_model(tmp_path / "model", name, spare_rows=spare_rows)
    base, extended = small_base(MODELS[name][1]), toksweep.extend(source, HINDI, add=80)
    (old, _), (new, tokenizer) = (
        loaded(source),
        loaded(toksweep.adapt(source, extended, tmp_path / "o")),
    )
    assert tokenizer(HINDI[0]).input_ids == extended.encode(HINDI[0]).ids
    size = base.get_vocab_size()
    for before, after in zip(tables(old), tables(new), strict=True):
        assert len(after) == size + 80 and after[:size].equal(before[:size])
        for n in range(size, size + 80):
            pieces = [token.id for token in base.model.tokenize(extended.id_to_token(n))]
            torch.testing.assert_close(after[n], before[pieces].mean(0))


def test_a_newly_trained_tokenizer_finds_its_rows_by_text_and_by_role(tmp_path):
    source = saved_model(tmp_path / "model", "xlmr")
    special = ["[PAD]", "<unk>", "[BOS]", "[EOS]"]
    trained = toksweep.train(
        english(), 450, strategy="bytelevel", units="text", special_tokens=special, task="causal"
    )
    out = toksweep.adapt(source, trained, tmp_path / "out")
    (old, old_tokenizer), (new, tokenizer) = loaded(source), loaded(out)
    assert tokenizer(CORPUS[0]).input_ids == trained.encode(CORPUS[0]).ids
    before, after = (model.get_input_embeddings().weight for model in (old, new))
    for word in ("quick", "children"):
        pieces = old_tokenizer(word, add_special_tokens=False).input_ids
        torch.testing.assert_close(after[trained.token_to_id(f"Ġ{word}")], before[pieces].mean(0))
    for role in ("pad", "bos", "eos"):
        old_id, new_id = (getattr(model.config, f"{role}_token_id") for model in (old, new))
        assert trained.id_to_token(new_id) == f"[{role.upper()}]"
        assert after[new_id].equal(before[old_id])
    # Padding has another id now, and this model counts its positions from there.
    expected = logits(old, old_tokenizer, "")[:, old.config.eos_token_id]
    torch.testing.assert_close(logits(new, tokenizer, "")[:, new.config.eos_token_id], expected)


def test_shards_keep_their_precision_and_other_tensors_their_values(tmp_path):
    from safetensors.torch import load_file

    source = saved_model(tmp_path / "model", "untied", dtype=torch.bfloat16, shard="8KB")
    out = toksweep.adapt(source, toksweep.extend(source, HINDI, add=20), tmp_path / "out")
    before, after = (
        {name: t for file in folder.glob("*.safetensors") for name, t in load_file(file).items()}
        for folder in (source, out)
    )
    assert len(list(out.glob("*.safetensors"))) > 1 and loaded(out)[0].dtype == torch.bfloat16
    assert {tensor.dtype for tensor in after.values()} == {torch.bfloat16}
    changed = {name for name in before if not before[name].equal(after[name])}
    assert changed == {"model.embed_tokens.weight", "lm_head.weight"}
    assert len({file.stat().st_mode for file in out.iterdir()}) == 1


def test_weights_in_a_pickle_are_written_as_safetensors(tmp_path):
    source = saved_model(tmp_path / "model", "bert")
    old, _ = loaded(source)
    torch.save(old.state_dict(), source / "pytorch_model.bin")
    (source / "model.safetensors").unlink()
    new, _ = loaded(toksweep.adapt(source, source, tmp_path / "out"))
    assert all(a.equal(b) for a, b in zip(old.parameters(), new.parameters(), strict=True))


def test_the_lists_of_a_generation_config_follow_the_new_numbering(tmp_path):
    source, base = saved_model(tmp_path / "model", "tied"), small_base("smollm2")
    pruned = toksweep.prune(source, CORPUS)

    def config(ids, *gone):
        return {
            "eos_token_id": [ids["</s>"], ids["<tool>"]],
            "suppress_tokens": [ids["Ġquick"], *gone],
            "bad_words_ids": [[ids["Ġquick"], ids["Ġread"]], *([n] for n in gone)],
            "top_k": 300,
        }

    old = config(base.get_vocab(), base.token_to_id("Ġcountry"))
    (source / "generation_config.json").write_text(json.dumps(old))
    out = toksweep.adapt(source, pruned, tmp_path / "out")
    assert json.loads((out / "generation_config.json").read_text()) == config(pruned.get_vocab())


def test_a_tokenizer_of_transformers_brings_its_settings(tmp_path):
    source = saved_model(tmp_path / "model", "tied")
    _, tokenizer = loaded(source)
    tokenizer.add_special_tokens({"eos_token": "<|end|>"})
    model, saved = loaded(toksweep.adapt(source, tokenizer, tmp_path / "out"))
    assert saved.eos_token == "<|end|>"
    assert model.generation_config.eos_token_id == saved.eos_token_id == len(tokenizer) - 1


def test_the_command_says_the_size_before_and_after(tmp_path):
    old, _ = loaded(saved_model(tmp_path / "model", "untied"))
    toksweep.prune(tmp_path / "model", CORPUS).save(str(tmp_path / "pruned.json"))
    done = command("adapt", "model", "pruned.json", "--write", "a/b", cwd=tmp_path)
    new, _ = loaded(tmp_path / "a/b")
    sizes = f"Parameters {old.num_parameters():,} -> {new.num_parameters():,}"
    assert sizes in " ".join(done.stdout.split())
    assert not done.stderr


def test_what_the_model_would_miss_gets_a_warning(tmp_path):
    source = saved_model(tmp_path / "model", "untied")
    trained = toksweep.train(english(), 400, units="text", special_tokens=["<unk>"])
    with pytest.warns(UserWarning) as caught:
        toksweep.adapt(source, trained, tmp_path / "out")
    said = " ".join(str(warning.message) for warning in caught)
    assert "no token for the model's bos_token_id, eos_token_id" in said
    assert "trained with <s> around each text" in said


def test_a_tokenizer_that_transformers_would_rebuild_gets_a_warning(tmp_path):
    source = saved_model(tmp_path / "model", "qwen")
    with warnings.catch_warnings(action="error", category=UserWarning):
        toksweep.adapt(source, toksweep.extend(source, HINDI, 20), tmp_path / "as-it-was")
    widened = toksweep.extend(source, HINDI, 20, widen=True)
    with pytest.warns(UserWarning, match="PreTrainedTokenizerFast.from_pretrained"):
        out = toksweep.adapt(source, widened, tmp_path / "widened")
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(out)
    assert tokenizer(HINDI[0]).input_ids == widened.encode(HINDI[0]).ids


@pytest.mark.parametrize("byte_fallback", [True, False])
def test_the_winner_of_a_sweep_keeps_its_file_and_its_units_find_their_rows(
    tmp_path, byte_fallback
):
    write_corpus(tmp_path / "corpus.txt")
    best = (
        swept(tmp_path, **ONE, byte_fallback=byte_fallback, **{"model.task": "causal"}).folder
        / "best"
    )
    source = saved_model(tmp_path / "model", "tied")
    out = toksweep.adapt(source, best, tmp_path / "out")
    assert (out / "tokenizer.json").read_bytes() == (best / "tokenizer.json").read_bytes()
    (old, old_tokenizer), (new, tokenizer) = loaded(source), loaded(out)
    before, after = (model.get_input_embeddings().weight for model in (old, new))
    unit = motif_lines()[0].split()[0]
    (new_id,) = tokenizer(unit, add_special_tokens=False).input_ids
    torch.testing.assert_close(after[new_id], before[old_tokenizer(f" {unit}").input_ids].mean(0))


def test_the_examples_of_the_manual(tmp_path, monkeypatch):
    # Folders with these names stand in for the hub's models, so the sizes are smaller too.
    for name, kind in {"FacebookAI/xlm-roberta-base": "xlmr", INSTRUCT: "tied"}.items():
        (tmp_path / name).parent.mkdir()
        saved_model(tmp_path / name, kind)
    for name, lines in {"finnish": CORPUS, "english": english(30), "sinhala": HINDI}.items():
        write_corpus(tmp_path / f"{name}.txt", lines)
    size, page = small_base("smollm2").get_vocab_size(), (ROOT / "docs/prune.md").read_text("utf-8")
    for real, small in {49152: size, 41152: size - 50, 8000: 50}.items():
        page = page.replace(str(real), str(small))
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", page, re.S):
        if language == "python":
            exec(block, {"toksweep": toksweep, "lines": CORPUS})
            continue
        for _, *words in map(shlex.split, block.splitlines()):
            untracked = ["--set", "tracking.enabled=false"] if words[0] == "run" else []
            printed = command(*words, *untracked, cwd=tmp_path).stdout
            assert "for a width of" not in " ".join(printed.split())  # The real one is known.
    assert loaded(Path("pruned-model"))[1].vocab == loaded(Path("from-python"))[1].vocab
    old_tokens = len(small_base("smollm2").encode(HINDI[0]))
    for model, tokenizer in map(loaded, map(Path, ("extended-first", "pruned-first"))):
        assert model.config.vocab_size == len(tokenizer) == size
        assert len(logits(model, tokenizer, HINDI[0])) < old_tokens / 2


def changed_config(**changes):
    def change(folder):
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | changes))

    return change


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (changed_config(quantization_config={"quant_method": "gptq"}), "quantized"),
        (changed_config(model_type="novel", architectures=["Novel"]), "no architecture 'Novel'"),
        (changed_config(vocab_size=999), "no embeddings for the 999 entries"),
        (changed_config(vocab_size=99, pad_token_id=None), "embeddings for only 99"),
        (lambda folder: (folder / "config.json").unlink(), "not a whole model"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "has no tokenizer.json"),
        (lambda folder: (folder / "model.safetensors").unlink(), "has no weights"),
        (lambda folder: (folder / "model.safetensors").write_text("x"), "no weights that load"),
    ],
)
def test_a_model_that_cannot_be_adapted_leaves_nothing_behind(tmp_path, spoil, message):
    spoil(saved_model(tmp_path / "model", "tied"))
    with pytest.raises(InputError, match=message):
        toksweep.adapt(tmp_path / "model", small_base("smollm2"), tmp_path / "new/out")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_a_model_is_never_overwritten(tmp_path):
    source = saved_model(tmp_path / "model", "tied")
    before = {path: path.read_bytes() for path in source.iterdir()}
    with pytest.raises(InputError, match="nothing is overwritten"):
        toksweep.adapt(source, Tokenizer.from_file(str(source / "tokenizer.json")), source)
    assert {path: path.read_bytes() for path in source.iterdir()} == before


@pytest.mark.parametrize("library", ["torch", "transformers"])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, library):
    monkeypatch.setitem(sys.modules, library, None)
    done = command("adapt", "model", "pruned", "--write", "out", cwd=tmp_path, status=2)
    assert f"adapt needs {library}" in done.stderr and "[lm,transformers]" in done.stderr
