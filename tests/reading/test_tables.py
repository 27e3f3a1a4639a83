"""A table gives every cell of its column exactly, or an error that names the setting to use."""

import csv
import datetime
import io
import re
import shlex
import zipfile

import openpyxl
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driving import real_corpus
from saved_files import exactly, read_file, records_and_reading
from toksweep.config.load import parse_settings
from toksweep.errors import InputError

SHEET = "xl/worksheets/sheet1.xml"
FOUR = ["A B", "C D", "E F", "G H"]
SIXTY = [f"A{n} B" for n in range(60)]
CODE = ["MOV a;", "ADD b;", "SUB c;", "RET;"]
NOTED = "text,\n" + "".join(f"{text},{'note' * (n == 50)}\n" for n, text in enumerate(SIXTY))


def lines(text):
    return text.replace(" / ", "\n") + "\n"


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("text,label / A B,0 / C D,0 / E F,1 / G H,2", {"column": "1"}, FOUR),
        ("id,text / 2,A B / 1,C D / 2,E F / 3,G H", {"column": "2"}, FOUR),
        (NOTED, {"column": "1"}, SIXTY),
        (NOTED, {}, SIXTY),
        (NOTED.replace("B,\n", "B\n"), {"column": "1"}, SIXTY),
        ("A B, / C D, / E F,x / G H,y", {"column": "1", "header": False}, FOUR),
        (" / ".join(["code", *CODE]), {}, CODE),
        (" / ".join(["code", *CODE]), {"column": "1"}, CODE),
        (" / ".join(CODE), {"header": False, "separator": ","}, CODE),
        ("code / MOV a; ADD b / SUB c; RET", {}, ["MOV a; ADD b", "SUB c; RET"]),
        ("smiles / CCO /  / CCN / CCC", {}, ["CCO", "CCN", "CCC"]),
        ("code; / MOV a; / RET;", {}, ["MOV a", "RET"]),
        (",text / 0,A B / 1,C D", {}, FOUR[:2]),
        (",0,1 / 0,A B,x / 1,C D,y", {"column": "0"}, FOUR[:2]),
        ("text, / A B,0 / C D,1", {"column": "1"}, FOUR[:2]),
        ("My corpus /  / text / A B / C D", {"column": "text"}, FOUR[:2]),
        ("My corpus, / id,text / 1,A B / 2,C D", {"column": "2"}, FOUR[:2]),
        ("text,, / id,text,label / 1,A B,x / 2,C D,y", {"column": "text"}, FOUR[:2]),
        ("text /  / A B / C D", {}, FOUR[:2]),
        ("text / A B / text / C D", {"column": "text"}, ["A B", "text", "C D"]),
        ("a;1 / b;2", {"column": "2", "header": False}, ["1", "2"]),
        ('id, text / 1, "A, B" / 2, C', {"column": "text"}, ["A, B", "C"]),
        ('id,text / 1,  A / 2,"B\r\n\tC"', {"column": "text"}, ["A", "B\n\tC"]),
        ('id,text / 1,"  a\n  b\n" / 2," c\n  d "', {"column": "text"}, ["  a\n  b\n", "c\n  d"]),
        ("ops / A;ops b / C d;ops", {"column": "ops"}, ["A;ops b", "C d;ops"]),
        ('id|text / 1|"A / 2|B"', {"column": "text", "quoted": False}, ['"A', 'B"']),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_csv_file_gives_its_cells(tmp_path, content, options, expected):
    assert exactly(tmp_path, "a.csv", lines(content), **options) == expected


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.csv", "My corpus /  / text / A B / C D", {}, FOUR[:2]),
        ("a.csv", "My corpus / text / A B / C D", {"column": "1"}, FOUR[:2]),
        ("a.csv", "Molecules / smiles / CCO / CCN", {}, ["CCO", "CCN"]),
        ("a.csv", "Corpus / Made in May /  / text / A B / C D", {}, FOUR[:2]),
        ("a.csv", "My data, 2026 /  / id,text / 1,A B / 2,C D", {"column": "2"}, FOUR[:2]),
        ("a.csv", ",text,label / 0,A B,x / 1,C D,y", {}, FOUR[:2]),
        ("a.csv", "Unnamed: 0,text / 0,A B / 1,C D", {}, FOUR[:2]),
        ("a.csv", "id, / 1,A B / 2,C D", {}, FOUR[:2]),
        ("a.csv", "text,1 / A B,x / C D,y", {"column": "1"}, FOUR[:2]),
        ("a.csv", " / ".join(CODE), {"header": False}, CODE),
        ("a.tsv", 'id\ttext / 1\t"A B" / 2\tC D', {"column": "text"}, FOUR[:2]),
        ("a.tsv", 'id\ttext / 1\t"A / 2\tB"', {"column": "text"}, ["A\n2\tB"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_two_readings_are_refused_with_advice_that_works(
    tmp_path, name, content, options, expected
):
    with pytest.raises(InputError) as refusal:
        exactly(tmp_path, name, lines(content), **options)
    advice = shlex.split(str(refusal.value).split("--set ")[1])[0].rstrip(")")
    ((key, value),) = parse_settings([advice]).items()
    options = options | {key.removeprefix("corpus."): value}
    assert exactly(tmp_path, name, lines(content), **options) == expected


def test_a_comma_that_ends_the_only_column_is_not_dropped(tmp_path):
    content = lines("code / MOV a, / RET")
    with pytest.raises(InputError, match=r"line 2: .*corpus\.separator"):
        exactly(tmp_path, "a.csv", content)
    assert exactly(tmp_path, "a.csv", content, separator="|") == ["MOV a,", "RET"]


def test_one_column_whose_cells_all_hold_a_separator_is_not_cut(tmp_path):
    content = lines("my code / A|B / C|D")
    with pytest.raises(InputError, match=r"corpus\.column='my code'"):
        exactly(tmp_path, "a.csv", content, column="1")
    assert exactly(tmp_path, "a.csv", content, column="my code") == ["A|B", "C|D"]


def test_a_quoted_tsv_file_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3: broken quoting"):
        exactly(tmp_path, "a.tsv", lines('id\ttext / 1\t"A ""B""" / 2\t"C'), column="text")


def test_a_cell_of_data_is_not_taken_for_a_missing_column(tmp_path):
    with pytest.raises(InputError, match="no column 'text'"):
        exactly(tmp_path, "a.csv", lines("id,body / 1,A B / 2,text / 3,C D"), column="text")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('1\t"A B" / 2\tC "D"', ['"A B"', 'C "D"']),
        ('1\t"A ""B""" / 2\tC', ['A "B"', "C"]),
        ('1\t"A, B" / 2\tC', ["A, B", "C"]),
        ('1\t"if a:\n\tb\nc" / 2\tC', ["if a:\n\tb\nc", "C"]),
    ],
)
def test_a_tsv_file_shows_whether_it_is_quoted(tmp_path, content, expected):
    assert exactly(tmp_path, "a.tsv", lines("id\ttext / " + content), column="text") == expected


