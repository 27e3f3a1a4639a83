"""Files as people save them give the same lines as a clean one, or an error that says why not."""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saved_files import exactly
from toksweep.config.decoding import name_of
from toksweep.errors import InputError
from toksweep.reading.sources import find_files
from toksweep.units.preprocess import collapse_whitespace

LINES = ["NA", "007", "é 語 ก", 'say "a,b"; c', "1e3"]
TEXT = "\n".join(LINES) + "\n"


def read(folder, name, content, **settings):
    return [collapse_whitespace(text) for text in exactly(folder, name, content, **settings)]


def table(separator=",", header=("id", "text"), rows=None, **options):
    out = io.StringIO()
    rows = list(enumerate(LINES)) if rows is None else rows
    csv.writer(out, delimiter=separator, **options).writerows([header, *rows])
    return out.getvalue()


SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n"),
    "no last newline": lambda text: text.rstrip("\n"),
    "ctrl-z": lambda text: text + "\x1a",
    "gzip": lambda text: gzip.compress(text.encode("utf-16"), mtime=0),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zstd": lambda text: pyarrow.compress(text.encode(), "zstd", asbytes=True),
    "unpacked by a browser": lambda text: text,
}
SUFFIXES = {
    "gzip": ".gz",
    "bzip2": ".bz2",
    "xz": ".XZ",
    "zstd": ".zst",
    "unpacked by a browser": ".gz",
}
FORMATS = {
    "a.txt": (TEXT, {}),
    "a.csv": (table(lineterminator="\n"), {"column": "text"}),
    "a.tsv": (table("\t", lineterminator="\n"), {"column": "text"}),
    "a.jsonl": (
        "".join(json.dumps({"id": 1, "text": t}) + "\n" for t in LINES),
        {"column": "text"},
    ),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_in_every_saved_form(tmp_path, name, form):
    text, settings = FORMATS[name]
    assert read(tmp_path, name + SUFFIXES.get(form, ""), SAVED[form](text), **settings) == LINES


@pytest.mark.parametrize(
    "content",
    [
        table(";"),
        table("|"),
        table("\t"),
        table(quoting=csv.QUOTE_ALL),
        "sep=;\n" + table(";"),
        "My data, 2026\n\n" + table(),
        "text\n" + table(";"),
        "Export,\n,\n" + table(),
        table(header=("ID", " TEXT ")),
        table(header=("id", "text", ""), rows=[(n, t, "") for n, t in enumerate(LINES)]),
        table(rows=[(0, LINES[0]), ("id", "text"), *enumerate(LINES[1:])]),
        table(header=["text"], rows=[[line] for line in LINES]),
        table().replace("é 語", '"é\n語').replace("ก", 'ก"'),
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, content):
    assert read(tmp_path, "a.csv", content, column="text") == LINES


def test_one_column_whose_cells_hold_another_separator(tmp_path):
    assert read(tmp_path, "a.csv", "ops\nA;B\nC;D\nE;F\n", column="ops") == ["A;B", "C;D", "E;F"]


def test_a_table_with_one_column_or_no_header(tmp_path):
    assert read(tmp_path, "a.csv", "text\na b\nc\n") == ["a b", "c"]
    assert read(tmp_path, "a.csv", "a,1\nb,2\n", column="1", header=False) == ["a", "b"]


def test_tsv_that_was_written_with_no_quoting(tmp_path):
    content = 'id\ttext\n1\t"Go," he said\n2\t"open\n3\tclosed"\n'
    assert read(tmp_path, "a.tsv", content, column="text") == ['"Go," he said', '"open', 'closed"']


def test_json_values_stay_as_written(tmp_path):
    content = '{"Text": 1.50}\n{"Text": ["A:1", "B:2"]}\n{"Text": null}\n{"Text": NaN}\n"bare"\n'
    assert read(tmp_path, "a.jsonl", content) == ["1.50", "A:1 B:2", "bare"]
    assert read(tmp_path, "a.json", json.dumps([{"t": t} for t in LINES], indent=1)) == LINES


def test_parquet(tmp_path):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"id": range(6), "Text": [*LINES, None]}), file)
    assert read(tmp_path, "a.parquet", file.getvalue(), column="text") == LINES


def test_a_legacy_encoding_is_read_when_named(tmp_path):
    assert read(tmp_path, "a.txt", "café".encode("cp1252"), encoding="cp1252") == ["café"]


def test_a_byte_order_mark_counts_for_more_than_a_named_encoding(tmp_path):
    assert read(tmp_path, "a.txt", "café".encode("utf-8-sig"), encoding="cp1252") == ["café"]


