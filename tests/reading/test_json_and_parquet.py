"""JSON and Parquet give their texts, whether as strings, lists or conversations."""

import gzip
import io
import json
from itertools import groupby

import pandas
import pyarrow
import pyarrow.parquet
import pytest

from saved_files import exactly, read_file
from toksweep.errors import InputError

SIXTY = [f"A{n} B" for n in range(60)]
FRAME = pandas.DataFrame({"text": SIXTY, "label": range(60)})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(FRAME.to_dict("list"))),
        ("a.json", json.dumps(FRAME.to_dict("list"), indent=1)),
        ("a.jsonl", json.dumps(FRAME.to_dict("list"))),
        ("a.json", json.dumps({"name": "mine", "text": SIXTY})),
        ("a.json", json.dumps({"version": 1, "data": FRAME.to_dict("records")})),
        ("a.JSON", json.dumps(SIXTY)),
        ("a.json", FRAME.to_json()),
        ("a.json", FRAME.to_json(orient="records")),
        ("a.json", FRAME.to_json(orient="records", lines=True)),
    ],
    ids=range(9),
)
def test_json_in_its_usual_shapes(tmp_path, name, content):
    assert exactly(tmp_path, name, content, column="text") == SIXTY


def test_a_json_list_is_a_column_or_a_sequence_of_units(tmp_path):
    assert exactly(tmp_path, "a.json", '{"t": ["CC", "CO"]}') == ["CC", "CO"]
    assert exactly(tmp_path, "a.json", '{"t": ["CC", "CO"]}', format="jsonl") == ["CC CO"]
    assert exactly(tmp_path, "a.jsonl", '{"t": ["CC", "CO"]}') == ["CC CO"]
    assert exactly(tmp_path, "a.json", '[["A B", 0], ["C D", 1]]', column="1") == ["A B", "C D"]
    sentences = '["Hi", "Bye"]\n["A B", "C D"]\n["E F"]\n'
    assert exactly(tmp_path, "a.jsonl", sentences) == ["Hi", "Bye", "A B", "C D", "E F"]
    units = '["New York", "wins"]\n["So", "it", "goes"]\n'
    assert exactly(tmp_path, "a.jsonl", units) == ["New York wins", "So it goes"]


@pytest.mark.parametrize("column", [None, "1"])
def test_json_records_of_another_shape_are_not_read_as_text(tmp_path, column):
    content = '{"text":"A B"}\n{"error":"timeout"}\n{"text":"C\\n\\tD"}\n'
    with pytest.raises(InputError, match=r"line 2 has 'error'.*--set corpus\.column=text"):
        exactly(tmp_path, "a.jsonl", content, column=column)
    records, reading = read_file(tmp_path, "a.jsonl", content, column="text")
    assert [record.text for record in records] == ["A B", "C\n\tD"]
    assert reading.passed_over == {"record with no text": 1}


def test_json_that_could_be_misread_is_refused(tmp_path):
    with pytest.raises(InputError, match="2 columns"):
        exactly(tmp_path, "a.json", '{"text": "A B", "notes": [{"by": "me"}]}')
    content = '{"by": "me", "t": ["CC", "CO"]}'
    with pytest.raises(InputError, match=r"may be a column.*corpus\.format=jsonl"):
        exactly(tmp_path, "a.json", content, column="t")
    assert exactly(tmp_path, "a.json", content, column="t", format="jsonl") == ["CC CO"]


def sharing_a_split(records):
    return [[r.text for r in run] for _, run in groupby(records, lambda r: r.together or r.number)]


def chat(*contents, speaker="role", said="content"):
    return [{speaker: "user", said: content} for content in contents]


PARTS = [{"type": "image_url", "image_url": {"url": "a.png"}}, {"type": "text", "text": "A B"}]


@pytest.mark.parametrize(
    "first",
    [
        chat("A B", " C\r\nD"),
        chat("A B", " C\r\nD", speaker="from", said="value"),
        [*chat(PARTS, None), {"role": "assistant", "tool_calls": [{"id": 1}]}, *chat(" C\r\nD")],
        [["A", "B"], [" C\r\nD"]],
    ],
    ids=["OpenAI", "ShareGPT", "parts and tools", "nested lists"],
)
def test_a_conversation_gives_its_messages_which_share_a_split(tmp_path, first):
    rows = [{"messages": first}, {"messages": chat("E", "F")}]
    expected = [["A B", " C\r\nD"], ["E", "F"]]
    for name, content in {
        "a.jsonl": "\n".join(map(json.dumps, rows)),
        "bare.jsonl": "\n".join(json.dumps(row["messages"]) for row in rows),
        "a.json": json.dumps(rows, indent=1),
    }.items():
        records, _ = read_file(tmp_path, name, content)
        assert sharing_a_split(records) == expected
        assert all(record.together for record in records)
    assert exactly(tmp_path, "one.jsonl", json.dumps(rows[0])) == expected[0]


def test_a_lone_conversation_is_one_record_unless_a_key_of_its_messages_is_named(tmp_path):
    content = json.dumps({"id": 1, "messages": chat("A B", "C D")})
    for column, expected in {"messages": [["A B", "C D"]], "content": [["A B"], ["C D"]]}.items():
        assert sharing_a_split(read_file(tmp_path, "a.json", content, column=column)[0]) == expected


def test_each_inner_list_is_a_record(tmp_path):
    content = '{"ids":[[1,2],[3,4]]}\n'
    assert exactly(tmp_path, "a.jsonl", content) == ["1 2", "3 4"]
    assert exactly(tmp_path, "a.jsonl", content * 2) == ["1 2", "3 4"] * 2
    assert exactly(tmp_path, "a.parquet", parquet([[[1, 2], [3, 4]]])) == ["1 2", "3 4"]


def test_parquet_holds_conversations_too(tmp_path):
    records, _ = read_file(tmp_path, "a.parquet", parquet([chat("A", "B"), chat("C", "D")]))
    assert sharing_a_split(records) == [["A", "B"], ["C", "D"]]


def parquet(*columns, names=("text",), **options):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(list(columns), names=names), out, **options)
    return out.getvalue()


def test_parquet_as_people_write_it(tmp_path):
    twins = parquet(["x"], ["A B"], names=["text", "text"])
    assert exactly(tmp_path, "a.parquet", twins, column="2") == ["A B"]
    assert exactly(tmp_path, "a.parquet", parquet(["é B".encode()])) == ["é B"]
    assert exactly(tmp_path, "df.parquet.gzip", parquet(["A B"], compression="gzip")) == ["A B"]
    assert exactly(tmp_path, "a.parquet.gz", gzip.compress(parquet(["A B"]), mtime=0)) == ["A B"]


def test_parquet_that_is_not_text_is_refused(tmp_path):
    pairs = pyarrow.array([[("a", 1)]], pyarrow.map_(pyarrow.string(), pyarrow.int8()))
    with pytest.raises(InputError, match=r"row 1: .* is not text"):
        exactly(tmp_path, "a.parquet", parquet(pairs))
    with pytest.raises(InputError, match="row 2: not valid utf-8"):
        exactly(tmp_path, "a.parquet", parquet([b"a", b"\xff"]))
