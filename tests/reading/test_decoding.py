"""Files as people save them give the same lines as a clean one, or an error that says why not."""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import re
import subprocess
import sys
from contextlib import suppress

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saved_files import exactly
from toksweep.config.choices import FORMATS as FORMAT_NAMES
from toksweep.config.load import load_config
from toksweep.errors import InputError
from toksweep.reading import formats
from toksweep.reading.paths import find_files

LINES = ["NA", "007", "é 語 ก", 'say "a,b"; c', "1e3"]
TEXT = "\n".join(LINES) + "\n"


def table(separator=",", header=("id", "text"), rows=None, **options):
    out = io.StringIO()
    rows = list(enumerate(LINES)) if rows is None else rows
    csv.writer(out, delimiter=separator, **options).writerows([header, *rows])
    return out.getvalue()


SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n"),
    "trailing blanks": lambda text: re.sub('(?<!")\n', " \t\n", text),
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
    text, options = FORMATS[name]
    assert exactly(tmp_path, name + SUFFIXES.get(form, ""), SAVED[form](text), **options) == LINES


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
        table(rows=[(n, f"  {t} ") for n, t in enumerate(LINES)]),
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, content):
    assert exactly(tmp_path, "a.csv", content, column="text") == LINES


def test_one_column_whose_cells_hold_another_separator(tmp_path):
    assert exactly(tmp_path, "a.csv", "ops\nA;B\nC;D\nE;F\n", column="ops") == ["A;B", "C;D", "E;F"]


def test_a_table_with_one_column_or_no_header(tmp_path):
    assert exactly(tmp_path, "a.csv", "text\na b\nc\n") == ["a b", "c"]
    assert exactly(tmp_path, "a.csv", "a,1\nb,2\n", column="1", header=False) == ["a", "b"]


def test_tsv_that_was_written_with_no_quoting(tmp_path):
    content = 'id\ttext\n1\t"Go," he said\n2\t"open\n3\tclosed"\n'
    assert exactly(tmp_path, "a.tsv", content, column="text") == [
        '"Go," he said',
        '"open',
        'closed"',
    ]


def test_json_values_stay_as_written(tmp_path):
    content = '{"Text": 1.50}\n{"Text": ["A:1", "B:2"]}\n{"Text": null}\n{"Text": NaN}\n'
    assert exactly(tmp_path, "a.jsonl", content) == ["1.50", "A:1 B:2"]
    assert exactly(tmp_path, "a.jsonl", '"bare"\n1.50\n') == ["bare", "1.50"]
    assert exactly(tmp_path, "a.json", json.dumps([{"t": t} for t in LINES], indent=1)) == LINES


def test_parquet(tmp_path):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"id": range(6), "Text": [*LINES, None]}), file)
    assert exactly(tmp_path, "a.parquet", file.getvalue(), column="text") == LINES


def test_a_legacy_encoding_is_read_when_named(tmp_path):
    assert exactly(tmp_path, "a.txt", "café".encode("cp1252"), encoding="cp1252") == ["café"]


def test_a_byte_order_mark_counts_for_more_than_a_named_encoding(tmp_path):
    assert exactly(tmp_path, "a.txt", "café".encode("utf-8-sig"), encoding="cp1252") == ["café"]


