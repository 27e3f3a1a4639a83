"""Which files a corpus takes, and how its records are labelled."""

import pandas
import pytest

from saved_files import read_file, records_and_reading, save
from toksweep.config.load import load_config, parse_settings
from toksweep.config.schema import Corpus
from toksweep.corpus.defaults import settled
from toksweep.errors import InputError
from toksweep.reading.paths import find_files, main_files
from toksweep.reading.sources import read_files
from toksweep.store.choice import Refit, write_choice

EXPORT = dict.fromkeys(
    ("choice.json", "tokenizer.json", "tokenizer_config.json", "tiktoken.json", "unit_ids.json"),
    '{"key": "not of the corpus"}',
)


def test_a_folder_says_what_it_passed_over(tmp_path):
    save(tmp_path, {"README.txt": "Hi\n", "prog.asm": "MOV a\n", "empty.txt": "", ".x": "x"})
    _, reading = records_and_reading(tmp_path)
    assert reading.describe()[-1] == (
        "Skipped 1 item with a hidden name; 2 files (README.txt, empty.txt)."
    )


@pytest.mark.parametrize("place", ["", "w/", "deep/w/"])
@pytest.mark.parametrize("pattern", ["", "**/*"])
def test_an_export_is_not_part_of_the_corpus(tmp_path, place, pattern):
    exported = {place + inner + name: t for name, t in EXPORT.items() for inner in ("", "full/")}
    save(tmp_path, {"prog.asm": "MOV a\n", "results/mlflow.db": "SQLite", **exported})
    assert [record.text for record in records_and_reading(tmp_path / pattern)[0]] == ["MOV a\n"]


def test_a_file_with_the_name_of_a_bases_is_left_out_only_if_the_export_lists_it(tmp_path):
    save(tmp_path, {**EXPORT, "merges.txt": "a b\n", "vocab.txt": "the user's words\n"})
    write_choice(tmp_path, Refit(variant="v", refit_of="", why="", files={"merges.txt": ""}))
    assert [file.name for file in find_files([str(tmp_path)])] == ["vocab.txt"]


def test_a_link_is_read_by_its_own_name(tmp_path):
    save(tmp_path, {"blob": "id,text\n1,A B\n"})
    (tmp_path / "a.csv").symlink_to("blob")
    assert [record.text for record in records_and_reading(tmp_path, group="id")[0]] == ["A B"]


@pytest.mark.parametrize(
    "labels",
    [
        {"de.txt.gz": "de", "en.txt": "en"},
        {"de/train.txt": "de", "en/train.txt": "en"},
        {"train.de": "train.de", "train.en": "train.en"},
        {"de/a.txt": "de/a", "de/b.txt": "de/b", "en/a.txt": "en/a"},
        {"a.text": "a.text", "a.txt": "a.txt"},
    ],
)
def test_files_get_short_distinct_labels(tmp_path, labels):
    save(tmp_path, {name: name for name in labels})
    assert {r.text: r.group for r in records_and_reading(tmp_path, group="file")[0]} == labels


@pytest.mark.parametrize(
    ("main", "held_out", "group"),
    [
        (["en/train.txt", "de/train.txt"], "de/dev.txt", "de"),
        (["train/en.txt", "train/de.txt"], "dev/de.txt", "de"),
        (["train.en", "train.de"], "dev.de", "train.de"),
        (["pt.txt", "pt-BR.txt", "en.txt"], "dev/pt-BR.txt", "pt-BR"),
        (["en.txt", "de.txt"], "dev/fr.txt", "fr"),
    ],
)
def test_a_held_out_file_joins_the_group_that_it_is_named_like(tmp_path, main, held_out, group):
    save(tmp_path, dict.fromkeys([*main, held_out], "A B\n"))
    corpus = Corpus(path=[str(tmp_path / name) for name in main], group="file")
    assert [record.group for record in read_files([tmp_path / held_out], corpus)] == [group]


WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.json": lambda frame, path: frame.to_json(path),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_columns_label_the_records(tmp_path, name):
    frame = pandas.DataFrame({"id": [7, 7], "Lang": ["NA", "en "], "text": ["A B", "C D"]})
    WRITERS[name](frame, tmp_path / name)
    records, _ = records_and_reading(tmp_path, group="lang", keep_together="id")
    assert [(r.text, r.group, r.together) for r in records] == [
        ("A B", "NA", "7"),
        ("C D", "en", "7"),
    ]
    for key in ("group", "keep_together"):
        with pytest.raises(InputError, match=rf"no column 'lnag' \(corpus\.{key}\).*Lang"):
            records_and_reading(tmp_path, column="text", **{key: "lnag"})


@pytest.mark.parametrize("name", WRITERS)
def test_the_columns_of_a_row_share_a_split(tmp_path, name):
    rows = [(1, "A B", "C"), (2, "D", "E F"), (3, "G", None), (4, "A B", "C")]
    WRITERS[name](pandas.DataFrame(rows, columns=["id", "input", "target"]), tmp_path / name)
    column = parse_settings(["corpus.column=[input,target]"])["corpus.column"]
    records, _ = records_and_reading(tmp_path, column=column)
    assert [record.text for record in records] == ["A B", "C", "D", "E F", "G", "A B", "C"]
    first, second = records[0].together, records[2].together
    assert len({first, second, ""}) == 3
    assert [r.together for r in records] == [first, first, second, second, "", first, first]
    records, _ = records_and_reading(tmp_path, column=column, keep_together="id")
    assert "".join(record.together for record in records) == "1122344"
    with pytest.raises(InputError, match="no column 'taget'"):
        records_and_reading(tmp_path, column=["input", "taget"])


