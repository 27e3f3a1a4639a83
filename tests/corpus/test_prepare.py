import hashlib
import random

import pytest

from driving import motif_lines, prepared, write_corpus
from toksweep.config import limits
from toksweep.config.load import load_config
from toksweep.corpus.in_memory import marked_lines
from toksweep.errors import InputError
from toksweep.store.corpus import SPLITS
from toksweep.training.plan import make_plan


def lines_of(file):
    return file.read_bytes().decode().split("\n")[:-1]


def splits(folder, lines, **settings):
    _, layout = prepared(folder, write_corpus(folder / "c.txt", lines), **settings)
    return {s: lines_of(layout.corpus.raw_file(s)) for s in SPLITS}, layout.corpus


def test_splits_are_80_10_10_and_repeats_fall_on_one_side(tmp_path):
    lines = [f"a {n}" for n in range(5000)]
    found, corpus = splits(
        tmp_path, lines + [f" A\t{n}" for n in range(5000)], preprocess=["lowercase"]
    )
    assert [len(found[split]) / 10_000 for split in SPLITS] == pytest.approx(
        [0.8, 0.1, 0.1], abs=0.02
    )
    numbers = [{line.split()[1] for line in found[split]} for split in SPLITS]
    assert sum(map(len, numbers)) == 5000
    assert any(line.startswith(" A\t") for line in found["test"])  # stored raw
    summary = corpus.summary
    assert (summary.lines, summary.repeats, summary.units, summary.distinct_units) == (
        10_000,
        5000,
        20_000,
        5001,
    )
    assert summary.unknown_share == 0.5


def test_the_seed_decides_the_splits(tmp_path):
    first, again, other = (splits(tmp_path, motif_lines(), seed=seed)[0] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("separator", "units"), [(" ", {}), ("", {"kind": "smiles"}), (",", {"delimiter": ","})]
)
@pytest.mark.parametrize("length", [300, 200_000])
def test_one_line_is_cut_at_unit_boundaries_and_loses_nothing(tmp_path, separator, units, length):
    atoms = random.Random(0).choices(["[nH]", "Cl", "[O-]", "Br"], k=length)
    found, corpus = splits(tmp_path, [separator.join(atoms)], units=units)
    pieces = [piece for split in SPLITS for piece in found[split]]
    assert all(found.values())
    assert max(map(len, pieces)) < 2000
    assert [sum(piece.count(atom) for piece in pieces) for atom in set(atoms)] == [
        atoms.count(a) for a in set(atoms)
    ]
    assert (corpus.summary.units, corpus.summary.distinct_units, corpus.summary.lines_cut) == (
        length,
        4,
        1,
    )


def test_preprocessing_runs_once_on_a_line_that_is_cut(tmp_path):
    line = " ".join(f"a{n % 50}" for n in random.Random(0).sample(range(5000), 3000))
    _, corpus = splits(tmp_path, [line], preprocess=[{"replace": {"pattern": "a", "with": "aa"}}])
    assert set(corpus.inventory.known) == {f"aa{n}" for n in range(50)}


def test_three_lines_fill_three_splits(tmp_path):
    found, _ = splits(tmp_path, ["a", "b", "c"])
    assert sorted(map(len, found.values())) == [1, 1, 1]


def test_the_users_own_held_out_files_are_used_as_they_are(tmp_path):
    own = {f"corpus.{s}": str(write_corpus(tmp_path / f"{s}.txt", [f"{s} 1"])) for s in SPLITS[1:]}
    found, _ = splits(tmp_path, motif_lines(), **own)
    assert found == {"train": motif_lines(), "validation": ["validation 1"], "test": ["test 1"]}


def test_known_units_are_declared_or_frequent(tmp_path):
    inventory = write_corpus(tmp_path / "units.txt", ["\ufeffX\r", "", "y Z"])
    lines = [f"a b {n}" for n in range(100)]
    settings = {
        "units.inventory": str(inventory),
        "units.min_count": 2,
        "preprocess": ["lowercase"],
    }
    assert list(splits(tmp_path, lines, **settings)[1].inventory.known) == ["a", "b", "x", "y", "z"]


def test_above_the_cap_training_uses_a_seeded_sample_and_says_so(tmp_path):
    first, again = (
        splits(tmp_path, motif_lines(2000), **{"training.sample_mb": 0.01})[1].training_lines()
        for _ in "12"
    )
    assert first == again
    assert sum(map(len, first)) == pytest.approx(10_000, rel=0.1)
    _, corpus = splits(tmp_path, motif_lines(2000), **{"training.sample_mb": 0.01})
    assert f"seeded sample of {len(first)} lines" in corpus.summary.describe()[-1]


def test_units_that_are_set_and_look_wrong_get_a_suggestion(tmp_path):
    lines = [f"the w{'o' * n}rd" for n in range(200)]
    _, corpus = splits(tmp_path, lines, units={"kind": "delimited"})
    assert "50% of held-out units are unknown" in corpus.summary.warnings[0]
    assert "units.kind=text" in corpus.summary.warnings[0]


def test_units_that_look_right_get_none(tmp_path):
    assert splits(tmp_path, motif_lines())[1].summary.warnings == []


