"""Small tokenizers of the usual kinds, made with their libraries alone."""

import io
import json
import random
from functools import cache

import sentencepiece
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

_WORDS = (
    *("the", "cat", "cats", "sat", "on", "a", "mat", "dog", "dogs", "ran", "running", "to"),
    *("walk", "walked", "walking", "talk", "talked", "home", "slowly", "quickly", "and", "then"),
)
_rng = random.Random(0)
LINES = [" ".join(_rng.choices(_WORDS, k=8)) for _ in range(150)]


@cache
def _saved(kind, size):
    special, letters = ["<unk>", "</s>"], sorted(set("".join(_WORDS)))
    if kind == "bytes":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        options = {"special_tokens": special, "initial_alphabet": alphabet, "show_progress": False}
        tokenizer.train_from_iterator(LINES, trainers.BpeTrainer(vocab_size=256 + size, **options))
    # The other trainers break ties at random, so these vocabularies are written out.
    elif kind == "unigram":
        entries = [*special, *(f"▁{word}" for word in _WORDS), "▁", *letters, "ing"]
        tokenizer = Tokenizer(models.Unigram([(entry, -5.0) for entry in entries], unk_id=0))
        splitting = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitting)
        tokenizer.decoder = decoders.Metaspace()
    else:
        entries = [*special, *_WORDS, *letters, *(f"##{letter}" for letter in letters), "##ing"]
        vocab = {entry: n for n, entry in enumerate(dict.fromkeys(entries))}
        tokenizer = Tokenizer(models.WordPiece(vocab, unk_token="<unk>"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(special)
    return tokenizer.to_str()


def small(kind="bytes", size=70):
    """`kind` is bytes, unigram or wordpiece."""
    return Tokenizer.from_str(_saved(kind, size))


def small_file(kind="bytes"):
    return json.loads(_saved(kind, 70))


@cache
def small_sentencepiece():
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES),
        model_writer=(model := io.BytesIO()),
        vocab_size=70,
        model_type="bpe",
        minloglevel=2,
    )
    return model.getvalue()