def test_a_run_says_what_it_took_and_passed_over(tmp_path):
    content = lines("My corpus /  / id;text / 1;A B / 2; / id;text / 3;C D / 4;")
    _, reading = read_file(tmp_path, "a.csv", content, column="text")
    assert reading.describe() == [
        "Format: a.csv as a table separated by semicolons, header on line 3, column 2 ('text').",
        "First sequence: 'A B'",
        "Skipped 1 row above the header; 2 rows with no text; 1 row repeating the header.",
    ]
    assert reading.warnings == []


@pytest.mark.parametrize(
    ("content", "column", "warning"),
    [
        ("A B / C D", None, "corpus.header=false"),
        ("A,0 / C,1", "1", "corpus.header=false"),
        ("text,label / A B,0 / C / D,1", "text", "line 3 has fewer cells"),
    ],
)
def test_a_row_that_may_be_misplaced_is_pointed_out(tmp_path, content, column, warning):
    (said,) = read_file(tmp_path, "a.csv", lines(content), column=column)[1].warnings
    assert warning in said


@pytest.mark.parametrize(
    ("rest", "expected", "left_out"),
    [
        ("Total,3.5", [], 1),
        ("Total,3 /  / ,", [], 1),
        ("a real last sentence", ["a real last sentence"], 0),
        (" / E /  / Total / , / ,", ["E", "Total"], 0),
        ("Total,3 / E,1", ["Total", "E"], 0),
        ("total,3", ["total"], 0),
        ("E / F / G / H / I", [*"EFGHI"], 0),
    ],
)
def test_the_last_rows_of_a_table_are_text_unless_they_are_its_total(
    tmp_path, rest, expected, left_out
):
    content = lines(f"text,n / A B,0 / C D,1 / {rest}")
    records, reading = read_file(tmp_path, "a.csv", content, column="text")
    assert [record.text for record in records] == FOUR[:2] + expected
    assert reading.passed_over.get("row of totals below the table", 0) == left_out


