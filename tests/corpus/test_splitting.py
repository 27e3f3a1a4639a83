"""Nothing that is measured has been trained on."""

import itertools
import json
import random
import re
import shlex

import pytest

from driving import ONE, measured, motif_lines, prepared, write_corpus
from toksweep.config.load import parse_settings
from toksweep.errors import InputError
from toksweep.store.corpus import SPLITS
from toksweep.store.variant import read_buckets


def document(number, units):
    """Each unit names its document and its place in it."""
    return " ".join(f"d{number}:{place}" for place in range(units))


def dealt(folder, path, **settings):
    corpus = prepared(folder, path, **settings)[1].corpus
    return {split: [line.text for line in corpus.lines(split)] for split in SPLITS}, corpus


def places(lines):
    """For each document, the places of its units in these lines."""
    found = {}
    for number, place in re.findall(r"d(\d+):(\d+)", " ".join(lines)):
        found.setdefault(int(number), []).append(int(place))
    return found


@pytest.mark.parametrize(("count", "seed"), [(10, 0), (10, 1), (23, 0), (60, 0)])
def test_a_long_record_stays_on_one_side(tmp_path, count, seed):
    file = write_corpus(tmp_path / "c.txt", [document(n, 800) for n in range(count)])
    found, corpus = dealt(tmp_path, file, seed=seed)
    assert corpus.summary.lines_cut == count
    numbers = [list(places(found[split])) for split in SPLITS]
    assert sorted(n for of_split in numbers for n in of_split) == list(range(count))
    assert all(numbers)
    assert len(numbers[0]) > 0.5 * count


@pytest.mark.parametrize("seed", range(8))
def test_records_of_uneven_length_fill_each_held_out_split(tmp_path, seed):
    records = [document(n, 20 if n % 2 else 60 * n) for n in range(1, 31)]
    found, _ = dealt(tmp_path, write_corpus(tmp_path / "c.txt", records), seed=seed)
    lines = [len(found[split]) for split in SPLITS]
    assert all(0.03 < n / sum(lines) <= 0.2 for n in lines[1:])
    assert sum(len(places(found[split])) for split in SPLITS) == 30


def test_a_long_fasta_record_stays_on_one_side(tmp_path):
    letters = "ACDEFGHIKLMNPQRSTVWY"
    (tmp_path / "c.fa").write_text("".join(f">{c}\n{c * 5000}\n" for c in letters))
    found, _ = dealt(tmp_path, tmp_path / "c.fa")
    assert sorted(c for split in SPLITS for c in set("".join(found[split]))) == list(letters)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_of_a_few_records_each_split_takes_consecutive_lines(tmp_path, count):
    file = write_corpus(tmp_path / "c.txt", [document(n, 4000) for n in range(count)])
    found, _ = dealt(tmp_path, file)
    for n in range(count):
        train, validation, test = (places(found[split])[n] for split in SPLITS)
        assert train + validation + test == list(range(4000))
        assert [len(validation), len(test)] == pytest.approx([400, 400], rel=0.3)


@pytest.mark.parametrize("seed", range(6))
def test_one_large_record_among_many_goes_to_training_whole(tmp_path, seed):
    records = [document(0, 10_000), *(document(n, 100) for n in range(1, 200))]
    found, _ = dealt(tmp_path, write_corpus(tmp_path / "c.txt", records), seed=seed)
    assert places(found["train"])[0] == list(range(10_000))


def test_a_record_that_is_most_of_the_text_is_measured_too(tmp_path):
    records = [document(0, 30_000), *(document(n, 10) for n in range(1, 60))]
    found, _ = dealt(tmp_path, write_corpus(tmp_path / "c.txt", records))
    lengths = [len(places(found[split])[0]) for split in SPLITS]
    assert lengths == pytest.approx([24_000, 3000, 3000], rel=0.2)


def test_each_group_of_a_dozen_documents_is_measured_with_no_leak(tmp_path):
    rows = [json.dumps({"text": document(n, 700), "g": str(n % 8)}) for n in range(96)]
    settings = {"corpus.column": "text", "corpus.group": "g"}
    found, _ = dealt(tmp_path, write_corpus(tmp_path / "c.jsonl", rows), **settings)
    assert {n % 8 for n in places(found["validation"])} == set(range(8))
    assert sum(len(places(found[split])) for split in SPLITS) == 96


