"""A small model folder for each family of base, with the files and quirks of the real ones."""

import json

from tokenizers import Regex, Tokenizer, pre_tokenizers

from bases import CHAT_TEMPLATE, small_base
from toksweep.units.word_patterns import NAMED

END = "<|endoftext|>"
_SPECIAL = {"special": True, "normalized": False}


def family_folder(name, folder):
    FAMILIES[name](folder)
    return folder


def edit(file, **changes):
    """Set keys of a JSON file, which may be new."""
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | changes))


def _saved_by_class(folder, name, model_type, kind, first=(), **options):
    """As transformers saves it. `first` are the tokens that the class expects at the first ids."""
    import transformers

    model = json.loads(small_base(kind).to_str())["model"]
    if model["type"] == "Unigram":
        parts = {"vocab": [(token, 0.0) for token in first] + list(map(tuple, model["vocab"][1:]))}
    else:
        parts = {"vocab": {e: n for n, e in enumerate(dict.fromkeys([*first, *model["vocab"]]))}}
    if "merges" in model:
        parts["merges"] = list(map(tuple, model["merges"]))
    getattr(transformers, name)(**parts, **options).save_pretrained(folder)
    edit(folder / "config.json", model_type=model_type)


def _gpt2(folder, model_type="gpt2", **options):
    """The hub's GPT-2 names neither a class nor a token. Its config.json decides."""
    _saved_by_class(folder, "GPT2Tokenizer", model_type, "gpt2")
    (folder / "tokenizer_config.json").write_text(json.dumps({"model_max_length": 77} | options))
    Tokenizer.from_file(str(folder / "tokenizer.json")).model.save(str(folder))


def _size(folder):
    return Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab_size()


def _phi(folder):
    """Two tokens are only in the settings."""
    _gpt2(folder, "phi", tokenizer_class="CodeGenTokenizer")
    tokens = [{"content": END} | _SPECIAL, {"content": "<think>"}, {"content": "<go>"} | _SPECIAL]
    listed = dict(enumerate(tokens, _size(folder) - 1))
    edit(folder / "tokenizer_config.json", added_tokens_decoder=listed, pad_token="<go>")


def _older_files(folder):
    """Before `added_tokens_decoder`, added tokens and roles each had a file."""
    _gpt2(folder)
    edit(folder / "added_tokens.json", **{"[PAD]": _size(folder) + 1, "<think>": _size(folder)})
    edit(folder / "special_tokens_map.json", pad_token="[PAD]", additional_special_tokens=[END])


def _with_splitting(folder, *steps):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(list(steps))
    tokenizer.save(str(folder / "tokenizer.json"))


def _smollm2(folder):
    """Its file splits off digits, and its class does not."""
    _gpt2(folder, "llama", tokenizer_class="GPT2Tokenizer", chat_template=CHAT_TEMPLATE)
    digits = pre_tokenizers.Digits(individual_digits=True)
    _with_splitting(folder, digits, pre_tokenizers.ByteLevel(add_prefix_space=False))


def _general(folder, model_type, *splits):
    _gpt2(folder, model_type, tokenizer_class="PreTrainedTokenizerFast", eos_token=END)
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    _with_splitting(folder, *splits, to_bytes)


def _llama3(folder):
    _general(folder, "llama", pre_tokenizers.Split(Regex(NAMED["llama3"]), "isolated"))
    (folder / "additional_chat_templates").mkdir()
    (folder / "additional_chat_templates/tool_use.jinja").write_text(f"Tools. {CHAT_TEMPLATE}")
    (folder / "chat_template.jinja").write_text(CHAT_TEMPLATE)
    edit(folder / "chat_template.json", chat_template=f"Images. {CHAT_TEMPLATE}")


def _inverted(folder):
    _general(folder, "olmo2", pre_tokenizers.Split(Regex(NAMED["llama3"]), "removed", invert=True))


def _two_splits(folder):
    patterns = (r"\p{N}{1,3}", NAMED["llama3"])
    _general(folder, "llama", *(pre_tokenizers.Split(Regex(p), "isolated") for p in patterns))


def _roberta(folder, **options):
    """As on the hub, only the settings ask for a prefix space."""
    _saved_by_class(folder, "RobertaTokenizer", "roberta", "gpt2", ["<s>", "<pad>", "</s>"])
    (folder / "tokenizer_config.json").write_text(json.dumps(options))


def _llama2(folder, **options):
    """The file adds `▁` in its normalizer, which the class replaces."""
    folder.mkdir()
    small_base("llama2").save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "LlamaTokenizer", "pad_token": "</s>"}
    edit(folder / "tokenizer_config.json", **settings, **options)
    edit(folder / "config.json", model_type="llama")


def _by_class(*arguments, **options):
    return lambda folder: _saved_by_class(folder, *arguments, **options)


FAMILIES = {
    "gpt2": _gpt2,
    "gpt2 with a prefix space": lambda folder: _gpt2(folder, add_prefix_space=True),
    "phi": _phi,
    "older files": _older_files,
    "smollm2": _smollm2,
    "llama3": _llama3,
    "an inverted split": _inverted,
    "two splits": _two_splits,
    "roberta": _roberta,
    "roberta with a prefix space": lambda folder: _roberta(folder, add_prefix_space=True),
    "neox": _by_class("GPTNeoXTokenizer", "gpt_neox", "gpt2"),
    "qwen2": _by_class("Qwen2Tokenizer", "qwen2", "qwen"),
    "qwen3": _by_class("Qwen2Tokenizer", "qwen3", "qwen", extra_special_tokens=["<|im_end|>"]),
    "cohere": _by_class("CohereTokenizer", "cohere", "smollm2"),
    "llama2": lambda folder: _llama2(folder, legacy=True),
    "llama2 without legacy": lambda folder: _llama2(folder, legacy=False),
    "gemma": _by_class("GemmaTokenizer", "gemma", "llama2"),
    "t5": _by_class("T5Tokenizer", "t5", "t5", ["<pad>", "</s>", "<unk>"], extra_ids=3),
    "xlmr": _by_class(
        "XLMRobertaTokenizer", "xlm-roberta", "xlmr", ["<s>", "<pad>", "</s>", "<unk>"]
    ),
    "bert": _by_class("BertTokenizer", "bert", "bert", do_lower_case=False),
}
