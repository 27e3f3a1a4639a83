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
from toksweep.config import limits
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
        [*chat(PARTS, None), {"role": "assistant", "tool_calls": []}, *chat(" C\r\nD")],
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


CALL = {"name": "add", "arguments": '{"a": 1.5}'}
THOUGHT, ANSWER = {"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Yes"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"content": "Yes", "reasoning_content": "Hm"}, ["Hm", "Yes"]),
        ({"content": "Yes", "thinking": "Hm"}, ["Hm", "Yes"]),
        ({"content": [THOUGHT, ANSWER]}, ["Hm", "Yes"]),
        ({"content": [{"type": "text", "content": "Yes"}]}, ["Yes"]),
        ({"content": {"content_type": "text", "parts": ["Hm", "Yes"]}}, ["Hm", "Yes"]),
        ({"parts": [{"text": "Yes"}]}, ["Yes"]),
        ({"function_call": CALL}, [*CALL.values()]),
        ({"tool_calls": [{"id": "1", "type": "function", "function": CALL}]}, [*CALL.values()]),
        ({"content": [{"type": "tool_use", "name": "add", "input": {"a": 1.5}}]}, [*CALL.values()]),
        ({"parts": [{"functionCall": {"name": "add", "args": {"a": 1.5}}}]}, [*CALL.values()]),
        ({"content": [{"type": "tool_result", "content": [ANSWER]}]}, ["Yes"]),
        ({"role": "tool", "content": {"sum": [3, 4]}}, ['{"sum": [3, 4]}']),
        ({"role": "tool", "content": [3, 4]}, ["[3, 4]"]),
        ({"content": [{"type": "function_call_output", "output": {"sum": 7}}]}, ['{"sum": 7}']),
        ({"content": "Yes", "thought": "Hm"}, ["Hm", "Yes"]),
        ({"parts": [{"text": "Hm", "thought": True}]}, ["Hm"]),
        ({"parts": [{"executableCode": {"code": "3 + 4"}}]}, ["3 + 4"]),
        ({"tool_calls": [{"name": "add", "parameters": {"a": 1.5}}]}, [*CALL.values()]),
        ({"content": [{"toolUse": {"name": "add", "input": {"a": 1.5}}}]}, [*CALL.values()]),
        ({"content": [{"reasoningContent": {"reasoningText": {"text": "Hm"}}}]}, ["Hm"]),
        ({"text": "Yes"}, ["Yes"]),
    ],
    ids=range(21),
)
def test_chat_gives_all_that_a_model_is_trained_on(tmp_path, fields, expected):
    messages = [{"role": "assistant"} | fields]
    for name, content in {
        "a.jsonl": f"{json.dumps({'messages': messages})}\n" * 2,
        "a.parquet": parquet([messages] * 2),
    }.items():
        records, reading = read_file(tmp_path, name, content)
        assert [record.text for record in records] == expected * 2
        assert not reading.passed_over


def test_the_tools_beside_a_conversation_are_read_as_json(tmp_path):
    tool = {"type": "function", "function": {"name": "add", "description": "Adds two numbers."}}
    content = f"{json.dumps({'messages': chat('A'), 'tools': [tool] * 2})}\n" * 2
    with pytest.raises(InputError, match=r"--set corpus\.column=messages"):
        exactly(tmp_path, "a.jsonl", content)
    texts = exactly(tmp_path, "a.jsonl", content, column=["tools", "messages"])
    assert texts == [json.dumps(tool), json.dumps(tool), "A"] * 2


def test_what_chat_leaves_out_is_counted(tmp_path):
    messages = [*chat(PARTS), {"role": "assistant", "content": "C", "critique": "Too short"}]
    records, reading = read_file(tmp_path, "a.jsonl", f"{json.dumps(messages)}\n" * 2)
    assert [record.text for record in records] == ["A B", "C"] * 2
    assert reading.passed_over == {
        "part of type 'image_url' in a message": 2,
        "field 'critique' of a message": 2,
    }


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("limit", [50, 51, 64, 333])
def test_the_limit_on_a_record_is_no_limit_on_a_document(tmp_path, monkeypatch, indent, limit):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", limit)
    rows, numbers = FRAME.to_dict("records"), list(range(10**6, 10**6 + 99))
    for name, document in [("a.json", rows), ("a.jsonl", rows), ("a.json", {"data": rows})]:
        assert exactly(tmp_path, name, json.dumps(document, indent=indent), column="text") == SIXTY
    assert exactly(tmp_path, "a.json", json.dumps(numbers, indent=indent)) == [*map(str, numbers)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(SIXTY)[:-1], "line 1: not valid JSON"),
        (json.dumps(SIXTY) * 2, "not valid JSON .Extra data"),
        (json.dumps(SIXTY, indent=1).replace('"A50 B"', "oops"), "line 52: not valid JSON"),
        (json.dumps([*SIXTY, "x" * 60, *SIXTY]), "record 61: over 50 characters"),
        (json.dumps([*SIXTY, "x" * 900]), "record 61: over 50 characters"),
        (json.dumps([*SIXTY, SIXTY]), "record 61: over 50 characters"),
        (json.dumps({"data": SIXTY * 2}), "one JSON object of over 1,000 characters"),
    ],
    ids=range(7),
)
def test_a_large_document_is_refused_at_its_fault(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 50)
    monkeypatch.setattr(limits, "JSON_OBJECT_CHARACTERS", 1000)
    with pytest.raises(InputError, match=message):
        exactly(tmp_path, "a.json", content)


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