@pytest.mark.parametrize("files", [1, 2])
def test_repeated_lines_never_cross_splits_when_lines_are_kept_together(tmp_path, files):
    (tmp_path / "c").mkdir()
    for n in range(files):
        write_corpus(tmp_path / "c" / f"{n}.txt", [f"d{k % 200}:{n}" for k in range(1000)])
    found, corpus = dealt(tmp_path, tmp_path / "c", **{"corpus.keep_together": "line"})
    assert sum(len(places(found[split])) for split in SPLITS) == 200
    assert sum(corpus.summary.split_lines.values()) == 1000 * files


@pytest.mark.parametrize("prompt", ["Be brief.", "Be brief. " * 500], ids=["short", "long"])
def test_a_conversation_shares_a_split_and_only_training_has_its_system_prompt(tmp_path, prompt):
    def conversation(n):
        texts = [prompt, f"d{n}:0", f"d{n}:1"]
        return json.dumps({"messages": [{"role": "user", "content": text} for text in texts]})

    found, corpus = dealt(
        tmp_path, write_corpus(tmp_path / "c.jsonl", list(map(conversation, range(99))))
    )
    assert sum(len(places(found[split])) for split in SPLITS) == 99
    assert "".join(found["train"]).count("Be") == prompt.count("Be") * len(places(found["train"]))
    for split in ("validation", "test"):
        assert len(found[split]) == 2 * len(places(found[split])) > 0
        assert list(corpus.whole_records(split)) == found[split]


@pytest.mark.parametrize("count", [1, 100])
def test_the_bootstrap_draws_whole_records_unless_there_are_too_few(tmp_path, count):
    records = [f"d{n}:0 " + " ".join(motif_lines(90, seed=n)) for n in range(count)]
    settings = ONE | {"sweep.vocab_sizes": [1000]}
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "c.txt", records), **settings)
    (row,) = measured(config, layout)
    lines = [line.text for line in layout.corpus.lines("validation")]
    assert len(lines) > 3 * max(1, len(places(lines)))
    drawn = len(read_buckets(layout.variant(row.variant).buckets))
    assert drawn == (len(lines) if count == 1 else len(places(lines)))


def test_lines_of_the_users_validation_file_are_left_out_of_training(tmp_path):
    lines = [document(n, 5) for n in range(500)]
    validation = [*lines[:91], *(document(n, 5) for n in range(500, 509))]
    own = {"corpus.validation": str(write_corpus(tmp_path / "v.txt", validation))}
    found, corpus = dealt(tmp_path, write_corpus(tmp_path / "c.txt", lines), **own)
    assert found["validation"] == validation
    assert sorted(found["train"] + found["test"]) == sorted(lines[91:])
    assert any("Left 91 lines out of training" in said for said in corpus.summary.describe())


@pytest.mark.parametrize("name", ["c.txt", "copy.txt"])
def test_a_corpus_that_is_its_own_validation_is_refused_for_that(tmp_path, name):
    own = {"corpus.validation": str(write_corpus(tmp_path / name))}
    with pytest.raises(InputError, match=r"c\.txt: all of this corpus is also corpus\.validation"):
        dealt(tmp_path, write_corpus(tmp_path / "c.txt"), **own)


def test_an_undeclared_special_token_is_named_with_a_setting_that_works(tmp_path):
    file = write_corpus(tmp_path / "c.txt", [f"{line} <|endoftext|>" for line in motif_lines()])
    (warning,) = dealt(tmp_path, file)[1].summary.warnings
    assert "<|endoftext|> (300 times)" in warning
    setting = parse_settings(shlex.split(warning.split("--set ")[1]))
    assert setting["special_tokens"] == ["<pad>", "<unk>", "<s>", "</s>", "<|endoftext|>"]
    assert dealt(tmp_path, file, **setting)[1].summary.warnings == []


def source_file(number, header_words, body_words):
    """A header that differs only in its first line, and then words that no other file has."""
    owner = f"# Copyright {2000 + number} " + "Someone " * (number % 7)
    header = [f"clause{n}" + (" " if n % 9 else "\n# ") for n in range(header_words)]
    body = [f"d{number}:{n}" + (" " if n % 6 else "\n") for n in range(body_words)]
    return "".join([owner, *header, "\n", *body])


