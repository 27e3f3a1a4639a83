"""Groups, related rows and balance, as far as the stored corpus."""

import random
from collections import Counter, defaultdict

import pytest

from driving import ROOT, TINY, measured, prepared, write_corpus
from toksweep.config import limits
from toksweep.errors import InputError
from toksweep.store.corpus import SPLITS
from toksweep.units import units_of

SIZES = {"en": 1600, "am": 400, "ta": 100}


def by_files(folder, sizes=SIZES, **settings):
    """Line n of each file is `LANGUAGE n` and six more units."""
    (folder / "texts").mkdir(exist_ok=True)
    for name, size in sizes.items():
        lines = [f"{name} {n:04} a b c d e f" for n in range(size)]
        write_corpus(folder / "texts" / f"{name}.txt", lines)
    return prepared(folder, folder / "texts", **{"corpus.group": "file", **settings})[1].corpus


def by_columns(folder, rows, **settings):
    table = write_corpus(folder / "c.csv", ["text,label", *(",".join(row) for row in rows)])
    return prepared(folder, table, **{"corpus.column": "text", **settings})[1].corpus


def languages(marked_lines):
    return Counter(units_of(marked)[0] for marked in marked_lines)


def splits_of(corpus, key):
    found = defaultdict(set)
    for split in SPLITS:
        for line in corpus.lines(split):
            found[key(line)].add(split)
    return found


def test_each_line_keeps_its_group_and_the_summary_describes_them(tmp_path):
    corpus = by_files(tmp_path)
    assert corpus.summary.groups == ["am", "en", "ta"]
    for split in SPLITS:
        lines = list(corpus.lines(split))
        assert all(line.text.startswith(line.group) for line in lines)
        sizes = {group: size.lines[split] for group, size in corpus.summary.group_sizes.items()}
        assert sizes == languages(line.marked for line in lines)
    trained = languages(corpus.training_lines())
    assert f"en (1,600 lines, {trained['en'] / trained.total():.1%}), am (400 lines" in " ".join(
        corpus.summary.describe()
    )
    assert all(text.startswith(group) for text, group in corpus.grouped_records())


def test_groups_move_no_line_to_another_split(tmp_path):
    grouped = by_files(tmp_path, **{"corpus.balance": [0]})
    stored = [grouped.raw_file(split).read_bytes() for split in SPLITS]
    plain = by_files(tmp_path, **{"corpus.group": None})
    assert [plain.raw_file(split).read_bytes() for split in SPLITS] == stored


def test_labels_stay_text(tmp_path):
    labels = ["007", "=1+1", "a\tb", "<b>ዓ\\"]
    rows = [(f"{n % 4} {n}", f'"{labels[n % 4]}"') for n in range(400)]
    corpus = by_columns(tmp_path, rows, **{"corpus.group": "label"})
    assert corpus.summary.groups == labels
    assert all(line.group == labels[int(line.text[0])] for line in corpus.lines("test"))


def test_translations_share_a_split_and_a_label(tmp_path):
    corpus = by_files(tmp_path, **{"corpus.keep_together": "line"})
    found = splits_of(corpus, lambda line: (line.text.split()[1], line.together))
    assert len(found) == 1600
    shares = Counter(split for (split,) in found.values())
    assert [shares[split] / 1600 for split in SPLITS] == pytest.approx([0.8, 0.1, 0.1], abs=0.03)