@pytest.mark.parametrize("settings", [{"format": "text"}, {"encoding": "utf-8"}])
def test_settings_win_over_what_a_file_looks_like(tmp_path, settings):
    for start in ("%PDF- A", "BZh91AY&SY", "{\\rtf1"):
        assert read(tmp_path, "a.txt", f"{start}\nB\n", **settings) == [start, "B"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line", ["ééé àà", "語😀語 😀", "+-<>[].,", "नमस्ते जी", "\ue000\ue001"])
def test_text_unlike_prose_wherever_the_head_ends(tmp_path, encoding, line):
    for shift in range(1, 5):
        lines = ["x" * shift, *[line] * 700]
        assert exactly(tmp_path, "a.txt", "\n".join(lines).encode(encoding)) == lines


def test_a_name_loses_its_compression_and_its_format():
    names = ["x.fa.zst", "x.csv", "x.parquet.gzip", "x", "x.GZ"]
    assert {name_of(Path("data", name)) for name in names} == {"x"}


def test_nul_and_unusual_line_breaks_are_text(tmp_path):
    assert read(tmp_path, "a.txt", "a\0b c\nd\u2028e\x0cf\n") == ["a\0b c", "d e f"]


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("a.csv", table(), {}, r"a\.csv has 2 columns \(id, text\).*--set corpus\.column=text"),
        ("a.csv", "Title\n" + table(";"), {}, r"2 columns \(id, text\)"),
        ("a.csv", table(), {"column": "txet"}, "no column 'txet'.*Did you mean text"),
        ("a.csv", "t,t\n1,2\n", {"column": "t"}, "2 columns named 't'"),
        ("a.csv", 'id,t\n1,a\n2,"b\n3,c\n', {"column": "t"}, "line 3: broken quoting"),
        ("a.csv", "id,t\n1,a\n2,b\n3,c,d\n", {"column": "t"}, "line 4: 3 cells under 2 columns"),
        ("a.txt", b"ok\ncaf\xe9\n", {}, r"a\.txt, line 2: not valid utf-8.*corpus\.encoding"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff\xfe", {}, "binary data"),
        ("a.txt", bytes(500), {}, "binary data"),
        ("a.xlsx", b"PK\x03\x04....", {}, "spreadsheet"),
        ("a.txt.gz", gzip.compress(TEXT.encode() * 50, mtime=0)[:-20], {}, "cut short"),
        ("a.txt.bz2", bz2.compress(TEXT.encode())[:-20], {}, "cut short"),
        ("a.txt.xz", lzma.compress(TEXT.encode())[:30] + bytes(99), {}, "damaged"),
        ("a.txt.zst", SAVED["zstd"](TEXT)[:-5], {}, "cut short"),
        ("a.txt", b"ok\n" * 50_000 + b"caf\xe9\n", {}, r"line 50001: not valid.*corpus\.encoding"),
        ("a.txt", "Kymmenen päivää.\n".encode("cp1252") * 2, {}, r"line 1: .*corpus\.encoding"),
        ("a.txt", "%PDF-1.7\n", {}, r"a PDF.*corpus\.format=text"),
        ("a.txt", "{\\rtf1\\ansi A B}\n", {}, "rich text"),
        ("a.jsonl", '{"t": "a"}\n{"t": \n', {}, "line 2: not valid JSON"),
        ("a.jsonl", '{"t": "a", "u": "b"}\n', {}, "line 1 has 2 columns"),
        ("a.jsonl", '{"t": "a"}\n{"u": "b"}\n', {"column": "t"}, "line 2 has no column 't'"),
        ("a.jsonl", '{"t": {"u": 1}}\n', {}, "line 1: .* is not text"),
        ("a.jsonl", '{"t": "\\ud83d"}\n', {}, "line 1: half of a surrogate pair"),
        ("a.jsonl", "[" * 100_000, {}, "line 1: not valid JSON"),
        ("a.parquet", "not parquet", {}, "not readable as Parquet"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_ambiguous_or_broken_file_is_refused(tmp_path, name, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content, **settings)


def test_folders_and_globs(tmp_path):
    names = ["a.txt", "in/b.txt.gz", "README.md", ".hidden.txt", "out/s/.state/request.json"]
    for name in [*names, "out/s/corpus/train.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    a, b = tmp_path / names[0], tmp_path / names[1]
    assert find_files([str(tmp_path)]) == [a, b]
    assert find_files([f"{tmp_path}/**/*.txt*", str(a)]) == [a, b]
    with pytest.raises(InputError, match="no such file"):
        find_files([f"{tmp_path}/*.csv"])


CELLS = st.lists(
    st.text(
        st.sampled_from('a,;"\t\n|\\ ')
        | st.characters(min_codepoint=32, codec="utf-8", exclude_characters="\ufeff")
    ),
    min_size=1,
    max_size=8,
)


@given(CELLS, st.sampled_from(",;|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_cells_survive_csv(tmp_path, cells, separator, encoding):
    content = table(separator, rows=list(enumerate(cells))).encode(encoding)
    assert read(tmp_path, "a.csv", content, column="text") == list(
        filter(None, map(collapse_whitespace, cells))
    )


@given(CELLS, st.booleans(), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_cells_survive_json_lines_and_text(tmp_path, cells, escaped, end):
    expected = list(filter(None, map(collapse_whitespace, cells)))
    records = end.join(json.dumps({"t": cell}, ensure_ascii=escaped) for cell in cells)
    assert read(tmp_path, "a.jsonl", records) == expected
    assert read(tmp_path, "a.txt", end.join(cell.replace("\n", " ") for cell in cells)) == expected
