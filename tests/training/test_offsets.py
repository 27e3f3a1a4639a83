"""Tokens tile the text: each starts where the one before it ends."""

import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driving import round_trip, trained

# For each kind: its settings, the words of its text, and what may stand between two words.
KINDS = {
    "spaces": ({}, ["A:1", "A:12", "B:7", "C"], [" "]),
    "comma": ({"delimiter": ","}, ["a", "ab", "b c", "cab"], [",", ",", ", ", " ,", ",,", ", ,"]),
    "plus": ({"delimiter": " + "}, ["Na+", "K+", "Cl-", "H2 O"], [" + "]),
    "tab": ({"delimiter": "\t"}, ["Paris", "New York", "Rome"], ["\t", "\t", "\t\t"]),
    "smiles": ({"kind": "smiles"}, ["Cl", "c1", "C(=O)", "[nH]", "O"], ["", "", "", " "]),
    "alphanumeric": ({"kind": "alphanumeric"}, ["10", "mg", "tab", "/"], ["", " "]),
    "graphemes": ({"kind": "graphemes"}, ["कि", "क", "षा", "e\u0301"], ["", "", " "]),
    "pattern": ({"kind": "pattern", "pattern": "[A-Z][a-z]*"}, ["Ab", "C", "d"], ["", " "]),
    "characters": ({"kind": "characters"}, ["A", "CG", "T", "GATC"], ["", "", "", " "]),
}
FAMILIES = [
    *(f"{s}-{a}-tokenizers-400" for s in ("whitespace", "presplit") for a in ("bpe", "wordpiece")),
    *(f"{s}-unigram-sentencepiece-330" for s in ("whitespace", "presplit", "delimiter", "atomic")),
    *(f"{s}-bpe-tokenizers-350" for s in ("delimiter", "atomic", "bytelevel")),
    "kmer-2",
]


def text_of(rng, words, separators):
    first, *others = rng.choices(words, k=rng.randint(1, 8))
    return first + "".join(rng.choice(separators) + word for word in others)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3)
@given(st.integers(0, 1000))
def test_offsets_tile_the_text(kind, seed):
    units, words, separators = KINDS[kind]
    rng = random.Random(seed)
    letters = sorted(set("".join(words)) - set(" +"))
    unknown = ["".join(rng.choices(letters, k=3)) for _ in range(4)]
    training = [text_of(rng, words, separators) for _ in range(40)] + [*words, unknown[0]]
    lines = [text_of(rng, words + unknown, separators) for _ in range(20)]
    for variant in FAMILIES:
        if variant.startswith("bytelevel") and kind == "graphemes":
            continue  # The bytes of one character share its offsets.
        tokenizer = trained(variant, training, units=units)
        for line in lines:
            offsets = tokenizer.encode(line).offsets
            assert (offsets[0][0], offsets[-1][1]) == (0, len(line)), (variant, line)
            assert all(a[1] == b[0] for a, b in pairwise(offsets)), (variant, line)
            assert round_trip(tokenizer, line) == line, variant


@pytest.mark.parametrize(
    ("units", "line", "written"),
    [
        ({}, "A:1 B:2", "▁A:1▁B:2"),
        ({"kind": "alphanumeric"}, "10mg tab", "10‸mg‸▁tab‸"),
        ({"delimiter": ","}, "a,b, c,", "a‸b‸␟▁c‸␟"),
        ({"kind": "characters"}, "ACGT AC", "ACGT▁AC"),
        ({"kind": "graphemes"}, "ACGT", "ACGT"),
        ({"kind": "characters"}, "A▁", "A‸␛1‸"),  # An escaped unit has two characters.
    ],
)
def test_how_atomic_writes_a_line(units, line, written):
    tokenizer = trained("atomic-bpe-tokenizers-400", [line], units=units)
    assert "".join(tokenizer.encode(line).tokens) == written
    assert round_trip(tokenizer, line) == line


def test_offsets_after_a_special_token_do_not_overlap():
    tokenizer = trained("whitespace-bpe-tokenizers-263", ["a b"])  # It has room for no merge.
    encoding = tokenizer.encode("<s> a b")
    assert encoding.tokens == ["<s>", "▁", "a", "▁", "b"]
    assert encoding.offsets == [(0, 3), (3, 4), (4, 5), (5, 6), (6, 7)]
