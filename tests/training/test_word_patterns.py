import json
import random

import pytest
from tokenizers import Regex, decoders
from tokenizers.pre_tokenizers import Split

from driving import trained, trained_json
from toksweep.config.load import load_config, parse_settings
from toksweep.config.migrations import migrated
from toksweep.errors import InputError
from toksweep.units.components import ONLY_IN_ONIGURUMA
from toksweep.units.word_patterns import NAMED, word_finder

PAIRS = r" ?\p{L}+|\p{N}{1,2}|[\s\S]"


def tokens(strategy, text, pattern=None):
    """The tokens of a tokenizer that has room to learn every word of the text."""
    settings = {"units.kind": "text", "sweep.word_pattern": pattern}
    tokenizer = trained(f"{strategy}-bpe-tokenizers-400", [text] * 3, **settings)
    return [decoders.ByteLevel().decode([token]) for token in tokenizer.encode(text).tokens]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (None, ["हिन्दी", " भाषा"]),
        (None, ["if", " x", ":\n", "       ", " self", ".append", "(y", ")"]),
        (None, ["it", "'s", " ", "2", "0", "2", "5"]),
        ("llama3", ["it", "'s", " ", "202", "5"]),
        ("llama3", ["भ", "ाष", "ा"]),
        (PAIRS, ["it", "'", "s", " ", "20", "25"]),
    ],
)
def test_the_pattern_decides_the_words(pattern, words):
    assert tokens("bytelevel", "".join(words), pattern) == words


@pytest.mark.parametrize(
    ("pattern", "digits"), [(None, list("2025")), ("llama3", ["202", "5"]), (PAIRS, ["20", "25"])]
)
def test_superword_groups_digits_as_the_word_pattern_does(pattern, digits):
    assert tokens("superword", "in a 2025 of it", pattern) == ["in a ", *digits, " of it"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("qwen3", "does not always match 'a'.* Use qwen35 or llama3"),
        (r"\w+|\s+", r"does not always match '\.'"),
        (".", r"does not always match '\\n'"),
        (r"\p{L}+|\p{M}+|\p{N}+|\p{P}+|\s+|\p{C}", r"does not always match '\$'"),
        (r" ?\S+|\s+(?!\S)", r"does not always match '\\t'"),
        (r"\p{L}*|[\s\S]", "does not always match '1'"),
        ("(a|b", "is not a valid pattern"),
        ("", "must have 1 to"),
    ],
)
def test_a_pattern_that_drops_text_or_does_not_compile_is_refused(pattern, cause):
    with pytest.raises(InputError, match=f"sweep.word_pattern: .*{cause}"):
        load_config(settings=parse_settings([f"sweep.word_pattern={pattern}"]))


@pytest.mark.parametrize(
    ("pattern", "is_guarded"),
    [
        ("qwen35", False),
        (r"\p{Han}+|'(?i:[sdmt])|[^$^]?+\p{L}++|\$|[\s\S]", False),
        (r"\w+|\W", True),
        (r"\s+$|[\s\S]", True),
        (r"\p{N}{1,3}+|[\s\S]", True),  # Possessive in Rust, but a repeated group in Oniguruma.
    ],
)
def test_a_pattern_that_other_engines_would_misread_is_saved_so_that_they_refuse_it(
    pattern, is_guarded
):
    saved = trained_json("bytelevel-bpe-tokenizers-300", ["a b"], **{"sweep.word_pattern": pattern})
    split = json.loads(saved)["pre_tokenizer"]["pretokenizers"][0]
    assert split["pattern"]["Regex"].startswith(ONLY_IN_ONIGURUMA) == is_guarded


@pytest.mark.parametrize(
    ("version", "words"),
    [(2, ["भ", "ा", "ष", "ा", " 2025"]), (3, ["भाषा", " ", "202", "5"])],
    ids=["0.2.0", "0.3.0"],
)
def test_a_stored_config_keeps_the_pattern_of_its_release(version, words):
    stored = {section: {} for section in ("sweep", "training", "units", "confirm")}
    pattern = migrated(stored, version)["sweep"]["word_pattern"]
    assert tokens("bytelevel", "".join(words), pattern) == words


@pytest.mark.parametrize("pattern", NAMED.values(), ids=NAMED)
def test_the_quick_way_to_split_ascii_finds_the_words_that_tokenizers_does(pattern):
    rng, split = random.Random(0), Split(Regex(pattern), "isolated").pre_tokenize_str
    parts = [*map(chr, range(128)), *"  \n\r\t1aZ" * 8, *["'S", "'ll", "'Re", "2024"] * 4]
    find_words = word_finder(pattern)
    for _ in range(5000):
        text = "".join(rng.choices(parts, k=rng.randrange(12)))
        assert find_words(text) == [word for word, _ in split(text)]
