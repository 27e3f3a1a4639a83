"""What a record of plain text is: a line, a paragraph or, for source code, the whole file."""

import os
from unittest import mock

import pytest

from saved_files import exactly, records_and_reading, save
from toksweep.config import limits
from toksweep.corpus.prepare import prepare
from toksweep.errors import InputError
from toksweep.pipeline.dependencies import settings_digest
from toksweep.pipeline.start import make_request
from toksweep.store.corpus import SPLITS

CODE = "def f():\n\tif x:  \n\t\treturn  1\n\n\nf()\n"
MODULES = {f"pkg/m{n:02}.py": f"# {n}\n{CODE}" for n in range(43)}


def texts(path, **settings):
    return [record.text for record in records_and_reading(path, **settings)[0]]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (None, ["def f():", "\tif x:", "\t\treturn  1", "f()"]),
        ("paragraph", ["def f():\n\tif x:\n\t\treturn  1", "f()"]),
        ("file", [CODE]),
    ],
)
def test_a_record_keeps_its_indents_under_any_line_end(tmp_path, record, expected, end):
    assert exactly(tmp_path, "a.txt", CODE.replace("\n", end), record=record) == expected


def test_a_paragraph_is_placed_at_its_first_line(tmp_path):
    save(tmp_path, {"a.txt": "\na\nb\n \n\nc\n"})
    assert [r.number for r in records_and_reading(tmp_path, record="paragraph")[0]] == [2, 6]


@pytest.mark.parametrize("pattern", ["", "**/*.py"])
def test_each_file_of_code_is_a_record(tmp_path, pattern):
    save(tmp_path, MODULES)
    assert texts(tmp_path / pattern) == list(MODULES.values())
    assert texts(tmp_path / pattern, record="line")[:2] == ["# 0", "def f():"]


def test_a_repository_gives_its_own_code_and_says_what_it_left(tmp_path):
    others = {"requirements.txt": "numpy\n", "data.csv": "a,b\n" * 90, "build/m.py": "copy\n"}
    installed = {".gitignore": "build/\n", "env/pyvenv.cfg": "", "env/lib.py": "theirs\n"}
    save(tmp_path, MODULES | others | installed)
    records, reading = records_and_reading(tmp_path)
    assert [record.text for record in records] == list(MODULES.values())
    assert reading.taken == ["m00.py, m01.py, m02.py and 40 more as text, one record a file"]
    assert sorted(reading.files_passed_over) == sorted(others)
    assert reading.passed_over["folder of installed or compiled code"] == 1


def test_a_data_set_is_not_taken_for_its_scripts(tmp_path):
    save(tmp_path, {"train.txt": "A B\n" * 50, "download.sh": "wget x\n"})
    assert texts(tmp_path) == ["A B"] * 50


def test_an_extension_that_names_a_language_is_not_code(tmp_path):
    save(tmp_path, {"train.cs": "a\nb\n", "train.en": "c\nd\n"})
    assert texts(tmp_path) == ["a", "b", "c", "d"]


def test_a_file_of_code_that_is_not_text_is_named_and_left_out(tmp_path):
    save(tmp_path, {"a.py": CODE, "b.py": b"# caf\xe9\n"})
    records, reading = records_and_reading(tmp_path)
    assert [record.text for record in records] == [CODE]
    assert "left out as not valid text: b.py." in reading.warnings[0]
    with pytest.raises(InputError, match="no column 'lang'"):
        records_and_reading(tmp_path, group="lang")


def test_a_record_that_cannot_apply_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"is for plain text.*corpus\.format=text"):
        exactly(tmp_path, "a.json", '{"a": 1}', record="file")
    assert exactly(tmp_path, "a.json", '{"a": 1}', record="file", format="text") == ['{"a": 1}']
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 20)
    with pytest.raises(InputError, match=r"over 20 characters.*corpus\.record=line"):
        exactly(tmp_path, "a.txt", CODE, record="file")


PROSE = {"de.txt": "Guten Tag\n" * 60, "en.txt": "Good day\n" * 60}


@pytest.mark.parametrize("suffix", [".txt", ".md", ""])
@pytest.mark.parametrize("copies", [1, 3, 300])
def test_a_folder_of_prose_and_code_is_read_whole(tmp_path, suffix, copies):
    prose = {name.replace(".txt", suffix): text * copies for name, text in PROSE.items()}
    save(tmp_path, MODULES | prose | {"README.md": "Hi\n", "logo.png": b"\x89PNG\0" * 9000})
    assert texts(tmp_path) == "".join(prose.values()).splitlines() + list(MODULES.values())


def test_text_files_are_read_whatever_their_extensions(tmp_path):
    save(tmp_path, {"a.txt": "A\n", "b.md": "B\n" * 3, "c.pdf": "%PDF-1.7\n" * 50})
    assert texts(tmp_path) == [*"ABBB"]


def test_a_folder_of_data_files_and_code_is_refused_with_the_choice(tmp_path):
    save(tmp_path, MODULES | {"data.csv": "text\n" + "A B\n" * 9000})
    with pytest.raises(InputError, match=r"--corpus '.*/\*\*/\*\.csv' '.*/\*\*/\*\.py'"):
        texts(tmp_path)
    assert texts(tmp_path, column="text") == ["A B"] * 9000


def test_many_small_files_are_listed_twice_and_split_like_one_file(tmp_path):
    lines = [f"A:{n % 17} B:{n % 19}\n" for n in range(300)]
    save(tmp_path, {f"many/{n:03}.txt": line for n, line in enumerate(lines)})
    save(tmp_path, {"one.txt": "".join(lines)})

    def requested(corpus, out="out"):
        return make_request([], [str(tmp_path / corpus)], {}, tmp_path / out)

    with mock.patch("os.scandir", wraps=os.scandir) as scandir:
        many, one = requested("many"), requested("one.txt")
        for request in (many, one):
            prepare(request.config, request.layout.corpus, request.listing)
    assert scandir.call_args_list.count(mock.call(tmp_path / "many")) == 2
    for split in SPLITS:
        ours, theirs = (request.layout.corpus.marked_file(split) for request in (many, one))
        assert ours.read_bytes() == theirs.read_bytes()
    # Snakemake is shown only the first files, so the params must change with the last one.
    assert settings_digest(requested("many", "again"), "prepare") == settings_digest(
        many, "prepare"
    )
    save(tmp_path, {"many/299.txt": "C:1 D:2\n"})
    edited = requested("many", "again")
    assert settings_digest(edited, "prepare") != settings_digest(many, "prepare")
