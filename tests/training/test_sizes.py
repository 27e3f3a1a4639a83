"""A family trains once, and each size is what it would have been alone."""

import json
import random
from collections import Counter

import pytest
from tokenizers import Tokenizer

import toksweep
from driving import LIBRARIES, TRAINERS, motif_lines, prepared, trained, write_corpus
from toksweep.config.load import load_config
from toksweep.store.corpus import Inventory
from toksweep.training.algorithms.bpe import Merges
from toksweep.training.algorithms.unigram import SCORE_STEP, ScoredPieces
from toksweep.training.family import Trainer
from toksweep.training.names import Family, Variant, only
from toksweep.training.plan import make_plan
from toksweep.training.sizes import anchor_size, auto_sizes
from toksweep.training.view import Budget, View
from toksweep.units import units_of

LINES = motif_lines(250)


def trainer(family, lines=LINES, learned="", config=None, **settings):
    config = config or load_config(settings=settings)
    marked = list(map(config.syntax.mark, lines))
    inventory = Inventory.of(Counter(unit for line in marked for unit in units_of(line)))
    return Trainer(Family.named(family), config, inventory, marked, learned)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("word_marker", [None, ";"])
def test_bpe_cut_back_is_bpe_trained_for_that_size(library, word_marker):
    rng = random.Random(0)
    runs = ["".join(rng.choices("aab;", k=40)) for _ in range(100)]  # These are full of ties.
    for lines in (runs, [";" + line.replace(" ", ";") for line in LINES]):
        view = View(lines, word_marker)
        large = Merges.train(library, view, Budget(600, 12))
        for pieces in (1, 7, 50, 300):
            assert large.cut(pieces) == Merges.train(library, view, Budget(pieces, 12))


@pytest.mark.parametrize("name", TRAINERS)
def test_bytes_do_not_depend_on_other_sizes_or_earlier_runs(name):
    family, settings = f"delimiter-{name}", {"training.effort": "derived"}
    first = trainer(family, **settings)
    built = {size: first.build(size) for size in (1024, 400, 4096, 2048)}
    later = trainer(family, learned=first.learned, **settings)
    assert later.build(400).json == built[400].json
    assert later.build(700).json == first.build(700).json

    config = only(Variant.named(f"{family}-400"), load_config(settings=settings))
    assert trainer(family, config=config).build(400).json == built[400].json
    # With 260 fixed entries, 16 characters and 158 units, the auto grid ends at 4096.
    derived = [size for size in sorted(built) if built[size].derived]
    assert derived == ([400, 1024, 2048] if name.startswith("unigram") else [])


def test_bpe_trains_ahead_for_the_size_search():
    first = trainer("delimiter-bpe-tokenizers")
    first.build(400)
    later = trainer("delimiter-bpe-tokenizers", learned=first.learned)
    cold = trainer("delimiter-bpe-tokenizers", **{"sweep.vocab_sizes": [800]})
    assert later.build(800).json == cold.build(800).json
    assert later.learned == first.learned


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_derived_size_is_as_good_as_one_at_full_effort(library):
    bits = {}
    for effort in ("derived", "full"):
        built = trainer(f"delimiter-unigram-{library}", **{"training.effort": effort}).build(500)
        assert built.derived == (effort == "derived")
        tokenizer = Tokenizer.from_str(built.json)
        assert tokenizer.get_vocab_size() <= 500
        bits[effort] = toksweep.measure(tokenizer, LINES)["bits_per_unit"]
    assert bits["derived"] <= 1.02 * bits["full"]


def test_a_small_view_is_trained_in_full_at_every_size():
    small = motif_lines(40)
    built = trainer("atomic-unigram-tokenizers", small, **{"training.effort": "derived"}).build(400)
    full = trainer("atomic-unigram-tokenizers", small, **{"training.effort": "full"}).build(400)
    ours, theirs = (dict(json.loads(each.json)["model"]["vocab"]) for each in (built, full))
    assert not built.derived
    assert ours == pytest.approx(theirs, abs=SCORE_STEP / 2)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_large_alphabet_does_not_crowd_out_the_pieces(library):
    rng = random.Random(0)
    symbols = [chr(0x10000 + n) for n in range(25_000)]
    motifs = ["".join(symbols[n : n + 4]) for n in range(0, 200, 4)]
    lines = symbols + ["".join(rng.choices(motifs, k=5)) for _ in range(2500)]
    learned = ScoredPieces.learn(library, View(lines), Budget(100, 8, "fast"))
    assert set(motifs) <= set(learned.pieces)


@pytest.mark.parametrize("name", TRAINERS)
def test_the_smallest_size_has_one_token_for_each_unit(name):
    family = trainer(f"atomic-{name}")
    tokenizer = Tokenizer.from_str(family.build(family.smallest).json)
    assert tokenizer.get_vocab_size() == family.smallest
    assert tokenizer.encode(LINES[0]).tokens == [f"▁{unit}" for unit in LINES[0].split()]


@pytest.mark.parametrize("kind", ["delimited", "alphanumeric"])
def test_atomic_unigram_spells_an_unknown_unit_in_pieces(kind):
    stems = ["".join(random.Random(n).choices("abcdefgh", k=6)) for n in range(8)]
    words = [a + b for a in stems for b in stems]
    unknown, lines = words.pop(9), [" ".join(words[n : n + 3]) for n in range(0, 63, 3)]
    tokenizer = trained("atomic-unigram-tokenizers-460", lines, **{"units.kind": kind})
    assert tokenizer.get_vocab_size() <= 460
    assert all(len(tokenizer.encode(word).ids) == 1 for word in words)
    assert len(tokenizer.encode(unknown).ids) <= 3


def test_the_anchor_is_capped_however_many_units_there_are():
    inventory = Inventory(known=["a"] * 1_500_000, alphabet="a")
    assert anchor_size(load_config(), inventory) == 65_536


def test_auto_sizes():
    assert auto_sizes(least=676, most=700) == [1024, 2048, 4096]
    assert auto_sizes(least=820, most=900) == [2048, 4096, 8192]  # 1.25 times 820 is 1,025.
    assert auto_sizes(least=400, most=5000) == [512, 1024, 2048, 8192]


@pytest.mark.parametrize(
    ("strategy", "sizes"), [("atomic", [4096, 8192, 16384]), ("whitespace", [512, 1024, 2048])]
)
def test_auto_sizes_follow_the_strategies_in_the_grid(tmp_path, strategy, sizes):
    # Atomic needs about 260 + 1,600 entries, and whitespace 260 + 12.
    corpus = write_corpus(tmp_path / "c.txt", [f"a {n}" for n in range(2000)])
    settings = {"sweep.strategies": [strategy], "units.kind": "delimited"}
    config, layout = prepared(tmp_path, corpus, **settings)
    planned = make_plan(config, layout.corpus).variants
    assert sorted({Variant.named(name).size for name in planned}) == sizes


@pytest.mark.parametrize(
    ("balance", "name"),
    [(None, ""), (0.0, "-balance0"), (0.5, "-balance0.5"), (1e-05, "-balance0.00001")],
)
def test_a_name_says_the_balance(balance, name):
    variant = Family("atomic", "bpe", "tokenizers", balance).variant(600)
    assert variant.name == f"atomic-bpe-tokenizers{name}-600"
    assert Variant.named(variant.name) == variant