def test_a_markdown_code_block_around_a_table_is_not_text(tmp_path):
    content = '```csv\ntext,n\nA B,0\n"C\n```\nD",1\n```\n\n'
    assert exactly(tmp_path, "a.csv", content, column="text") == ["A B", "C\n```\nD"]
    assert exactly(tmp_path, "a.csv", "```\ntext\nA B\n```") == ["A B"]


CELL = st.text('ab1 ,;|\t"\né', max_size=6).map(str.strip) | st.sampled_from(
    ["1", "2", "text", "a;", "A B", ""]
)


@settings(max_examples=100)
@given(st.data())
def test_a_random_table_gives_every_cell_or_a_refusal(tmp_path, data):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    width = one_of(1, 2, 3)
    rows = data.draw(st.lists(st.lists(CELL, min_size=width, max_size=width), min_size=1))
    place = one_of(*range(width))
    names = ["text" if n == place else f"label{n}" for n in range(width)]
    rows = [row for row in rows if row != names]
    separator, header = one_of(",", ";", "\t", "|"), one_of(True, False)
    quoting = one_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    out, index = io.StringIO(), False
    if one_of("csv", "pandas") == "csv":
        csv.writer(out, delimiter=separator, quoting=quoting).writerows([names] * header + rows)
    else:
        index = header and one_of(True, False)
        frame = pandas.DataFrame(rows, columns=names)
        frame.to_csv(out, sep=separator, header=header, index=index, quoting=quoting)
    column = one_of(str(place + 1 + index), *["text"] * header, *[None] * (width == 1))
    name = "a.tsv" if separator == "\t" else "a.csv"
    expected = [row[place] for row in rows if row[place].strip()]

    options = {"column": column, "header": header}
    try:
        assert exactly(tmp_path, name, out.getvalue(), **options) == expected
    except InputError as refusal:
        assert "corpus." in str(refusal)
    options |= {"separator": separator, "quoted": True, "column": "text" if header else column}
    assert exactly(tmp_path, name, out.getvalue(), **options) == expected


def test_real_tables_are_read_exactly():
    path = real_corpus("parallel_ntrex.tsv")
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n")[1:-1]]
    records, _ = records_and_reading(
        path, column="text", group="language", keep_together="sentence"
    )
    assert [[record.together, record.group, record.text] for record in records] == rows
    path = real_corpus("smiles_hiv.csv")
    records, _ = records_and_reading(path, column="smiles")
    assert [record.text for record in records] == list(pandas.read_csv(path)["smiles"])