@pytest.mark.parametrize("options", [{"format": "text"}, {"encoding": "utf-8"}])
def test_settings_win_over_what_a_file_looks_like(tmp_path, options):
    for start in ("%PDF- A", "BZh91AY&SY", "{\\rtf1"):
        assert exactly(tmp_path, "a.txt", f"{start}\nB\n", **options) == [start, "B"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line", ["ééé àà", "語😀語 😀", "+-<>[].,", "नमस्ते जी", "\ue000\ue001"])
def test_an_encoding_with_no_mark_is_not_guessed(tmp_path, encoding, line):
    content = f"{line}\n".encode(encoding) * 9
    with pytest.raises(InputError, match=r"--set corpus\.encoding"):
        exactly(tmp_path, "a.txt", content, format="text")
    assert exactly(tmp_path, "a.txt", content, encoding=encoding) == [line] * 9
    assert exactly(tmp_path, "a.txt", "\ufeff".encode(encoding) + content) == [line] * 9


PACKERS = {f"a.txt{SUFFIXES[name]}": SAVED[name] for name in ("gzip", "bzip2", "xz", "zstd")}
PACKERS["a.txt.gz"] = lambda text: gzip.compress(text.encode())


@pytest.mark.parametrize("name", PACKERS)
def test_every_stream_is_read_or_the_file_is_refused(tmp_path, name):
    texts = ["A B\n" * 40_000, "C D\n", "E F\n"]
    first, second, third = map(PACKERS[name], texts)
    expected = "".join(texts).splitlines()
    assert exactly(tmp_path, name, first + second + third) == expected
    # Some decompressors read on after padding, and the others must not stop there in silence.
    with suppress(InputError):
        assert exactly(tmp_path, name, first + bytes(8) + second + third) == expected
    for damaged in (b"?" + second[1:], second[:12] + b"???" + second[15:-2], second[:-6]):
        with pytest.raises(InputError, match="cut short or damaged"):
            exactly(tmp_path, name, third + damaged + third)


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_that_is_cut_anywhere_is_refused(tmp_path, name):
    first, second = PACKERS[name]("A B\n"), PACKERS[name](TEXT)
    for length in set(range(6, len(first + second))) - {len(first)}:
        with pytest.raises(InputError, match="cut short or damaged"):
            exactly(tmp_path, name, (first + second)[:length])


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_a_file_that_is_only_named_as_compressed_is_read(tmp_path, suffix):
    assert exactly(tmp_path, f"a.txt{suffix}", "A B\n") == ["A B"]


def test_zstd_that_opens_with_a_frame_to_skip(tmp_path):
    frame = SAVED["zstd"](TEXT)
    as_pzstd_writes = b"\x50\x2a\x4d\x18\4\0\0\0" + len(frame).to_bytes(4, "little") + frame
    assert exactly(tmp_path, "a.txt.zst", as_pzstd_writes * 2) == LINES * 2


def test_the_config_names_every_format():
    assert set(FORMAT_NAMES) == set(formats.FORMATS)


def test_plain_text_loads_no_library_for_another_format():
    code = "import sys, toksweep.reading.sources; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "pyarrow", "openpyxl", "python_calamine", "dnaio", "conllu"} & {*loaded}


def test_a_name_loses_its_compression_and_its_format():
    names = ["x.fa.zst", "x.csv", "x.parquet.gzip", "x", "x.GZ"]
    assert {load_config(corpus=[f"data/{name}"]).name for name in names} == {"x"}


def test_nul_and_unusual_line_breaks_are_text(tmp_path):
    assert exactly(tmp_path, "a.txt", "a\0b c\nd\u2028e\x0cf\n") == ["a\0b c", "d\u2028e\x0cf"]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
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
        ("a.jsonl", '{"t": "a"}\n{"t": "b", "t": "c"}\n', {}, "line 2: .*the key 't' twice"),
        ("a.json", '[\n{"t": "b", "t": "c"}]', {}, "the key 't' twice"),
        ("a.jsonl", '{"t": "a"}\n"timeout"\n', {}, "line 2: .*mixes objects with bare values"),
        ("a.pq.gz", gzip.compress(b"not parquet", mtime=0), {}, "not readable as Parquet"),
        ("a.jsonl", "[" * 100_000, {}, "line 1: not valid JSON"),
        ("a.parquet", "not parquet", {}, "not readable as Parquet"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_ambiguous_or_broken_file_is_refused(tmp_path, name, content, options, message):
    with pytest.raises(InputError, match=message):
        exactly(tmp_path, name, content, **options)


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


@settings(max_examples=30)
@given(CELLS, st.sampled_from(",;|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_any_cells_survive_csv(tmp_path, cells, separator, encoding):
    cells = [cell.strip() for cell in cells]
    content = table(separator, rows=list(enumerate(cells))).encode(encoding)
    assert exactly(tmp_path, "a.csv", content, column="text") == list(filter(None, cells))


@settings(max_examples=30)
@given(CELLS, st.booleans(), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_cells_survive_json_lines_and_text(tmp_path, cells, escaped, end):
    cells = list(filter(str.strip, cells))
    records = end.join(json.dumps({"t": cell}, ensure_ascii=escaped) for cell in cells)
    assert exactly(tmp_path, "a.jsonl", records) == cells
    lines = [cell.replace("\n", " ").rstrip(" \t") for cell in cells]
    assert exactly(tmp_path, "a.txt", end.join(lines)) == lines
