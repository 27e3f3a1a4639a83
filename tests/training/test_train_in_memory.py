"""One tokenizer from text in memory."""

import random
import re

import pytest
from tokenizers import Tokenizer

from driving import trained_json
from toksweep.config.load import load_config
from toksweep.errors import InputError
from toksweep.training.in_memory import train_tokenizer

RNG = random.Random(0)
LINE = " ".join(f"{RNG.choice('ABCD')}:{RNG.randrange(100)}" for _ in range(1000))


def config(strategy="atomic", algorithm="bpe"):
    return load_config(settings={"sweep.strategies": [strategy], "sweep.algorithms": [algorithm]})


def test_one_long_line_gives_tokens_that_span_instructions_and_cut_none():
    tokens = Tokenizer.from_str(train_tokenizer(config(), [LINE], 1000)).encode(LINE).tokens
    assert len(tokens) < 1000
    assert all(token.startswith("▁") for token in tokens)
    assert "".join(tokens).split("▁")[1:] == LINE.split()


def test_it_is_the_sweeps_own_tokenizer():
    lines = [LINE[n : n + 99] for n in range(0, 3000, 100)]
    assert train_tokenizer(config(), lines, 800) == trained_json("atomic-bpe-tokenizers-800", lines)


def test_a_size_too_small_names_the_size_that_fits():
    with pytest.raises(InputError, match="vocab_size: 300 is too small") as refusal:
        train_tokenizer(config(), [LINE], 300)
    fits = int(re.search(r"at least (\d+)", str(refusal.value))[1])
    assert Tokenizer.from_str(train_tokenizer(config(), [LINE], fits)).get_vocab_size() == fits


def test_a_tokenizer_that_cannot_exist_is_refused():
    with pytest.raises(InputError, match="bytelevel with unigram"):
        train_tokenizer(config("bytelevel", "unigram"), [LINE], 1000)