def test_the_pieces_of_a_record_stay_with_it(tmp_path):
    rng = random.Random(0)
    rows = [
        (" ".join(f"{n}:{rng.randrange(50)}" for _ in range(1500)), f"genome {n // 2}")
        for n in range(8)
    ]
    corpus = by_columns(tmp_path, rows, **{"corpus.keep_together": "label"})
    assert corpus.summary.lines_cut == 8
    found = splits_of(corpus, lambda line: int(line.text.split(":")[0]) // 2)
    assert sorted(split for (split,) in found.values()) == ["test", "train", "train", "validation"]
    assert "validation holds only 1 set of related rows" in " ".join(corpus.summary.warnings)


def test_repeats_under_different_labels_are_not_measured(tmp_path):
    rows = [(text, str(n)) for n in range(600) for text in (f"a {n // 2}", f"b {n}")]
    corpus = by_columns(tmp_path, rows, **{"corpus.keep_together": "label"})
    assert all(len(of) == 1 for of in splits_of(corpus, lambda line: line.text).values())
    assert all(len(of) == 1 for of in splits_of(corpus, lambda line: line.together).values())
    left_out = len(rows) - sum(corpus.summary.split_lines.values())
    assert f"removed from {left_out} lines of held-out text" in " ".join(corpus.summary.describe())


def test_held_out_rows_that_only_repeat_training_are_refused(tmp_path):
    rows = [(f"a {n % 5}", str(n)) for n in range(300)]
    with pytest.raises(InputError, match="only repeat text that training has"):
        by_columns(tmp_path, rows, **{"corpus.keep_together": "label"})


@pytest.mark.parametrize("balance", [0, 0.5, 1])
@pytest.mark.parametrize("sample_mb", [10, 0.01])
def test_trainers_see_groups_in_proportion_to_a_power_of_their_size(tmp_path, balance, sample_mb):
    corpus = by_files(tmp_path, **{"corpus.balance": [1, 0.5, 0], "training.sample_mb": sample_mb})
    training = [line.marked for line in corpus.lines("train")]
    sizes, lines = languages(training), corpus.training_lines(balance)
    seen, weights = languages(lines), {group: size**balance for group, size in sizes.items()}
    for group, weight in weights.items():
        assert seen[group] == pytest.approx(len(lines) * weight / sum(weights.values()), abs=1)
    assert set(lines) <= set(training)
    if sample_mb == 10:
        assert set(lines) == set(training)
        assert seen["en"] == sizes["en"]
    else:
        assert sum(len(line) + 1 for line in lines) == pytest.approx(10_000, rel=0.01)


def test_size_is_counted_in_units(tmp_path):
    rows = [(f"long {n} a b c d e f", "long") for n in range(200)]
    rows += [(f"short {n}", "short") for n in range(200)]
    corpus = by_columns(tmp_path, rows, **{"corpus.group": "label", "corpus.balance": [0]})
    seen = languages(corpus.training_lines(0))
    assert seen["short"] == 4 * seen["long"]


def test_the_lines_of_one_balance_do_not_depend_on_the_others(tmp_path):
    alone = by_files(tmp_path, **{"corpus.balance": [0.5]}).training_lines(0.5)
    assert by_files(tmp_path, **{"corpus.balance": [0, 0.5]}).training_lines(0.5) == alone


def test_a_small_sample_leaves_no_group_out(tmp_path):
    sizes = {"en": 5000, **{f"x{n}": 60 for n in range(5)}}
    corpus = by_files(tmp_path, sizes, **{"training.sample_mb": 0.001, "units.kind": "delimited"})
    assert set(languages(corpus.training_lines())) == set(sizes)


@pytest.mark.parametrize(
    ("label", "settings", "message"),
    [
        (lambda n: n > 0, {"corpus.group": "label"}, r"no held-out line .* 'False' \(1 line\)"),
        (lambda n: n, {"corpus.group": "label"}, f"line {limits.GROUPS + 2}: .* over 250 groups"),
        (lambda n: n % 2, {"corpus.keep_together": "label"}, "at least 3 distinct labels"),
        (lambda n: n % 2, {"corpus.balance": [0.5]}, "balance weights groups, and there are none"),
    ],
)
def test_groups_that_cannot_work_are_refused(tmp_path, label, settings, message):
    with pytest.raises(InputError, match=message):
        by_columns(tmp_path, [(f"a {n}", str(label(n))) for n in range(300)], **settings)
    assert not list((tmp_path / "sweep").glob("corpus/*"))


def test_a_group_that_is_only_held_out_is_measured_with_a_warning(tmp_path):
    own = write_corpus(tmp_path / "own.csv", ["text,label", "a 1,seen", "b 1,new"])
    rows = [(f"a {n}", "seen") for n in range(100)]
    settings = {"corpus.group": "label", "corpus.validation": str(own), "corpus.balance": [0]}
    summary = by_columns(tmp_path, rows, **settings).summary
    assert summary.groups == ["seen", "new"]
    assert "no training line of 'new'" in " ".join(summary.warnings)


@pytest.mark.parametrize(("name", "variants"), [("proteins", 1), ("ipa", 1), ("languages", 3)])
def test_the_examples_keep_their_units_whole(tmp_path, name, variants):
    settings = {**TINY, "sweep.strategies": "atomic", "sweep.vocab_sizes": 512}
    rows = measured(*prepared(tmp_path, files=[ROOT / "configs" / f"{name}.yaml"], **settings))
    assert [(row["known_split_rate"], row["roundtrip"]) for row in rows] == [(0, 1)] * variants