@pytest.mark.parametrize(("header_words", "body_words"), [(30, 40), (150, 400)])
def test_a_header_that_training_has_is_not_measured(tmp_path, header_words, body_words):
    rows = [json.dumps({"text": source_file(n, header_words, body_words)}) for n in range(100)]
    file = write_corpus(tmp_path / "c.jsonl", rows)
    found, corpus = dealt(tmp_path, file, **{"units.kind": "text"})
    assert " ".join(found["train"]).count("clause") == header_words * len(places(found["train"]))
    for split in ("validation", "test"):
        files = places(found[split])
        # A cut can leave a piece with too few words of the header to tell that they are copied.
        assert " ".join(found[split]).count("clause") <= 0.1 * header_words * len(files)
        assert all(len(its) >= body_words - 6 for its in files.values())
    assert "also occurs in another split was removed" in " ".join(corpus.summary.describe())


def test_a_footer_in_a_script_without_spaces_is_not_measured(tmp_path):
    footer = "本网站所有内容版权归公司所有。未经书面许可不得转载或者以其他方式使用。"
    bodies = ["".join(chr(0x5000 + 60 * n + i) for i in range(60)) for n in range(100)]
    file = write_corpus(tmp_path / "c.txt", [body + footer for body in bodies])
    found, _ = dealt(tmp_path, file, **{"units.kind": "text"})
    held_out = found["validation"] + found["test"]
    assert len(held_out) == 100 - len(found["train"]) > 0
    assert set(held_out) <= set(bodies)


def test_equal_pieces_of_different_records_are_measured_in_no_split(tmp_path):
    records = [f"{document(999, 400)} {document(n, 400)}" for n in range(60)]
    found, _ = dealt(tmp_path, write_corpus(tmp_path / "c.txt", records))
    assert sum(map(len, map(set, found.values()))) == len(set().union(*found.values()))
    assert sum(len(places(lines).keys() - {999}) for lines in found.values()) == 60


@pytest.mark.parametrize("seed", range(12))
def test_frequent_lines_are_trained_on(tmp_path, seed):
    lines = ["GET /health"] * 220 + ["GET /ready"] * 20 + [f"GET /{n}" for n in range(760)]
    random.Random(0).shuffle(lines)
    found, _ = dealt(tmp_path, write_corpus(tmp_path / "c.txt", lines), seed=seed)
    assert (found["train"].count("GET /health"), found["train"].count("GET /ready")) == (220, 20)
    assert [len(found["validation"]), len(found["test"])] == [76, 76]


def test_a_frequent_line_is_trained_on_even_if_the_users_validation_file_has_it(tmp_path):
    lines = ["GET /health"] * 100 + [f"GET /{n}" for n in range(400)]
    own = write_corpus(tmp_path / "v.txt", ["GET /health", "GET /1", "GET /new"])
    file = write_corpus(tmp_path / "c.txt", lines)
    found, _ = dealt(tmp_path, file, **{"corpus.validation": str(own)})
    assert found["train"].count("GET /health") == 100
    assert found["validation"] == ["GET /1", "GET /new"]


@pytest.mark.parametrize("distinct", [3, 4, 20])
def test_if_every_line_is_frequent_the_commonest_is_trained_on(tmp_path, distinct):
    lines = [f"GET /{n}" for n in range(distinct) for _ in range(50 - n)]
    found, _ = dealt(tmp_path, write_corpus(tmp_path / "c.txt", lines))
    assert "GET /0" in found["train"]
    assert all(found.values())


def test_a_corpus_made_only_of_shared_passages_is_measured_with_a_warning(tmp_path):
    passages = [document(n, 30) for n in range(5)]
    lines = [" ".join(order) for order in itertools.permutations(passages)]
    file = write_corpus(tmp_path / "c.txt", lines)
    found, corpus = dealt(tmp_path, file, **{"units.kind": "text"})
    assert sorted(line for its in found.values() for line in its) == sorted(lines)
    assert "made only of passages that training has too" in corpus.summary.warnings[0]
