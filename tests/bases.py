"""Small pretrained tokenizers of each kind that can be extended, built as the real ones are."""

import json
import random
from functools import cache

import pytest
from tokenizers import (
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from driving import ROOT

KINDS = ("gpt2", "roberta", "smollm2", "qwen", "llama2", "t5", "xlmr", "bert")
CHAT_TEMPLATE = "{% for m in messages %}<|user|>{{ m['content'] }}</s>{% endfor %}"
_QWEN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_WORDS = (
    "The quick brown fox jumps over a lazy dog, and it's in 1984 that NATO's (old) CEO: Bob "
    "Oxford-Smith [sic] paid $35 = 20% + #6 for nothing. When people read these words they will "
    "know which country had more children than another! A B C D F H I K L M P S / \\ @ 7"
    " x0123456789 xBCFHINOPSl"
)


def sample(name):
    return (ROOT / "configs" / "samples" / name).read_text("utf-8").splitlines()


def english(lines=200, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choices(_WORDS.split(), k=12)) for _ in range(lines)]


def small_base(kind):
    return Tokenizer.from_str(_saved(kind))


def base_folder(folder, kind="gpt2", model_type="gpt2", **settings):
    """As a model's folder has them: tokenizer.json, tokenizer_config.json and config.json."""
    folder.mkdir()
    small_base(kind).save(str(folder / "tokenizer.json"))
    settings = {"eos_token": "</s>", "chat_template": CHAT_TEMPLATE} | settings
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    (folder / "config.json").write_text(json.dumps({"model_type": model_type}))
    return folder


def from_hub(name):
    try:
        return Tokenizer.from_pretrained(name)
    except Exception:
        pytest.skip(f"needs {name} from the hub")


def ids_of(tokenizer, lines):
    return [each.ids for each in tokenizer.encode_batch(lines, add_special_tokens=False)]


def count_tokens(tokenizer, lines):
    return sum(map(len, ids_of(tokenizer, lines)))


@cache
def _saved(kind):
    build = {"llama2": _byte_fallback, "t5": _unigram, "xlmr": _unigram, "bert": _wordpiece}
    tokenizer = build.get(kind, _byte_level)(kind)
    # These come after the model's entries, just where new ones would go.
    tokenizer.add_special_tokens(["<s>", "</s>", "<|user|>"])
    tokenizer.add_tokens(["<tool>"])
    if kind in ("roberta", "llama2", "xlmr", "bert"):
        opening = [("<s>", tokenizer.token_to_id("<s>"))]
        tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=opening)
    return tokenizer.to_str()


def _byte_level(kind):
    tokenizer = Tokenizer(models.BPE())
    last = pre_tokenizers.ByteLevel(add_prefix_space=kind == "roberta", use_regex=kind != "qwen")
    first = {
        "smollm2": pre_tokenizers.Digits(individual_digits=True),
        "qwen": pre_tokenizers.Split(Regex(_QWEN), "isolated"),
    }.get(kind)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([first, last]) if first else last
    if kind == "qwen":
        tokenizer.normalizer = normalizers.NFC()
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=400, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(english(), trainer)
    return tokenizer


def _byte_fallback(_):
    words = Tokenizer(models.BPE())
    words.pre_tokenizer = pre_tokenizers.Metaspace()
    words.train_from_iterator(english(), trainers.BpeTrainer(vocab_size=200, show_progress=False))
    learned = json.loads(words.to_str())["model"]
    entries = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256)), *learned["vocab"]]
    vocab, merges = {e: n for n, e in enumerate(entries)}, list(map(tuple, learned["merges"]))
    tokenizer = Tokenizer(models.BPE(vocab, merges, unk_token="<unk>", byte_fallback=True))
    spaces = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    tokenizer.normalizer = normalizers.Sequence(spaces)
    steps = [decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), *steps])
    return tokenizer


def _unigram(kind):
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer, tokenizer.decoder = normalizers.NFKC(), decoders.Metaspace()
    steps = [pre_tokenizers.WhitespaceSplit()] * (kind == "t5") + [pre_tokenizers.Metaspace()]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    trainer = trainers.UnigramTrainer(
        vocab_size=250, special_tokens=["<unk>"], unk_token="<unk>", show_progress=False
    )
    tokenizer.train_from_iterator(_texts(), trainer)
    return tokenizer


def _wordpiece(_):
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    trainer = trainers.WordPieceTrainer(
        vocab_size=300, special_tokens=["[UNK]", "[PAD]"], show_progress=False
    )
    tokenizer.train_from_iterator(_texts(), trainer)
    return tokenizer


def _texts():
    """These kinds have no bytes, so they also see a little Hindi, as multilingual bases do."""
    return [*english(), *sample("hindi.txt")[:12]]