def test_a_row_that_two_groups_have_is_not_taken_for_a_translation(tmp_path):
    content = "lang,q,a\nen,Hi,OK\nde,Hi,OK\n"
    records, _ = read_file(tmp_path, "a.csv", content, column=["q", "a"], group="lang")
    assert records[0].together == records[1].together != records[2].together


def test_a_missing_label(tmp_path):
    content = "text,label\nA,x\nB,\nC,\nB,\n"
    with pytest.raises(InputError, match="line 3: the column 'label' is empty"):
        read_file(tmp_path, "a.csv", content, group="label")
    with pytest.raises(InputError, match="plain text, so it has no column 'label'"):
        read_file(tmp_path, "a.txt", content, group="label")
    (_, b, c, b_again), reading = read_file(
        tmp_path, "a.csv", content, column="text", keep_together="label"
    )
    assert b.together == b_again.together != c.together
    assert "each was split on its own" in reading.warnings[0]


def test_lines_are_kept_together_across_headers_and_missing_translations(tmp_path):
    save(tmp_path, {"de.csv": "text\neins\n\ndrei\n", "en.txt": "one\ntwo\nthree\n\n\n"})
    records, reading = records_and_reading(tmp_path, keep_together="line")
    assert {r.text: r.together for r in records} == {
        "eins": "1",
        "drei": "3",
        "one": "1",
        "two": "2",
        "three": "3",
    }
    assert not any("length" in warning for warning in reading.warnings)


def test_a_shorter_file_is_a_prefix_and_the_run_says_so(tmp_path):
    save(tmp_path, {"de/a.txt": "eins\n", "en/a.txt": "one\ntwo\n"})
    records, reading = records_and_reading(tmp_path, keep_together="line")
    assert [record.together for record in records] == ["1", "1", "2"]
    assert "taken as a prefix" in reading.warnings[0]
    assert "de/a.txt (1)" in reading.warnings[0]


def test_files_that_differ_only_in_blank_lines_are_refused(tmp_path):
    save(tmp_path, {"de.txt": "eins\n\nzwei\n", "en.txt": "one\ntwo\n"})
    with pytest.raises(InputError, match="unclear which lines belong together"):
        records_and_reading(tmp_path, keep_together="line")


def files_by_split(folder, corpus, **settings):
    config = settled(corpus=[str(folder / corpus)], settings=settings).config
    held_out = map(find_files, (config.corpus.validation, config.corpus.test))
    splits = main_files(config.corpus), *held_out
    return [" ".join(str(file.relative_to(folder)) for file in files) for files in splits]


@pytest.mark.parametrize("corpus", ["", "**/*"])
@pytest.mark.parametrize(
    "splits",
    [
        ("train.txt", "validation.txt", "test.txt"),
        ("wiki.train.raw", "wiki.valid.raw", "wiki.test.raw"),
        ("Train.txt", "DEV.txt", ""),
        ("d/train-0-of-2.txt d/train-1-of-2.txt", "d/val_0.txt", "d/test0.txt d/test1.txt"),
        ("train/a.txt train/test_results.txt", "dev/a.txt dev/b.txt", "test/x/train.txt"),
        ("de/train.txt en/train.txt", "de/dev.txt en/dev.txt", "en/devtest.txt"),
        ("contest.txt training_set/a.txt training_set/b.txt", "", "test_set/a.txt"),
        ("train/a.py", "", "test/a.py"),
        ("trainSet.txt", "devset.txt", "holdout/a.txt"),
        ("train-0-of-1.txt unsup-0-of-2.txt unsup-1-of-2.txt", "", "test-0-of-1.txt"),
        ("corpus.txt", "valid.txt", "test.txt"),
        ("sources/a.txt sources/b.txt ud-train.txt", "", "ud-test.txt"),
        ("wikiTrain.txt", "ValidData.txt", "wikiTest.txt"),
        ("eng.train", "eng.testa", "eng.testb"),
        ("train.en", "newsdev2013.en", "newstest2014.en tst2015.en"),
        # These hold no splits.
        ("dev0.txt dev1.txt notes.txt test.txt", "", ""),
        ("a.txt needs/dev.txt needs/test.txt", "", ""),
        ("a.txt b.txt blood-test.txt train-times.txt", "", ""),
        ("dev.txt test.txt", "", ""),
        ("test.py train.py", "", ""),
        ("a.py b.py test/a.py train/a.py", "", ""),
    ],
    ids=lambda splits: splits[0],
)
def test_a_dataset_keeps_its_own_splits(tmp_path, corpus, splits):
    save(tmp_path, dict.fromkeys(" ".join(splits).split(), "A B\n"))
    assert files_by_split(tmp_path, corpus) == list(splits)


def test_a_setting_overrules_a_split_of_the_dataset(tmp_path):
    save(tmp_path, dict.fromkeys(["ds/train.txt", "ds/dev.txt", "ds/test.txt", "mine.txt"], "A\n"))
    mine = {"corpus.validation": [], "corpus.test": str(tmp_path / "mine.txt")}
    pooled = "ds/dev.txt ds/test.txt ds/train.txt"
    assert files_by_split(tmp_path, "ds", **mine) == [pooled, "", "mine.txt"]
    assert "own dev.txt, test.txt" in settled(corpus=[str(tmp_path / "ds")]).notice


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("hf://datasets/org/web/data/*.parquet", "hf download org/web --repo-type dataset"),
        ("https://huggingface.co/datasets/org/web", "hf download org/web --repo-type dataset"),
        ("https://me:hunter2@example.com/a.txt?key=hunter2", "curl"),
        ("s3://bucket/a.txt", "aws s3 cp"),
    ],
)
def test_a_url_is_refused_with_the_way_to_download_it(url, advice):
    with pytest.raises(InputError, match=advice) as raised:
        load_config(corpus=[url])
    assert "hunter2" not in str(raised.value)
