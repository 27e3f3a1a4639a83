"""The promise of the atomic strategy, as properties over random inventories."""

import random
from collections import Counter
from itertools import accumulate

import hypothesis
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models

import toksweep
from driving import TRAINERS, motif_lines, round_trip, trained
from toksweep.config.schema import Config
from toksweep.store.corpus import Inventory
from toksweep.training.algorithms import algorithm_named
from toksweep.training.algorithms.bpe import Merges
from toksweep.training.strategies.atomic import Atomic
from toksweep.training.tokenizer_file import tokenizer_json
from toksweep.training.view import Budget, View
from toksweep.units import UnitSyntax

ORDINARY = "ab5:;.é語😀"
AWKWARD = "▁‸␣␛▅\0<0x>1\ue000"
fewer = hypothesis.settings(max_examples=30)  # for the properties that train and also measure


@st.composite
def corpora(draw, alphabet, separator=" "):
    """An inventory in which many units start others, training lines, and other lines."""
    words = draw(st.lists(st.text(alphabet, min_size=1, max_size=5), min_size=2, max_size=8))
    units = sorted(
        {word[:n].strip() for word in words for n in (1, len(word) - 1, len(word))} - {""}
    )
    units = units or ["a"]
    rng = random.Random(draw(st.integers(0, 1000)))
    motifs = [rng.choices(units, k=rng.randint(1, 4)) for _ in range(5)]
    training = [separator.join(u for m in rng.choices(motifs, k=4) for u in m) for _ in range(20)]
    return units, training, [separator.join(rng.choices(units, k=12)) for _ in range(8)]


@pytest.mark.parametrize("trainer", TRAINERS)
@given(corpora(ORDINARY))
def test_no_known_unit_is_cut(trainer, corpus):
    units, training, others = corpus
    tokenizer = trained(f"atomic-{trainer}-420", training, **{"units.inventory": units})
    for line in training + others:
        tokens = tokenizer.encode(line).tokens
        assert all(token.startswith("▁") for token in tokens)
        assert "".join(tokens).split("▁")[1:] == line.split(" ")


@pytest.mark.parametrize("trainer", TRAINERS)
@fewer
@given(corpora(ORDINARY + AWKWARD), st.text(max_size=20))
def test_any_text_round_trips(trainer, corpus, unseen):
    units, training, others = corpus
    tokenizer = trained(f"atomic-{trainer}-480", training, **{"units.inventory": units})
    line = UnitSyntax().unmark(UnitSyntax().mark(f"{others[0]} {unseen}"))
    assert round_trip(tokenizer, line) == line
    assert toksweep.measure(tokenizer, others)["split_rate"] == 0


@pytest.mark.parametrize("trainer", TRAINERS)
@given(corpora(ORDINARY))
def test_the_compiled_file_matches_the_stand_in_tokenizer(trainer, corpus):
    _, training, _ = corpus
    algorithm, library = trainer.split("-")
    config, inventory = Config(), Inventory.of(Counter(" ".join(training).split(" ")))
    rng = random.Random(0)
    lines = training + [" ".join(rng.choices(inventory.known, k=12)) for _ in range(5)]
    marked = list(map(config.syntax.mark, lines))
    atomic = Atomic(config, inventory, algorithm_named(algorithm), marked)
    view = View(atomic.view.lines[: len(training)])
    learned = atomic.algorithm.learn(library, view, Budget(30, 8))
    saved = tokenizer_json(atomic, atomic.compile(learned, size=1000))
    compiled = Tokenizer.from_str(saved)
    if isinstance(learned, Merges):
        entries = {entry: n for n, entry in enumerate([*view.symbols, *learned.pieces])}
        stand_in = Tokenizer(models.BPE(entries, list(learned.pairs)))
    else:
        stand_in = Tokenizer(models.Unigram([("<unk>", 0.0), *learned.of.items()], 0))
    for line, symbols in zip(lines, atomic.view.lines, strict=True):
        ours = accumulate(token.count("▁") for token in compiled.encode(line).tokens)
        assert list(ours) == list(accumulate(map(len, stand_in.encode(symbols).tokens)))


@pytest.mark.parametrize("trainer", TRAINERS)
@fewer
@given(
    st.sampled_from([",", "::", ", ", "▁", " | "]).flatmap(
        lambda d: st.tuples(st.just(d), corpora("ab é‸␣", d))
    )
)
def test_units_between_any_delimiter_stay_whole(trainer, case):
    delimiter, (units, training, others) = case
    settings = {"units.delimiter": delimiter, "units.inventory": units}
    tokenizer = trained(f"atomic-{trainer}-420", training, **settings)
    # Spaces beside a delimiter, empty fields and a delimiter at either end.
    others += [line.replace(delimiter, f" {delimiter}{delimiter} ", 3) for line in others]
    others += [f"{delimiter}{others[0]}{delimiter}"] * (delimiter == delimiter.strip())
    found = toksweep.measure(tokenizer, others, units={"delimiter": delimiter}, train=training)
    assert (found["known_split_rate"], found["roundtrip"]) == (0, 1)


KINDS = [
    {"kind": "smiles"},
    {"kind": "graphemes"},
    {"kind": "alphanumeric"},
    {"kind": "pattern", "pattern": r"C l|\[[^\]]*\]|\d+ ?|▁*"},
]


@pytest.mark.parametrize("units", KINDS, ids=lambda units: units["kind"])
@fewer
@given(st.sampled_from(TRAINERS), corpora("Cl[]%12 क्ष\u200d😀" + AWKWARD, ""))
def test_units_with_no_delimiter_stay_whole(units, trainer, corpus):
    _, training, others = corpus
    tokenizer = trained(f"atomic-{trainer}-2000", training, units=units)
    found = toksweep.measure(tokenizer, training + others, units=units, train=training)
    assert (found["known_split_rate"], found["roundtrip"]) == (0, 1)
    assert not any(" " in entry for entry in tokenizer.get_vocab())


@pytest.mark.parametrize("trainer", TRAINERS)
def test_tokens_are_readable_and_span_units(trainer):
    lines = [f"B:{n % 7} D:96 A:3 C:{n % 11}" for n in range(200)]
    tokenizer = trained(f"atomic-{trainer}-320", lines, **{"sweep.max_token_units": 2})
    assert tokenizer.encode("D:96 A:3").tokens == ["▁D:96▁A:3"]


@pytest.mark.parametrize("trainer", TRAINERS)
def test_no_piece_is_learned_across_an_unknown_unit(trainer):
    lines = [f"a rare{n} b" for n in range(50)]
    tokenizer = trained(f"atomic-{trainer}-400", lines, **{"units.min_count": 2})
    assert tokenizer.encode("a b").tokens == ["▁a", "▁b"]
    assert round_trip(tokenizer, "a rare7 b") == "a rare7 b"


@pytest.mark.parametrize("trainer", TRAINERS)
def test_no_token_has_more_units_than_the_limit(trainer):
    lines = [line.replace(":", "") for line in motif_lines(100, motifs=3)]
    settings = {"units.kind": "alphanumeric", "sweep.max_token_units": 4}
    entries = trained(f"atomic-{trainer}-700", lines, **settings).get_vocab()
    assert max(entry.count("‸") for entry in entries) == 4


def test_a_unit_that_the_loader_would_take_for_a_comment_stays_whole():
    units = [f"{a}#version{b}" for a in "xyzw" for b in ("330", "330", "45", "12")]
    tokenizer = trained("atomic-bpe-tokenizers-400", units)
    assert all(len(tokenizer.encode(unit).ids) == 1 for unit in units)
