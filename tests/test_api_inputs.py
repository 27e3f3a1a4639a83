"""What people pass to `train` and `measure` from Python."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import toksweep
from driving import motif_lines
from toksweep.errors import InputError
from toksweep.reading.in_memory import given_records

LINES = motif_lines(40)
PROSE = ["The ferry left an hour late.", "Gulls followed it as far as the lighthouse."]


@pytest.fixture(scope="module")
def tokenizer():
    return toksweep.train(LINES, 600)


@pytest.mark.parametrize(
    "given",
    [
        pd.DataFrame({"text": LINES}),
        {"text": LINES},
        [None, *LINES, float("nan"), pd.NA],
        np.array(LINES),
        pa.table({"text": LINES})["text"],
    ],
    ids=lambda given: type(given).__name__,
)
def test_a_table_of_one_column_and_empty_cells_change_no_figure(tokenizer, given):
    expected = toksweep.measure(tokenizer, LINES, train=LINES)
    assert toksweep.measure(tokenizer, given, train=given) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (pd.DataFrame({"id": range(40), "text": LINES}), r"\['id', 'text'\]. Pass the one column"),
        ({"text": "A:1 B:2"}, "Pass the one column"),
        (["A:1", b"B:2"], "line 2: b'B:2' is not text"),
        (["A:1", ["B:2"]], r"line 2: \['B:2'\] is not text"),
    ],
    ids=["DataFrame", "dict", "bytes", "list"],
)
def test_what_is_not_lines_is_named(tokenizer, given, message):
    with pytest.raises(InputError, match=message):
        toksweep.measure(tokenizer, given)
    with pytest.raises(InputError, match=message):
        toksweep.measure(tokenizer, LINES, train=given)


@pytest.mark.parametrize(
    "path",
    [
        *("missing/path.txt", "missing.txt", "a/folder", "a", "My Files/DATA.TXT"),
        *(["ins.txt"], ["a/folder"], ["ins.txt", "typo.txt"], ["a/*.csv.gz"]),
    ],
    ids=str,
)
def test_a_path_is_never_trained_on(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a" / "folder").mkdir(parents=True)
    (tmp_path / "ins.txt").write_text("A:1 B:2\n")
    with pytest.raises(InputError, match=r"is a path.*run\(corpus=PATH\)"):
        toksweep.train(path)


@pytest.mark.parametrize("line", ["Please open report.csv", "See a.txt", "Now see data/a.json"])
def test_a_sentence_that_ends_in_a_file_name_is_text(line):
    assert given_records(line) == given_records([line]) == [line]


@pytest.mark.parametrize("line", ["请打开report.csv", "See data/a.json", "https://a.org/b.json"])
def test_a_list_may_hold_other_text_that_ends_in_a_file_name(line):
    assert given_records([line]) == [line]


@pytest.mark.parametrize("molecule", ["C/C=C/C", "CC.Cl", "c1ccccc1/C", "CO.c1ccccc1"])
def test_a_molecule_is_no_path(molecule):
    tokenizer = toksweep.train(molecule)
    assert tokenizer.decode(tokenizer.encode(molecule).ids) == molecule


@pytest.mark.parametrize("batch", [list, np.array, pd.Series])
def test_an_iterator_of_batches_is_trained_on(tokenizer, batch):
    batches = (batch(LINES[n : n + 8]) for n in range(0, 40, 8))
    assert toksweep.train(batches, 600).to_str() == tokenizer.to_str()


@pytest.mark.parametrize("container", [set, np.array, pd.Series])
def test_an_inventory_may_be_a_set_or_an_array(container):
    tokenizer = toksweep.train(LINES, 600, units={"inventory": container(["Z:77", "Y:88"])})
    assert len(tokenizer.encode("Z:77 Y:88")) == 2


def test_prose_gets_a_subword_tokenizer_and_the_choice_is_said_once(caplog):
    tokenizer = toksweep.train(PROSE, 280)
    (said,) = caplog.messages
    assert "treated as ordinary text" in said and said.endswith('units="delimited"')
    assert (
        tokenizer.to_str()
        == toksweep.train(PROSE, 280, units="text", strategy="bytelevel").to_str()
    )
    assert len(caplog.messages) == 1
    letters = len("".join(PROSE).replace(" ", ""))
    tokens = sum(len(tokenizer.encode(line)) for line in PROSE)
    assert toksweep.measure(tokenizer, PROSE)["fertility"] == pytest.approx(tokens / letters)


def test_prose_with_an_algorithm_that_has_no_bytes_is_split_at_whitespace():
    options = {"units": "text", "algorithm": "unigram"}
    expected = toksweep.train(PROSE, 300, strategy="whitespace", **options)
    assert toksweep.train(PROSE, 300, **options).to_str() == expected.to_str()