def workbook(edit=None, **sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(sheet)
    book.save(out)
    return out.getvalue()


def test_a_workbook_gives_its_cells_as_excel_shows_them(tmp_path):
    cells = ["007", 12, 1.5, True, "NA ", "  a\r\n\tb", None]
    data = [["My corpus"], [], [None, "id", "text"], *([None, n, c] for n, c in enumerate(cells))]
    book = workbook(About=[["Made in May"]], Data=data)
    records, reading = read_file(tmp_path, "a.xlsx", book, column="text")
    assert [record.text for record in records] == ["007", "12", "1.5", "TRUE", "NA", "  a\n\tb"]
    assert reading.taken == [
        "a.xlsx as a workbook, sheet 'Data', header on line 3, column 3 ('text')"
    ]
    assert reading.passed_over["sheet of a workbook"] == 1
    with pytest.raises(InputError, match=r"not start in column A.*corpus\.column=text"):
        exactly(tmp_path, "a.xlsx", book, column="2", sheet="Data")


def test_a_workbook_with_two_fitting_sheets_needs_one_named(tmp_path):
    book = workbook(Old=[["text"], ["A"]], New=[["text"], ["B"]])
    with pytest.raises(InputError, match=r"2 sheets.*--set corpus\.sheet=Old"):
        exactly(tmp_path, "a.xlsx", book, column="text")
    assert exactly(tmp_path, "a.xlsx", book, sheet="new") == ["B"]


def test_text_that_excel_turned_into_a_time_is_refused(tmp_path):
    book = workbook(Data=[["text"], ["A:1"], [datetime.time(1, 50)]])
    with pytest.raises(InputError, match="row 3: the cell holds a date or a time"):
        exactly(tmp_path, "a.xlsx", book)


@pytest.mark.parametrize("last", [[], [["B", 2]]], ids=["in the last row", "above it"])
@pytest.mark.parametrize(
    ("cell", "message"),
    [("#NAME?", "the error #NAME"), ("#N/A", "the error #N/A"), ("=A2", "a formula with no")],
)
def test_a_cell_whose_text_is_lost_is_named(tmp_path, cell, message, last):
    book = workbook(Data=[["text", "n"], ["A", 1], [cell], *last])
    with pytest.raises(InputError, match=f"cell A3 holds {message}"):
        exactly(tmp_path, "a.xlsx", book, column="text")
    assert exactly(tmp_path, "a.xlsx", book, column="n") == ["1", *"2" * len(last)]


def edited(book, part, old, new):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as before, zipfile.ZipFile(out, "w") as after:
        assert old in before.read(part)
        for name in before.namelist():
            content = before.read(name)
            after.writestr(name, content.replace(old, new) if name == part else content)
    return out.getvalue()


@pytest.mark.parametrize("result", ["B", ""])
def test_a_formula_gives_its_stored_result(tmp_path, result):
    book = workbook(Data=[["text"], ["A"], ["=B1"], ["C"]])
    cell = re.search(rb'<c r="A3".*?</c>', zipfile.ZipFile(io.BytesIO(book)).read(SHEET))[0]
    book = edited(book, SHEET, cell, f'<c r="A3" t="str"><f>B1</f><v>{result}</v></c>'.encode())
    assert exactly(tmp_path, "a.xlsx", book) == ["A", *result, "C"]


def test_the_zero_that_xlsxwriter_stores_for_a_formula_is_refused(tmp_path):
    book = workbook(Data=[["text"], ["A"], ["=B1"], ["C"]])
    cell = re.search(rb'<c r="A3".*?</c>', zipfile.ZipFile(io.BytesIO(book)).read(SHEET))[0]
    book = edited(book, SHEET, cell, b'<c r="A3"><f>) nice one</f><v>0</v></c>')
    with pytest.raises(InputError, match="cell A3 holds a formula with no stored result"):
        exactly(tmp_path, "a.xlsx", book)
    assert exactly(tmp_path, "a.xlsx", workbook(Data=[["text"], ["A"], [0]])) == ["A", "0"]


def test_an_older_workbook_under_the_newer_name_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"is an \.xls workbook.*Save it as \.xlsx"):
        exactly(tmp_path, "a.xlsx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504))


def test_a_workbook_with_styles_out_of_the_standard_is_read(tmp_path):
    book = edited(workbook(Data=[["text"], ["A"]]), "xl/styles.xml", b"gray125", b"grey")
    records, reading = read_file(tmp_path, "a.xlsx", book)
    assert [record.text for record in records] == ["A"]
    assert "could not be checked" in reading.warnings[0]


def test_a_merged_label_stands_for_each_of_its_rows(tmp_path):
    def merge(sheet):
        sheet.merge_cells("A2:A3")
        sheet.merge_cells("B4:B5")

    rows = [["lang", "text"], ["en", "A"], [None, "B"], ["de", "C"], ["de", None]]
    records, _ = read_file(tmp_path, "a.xlsx", workbook(merge, Data=rows), group="lang")
    assert [(r.group, r.text) for r in records] == [("en", "A"), ("en", "B"), ("de", "C")]


@pytest.mark.parametrize("number", [1e20, 4e6, -1e20])
@pytest.mark.parametrize("shown_as", ["yyyy-mm-dd", "[h]:mm"])
def test_a_huge_number_in_a_date_cell_is_read_or_named(tmp_path, number, shown_as):
    def as_date(sheet):
        sheet["B2"].number_format = shown_as

    book = workbook(as_date, Data=[["text", "when"], ["A", number]])
    try:
        assert exactly(tmp_path, "a.xlsx", book, column="text") == ["A"]
    except InputError as refusal:
        assert "cell B2: a number is too large for the date" in str(refusal)