@pytest.mark.parametrize(
    ("lines", "settings", "message"),
    [
        ([" ", "\t"], {}, "no text in it"),
        (["a b"] * 100, {}, "at least 3 distinct lines"),
        (
            ["a", "b", "c" * 10_001],
            {"units.kind": "delimited"},
            "line 3: a unit of 10,001 characters",
        ),
        (["a", "b", "c"], {"units.min_count": 5}, "Lower units.min_count"),
        (["a", "b", "c"], {"units": {"kind": "pattern", "pattern": r"\d*"}}, "matches nothing"),
        (
            ["a", "b", "a" * 60],
            {"units": {"kind": "pattern", "pattern": r"(a+)+\1[bc]"}},
            "line 3: units.pattern backtracks",
        ),
        (["a", "b", "c"], {"units": {"kind": "graphemes", "inventory": ["Cl"]}}, "'Cl' is 2 units"),
    ],
)
def test_a_corpus_that_cannot_work_is_refused_and_the_old_splits_stay(
    tmp_path, lines, settings, message
):
    before, corpus = splits(tmp_path, motif_lines())
    with pytest.raises(InputError, match=message):
        splits(tmp_path, lines, **settings)
    assert lines_of(corpus.raw_file("train")) == before["train"]


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("LINE_CHARACTERS", "line 1: over 20 char"),
        ("DISTINCT_UNITS", "over 20 distinct"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match=message):
        splits(tmp_path, motif_lines())


def test_a_lines_split_follows_from_its_hash_as_in_format_1(tmp_path):
    expected = {split: [] for split in SPLITS}
    for line in motif_lines():
        marked = line.replace(" ", "\v").encode()
        digest = hashlib.blake2b(marked, digest_size=8, salt=(7).to_bytes(8)).digest()
        tenth = int.from_bytes(digest) * 10 // 2**64
        expected[{0: "validation", 1: "test"}.get(tenth, "train")].append(line)
    assert splits(tmp_path, motif_lines(), seed=7)[0] == expected


def test_the_files_are_the_ones_that_it_lists(tmp_path):
    _, corpus = splits(tmp_path, motif_lines())
    assert sorted(corpus.folder.iterdir()) == sorted(corpus.files())


@pytest.mark.parametrize("name", ["test.txt", "test.marked", "test.labels"])
@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-1], lambda b: b + b"\n", lambda b: b"\xff" + b]
)
def test_a_damaged_split_gives_a_message(tmp_path, name, damage):
    _, corpus = splits(tmp_path, motif_lines(100))
    file = corpus.folder / name
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{name} is missing or damaged"):
        list(corpus.lines("test"))


def test_records_that_the_steps_leave_empty_are_counted(tmp_path):
    steps = [{"replace": {"pattern": "#.*", "with": ""}}]
    _, corpus = splits(tmp_path, ["# one", "# two", *motif_lines()], preprocess=steps)
    assert "Skipped 2 records with no unit." in corpus.summary.describe()


def test_models_learn_from_the_training_split_whatever_trainers_see(tmp_path):
    found, corpus = splits(tmp_path, motif_lines(), **{"training.sample_mb": 0.001})
    assert [line.text for line in corpus.model_lines()] == found["train"]
    units = len(" ".join(found["train"]).split())
    assert (corpus.summary.training_units, corpus.summary.model_units) == (units, units)


def test_models_learn_from_a_sample_of_a_large_training_split(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MODEL_SAMPLE_MB", 0.01)
    found, corpus = splits(tmp_path, motif_lines(2000), **{"corpus.group": "file"})
    sample = list(corpus.model_lines())
    assert set(sample) < set(corpus.lines("train"))
    assert sum(len(line.text) + 1 for line in sample) == pytest.approx(10_000, rel=0.1)
    assert corpus.summary.model_units == sum(len(line.text.split()) for line in sample)
    assert len(corpus.training_lines()) == len(found["train"])


def test_whole_records_are_uncut_and_long_ones_are_no_likelier_than_short_ones(tmp_path):
    rng = random.Random(0)
    long = [" ".join(f"unit{rng.randrange(99):016}" for _ in range(400)) for _ in range(300)]
    short = motif_lines()
    found, corpus = splits(tmp_path, long + short)
    whole = list(corpus.whole_records())
    assert [text for text in whole if text not in long] == [
        text for text in found["validation"] if text in short
    ]
    assert 15 < len(set(whole) & set(long)) < 45  # A tenth of 300; over half have a piece there.


def test_a_corpus_of_one_record_has_it_whole(tmp_path):
    record = " ".join(motif_lines())
    _, corpus = splits(tmp_path, [record])
    assert list(corpus.whole_records()) == list(corpus.whole_records("test")) == [record]


def test_text_in_memory_is_all_training_text_and_long_records_are_cut():
    long = " ".join(f"u{n % 7}" for n in range(7000))
    lines, inventory = marked_lines(load_config(), iter(["a  b", "", long]))
    assert "\v".join(lines) == f"a  b {long}".replace(" ", "\v")
    assert max(map(len, lines)) < 2000
    assert list(inventory.known) == [*(f"u{n}" for n in range(7)), "a", "b"]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([" "], "holds no unit"),
        (["a", "c" * 10_001], "line 2: a unit of 10,001 characters"),
    ],
)
def test_text_in_memory_meets_the_same_checks(records, message):
    with pytest.raises(InputError, match=message):
        marked_lines(load_config(), records)


def test_the_plan_leaves_out_what_cannot_exist_or_is_the_same(tmp_path):
    corpus = write_corpus(tmp_path / "c.txt", [f"C{'N' * n}" for n in range(60)])
    grid = {
        "strategies": ["delimiter", "whitespace", "bytelevel"],
        "libraries": "tokenizers",
        "vocab_sizes": 300,
    }
    config, layout = prepared(tmp_path, corpus, sweep=grid, units={"kind": "smiles"})
    plan = make_plan(config, layout.corpus)
    families = ["whitespace-bpe", "whitespace-unigram", "bytelevel-bpe"]
    assert plan.variants == [f"{family}-tokenizers-300" for family in families]
    assert any("the delimiter strategy, which on this corpus is the same" in n for n in plan.notes)
    assert any("bytelevel with unigram" in note for note in plan.notes)
