"""A corpus that is divided into parts reads exactly as it does whole."""

import gzip
import json

import pyarrow
import pyarrow.parquet
import pytest

from toksweep.config.load import load_config
from toksweep.corpus.allotment import allot
from toksweep.corpus.prepare import draw_part, survey_part
from toksweep.errors import InputError
from toksweep.reading import parts
from toksweep.reading.parts import Listing

# One text is longer than a part, so some slices hold the start of no line.
TEXTS = [f"línea {n} 文 " + "ab " * (3000 if n == 200 else n % 40) + "end" for n in range(500)]
JSON_LINES = [json.dumps({"text": text}, ensure_ascii=False) for text in TEXTS]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "SMALL_CORPUS_BYTES", 2000)


def read_in_parts(file, **settings):
    config = load_config(corpus=[str(file)], settings=settings)
    listing = Listing.of(config.corpus)
    allotment = allot(listing, [survey_part(part, config) for part in listing.parts], config)
    draws = [draw_part(part, n, allotment, config) for n, part in enumerate(listing.parts)]
    return [each.record for draw in draws for each in draw.drawn], listing, allotment


def parquet(row_group_size):
    sink = pyarrow.BufferOutputStream()
    table = pyarrow.table({"text": TEXTS})
    pyarrow.parquet.write_table(table, sink, row_group_size, compression="none")
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("name", "content", "is_sliced"),
    [
        ("c.txt", "\n".join(TEXTS).encode(), True),
        ("c.txt", ("\r\n".join(TEXTS) + "\r\n").encode("utf-8-sig"), True),
        ("c.txt", "\r".join(TEXTS).encode(), True),
        ("c.jsonl", "\n".join(JSON_LINES).encode(), True),
        ("c.parquet", parquet(7), True),
        ("c.parquet", parquet(500), True),
        ("c.txt", "\n".join(TEXTS).encode("utf-16"), False),
        ("c.txt", gzip.compress("\n".join(TEXTS).encode(), 0), False),
        ("c.json", json.dumps(TEXTS, indent=1).encode(), False),
        ("c.csv", "\n".join(["text", *TEXTS]).encode(), False),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_parts_give_every_record_once_with_its_number(tmp_path, name, content, is_sliced):
    (tmp_path / name).write_bytes(content)
    records, listing, allotment = read_in_parts(tmp_path / name)
    assert (len(listing.parts) > 5) == is_sliced
    assert [record.text for record in records] == TEXTS
    assert [record.number - (name == "c.csv") for record in records] == list(range(1, 501))
    reading = allotment.log.reading()
    assert [taken.count(name) for taken in reading.taken] == [1]
    assert reading.files_passed_over == []


def test_paragraphs_are_not_cut_between_parts(tmp_path):
    paragraphs = [f"{text}\nsecond line" for text in TEXTS]
    (tmp_path / "c.txt").write_text("\n\n".join(paragraphs))
    records, _, _ = read_in_parts(tmp_path / "c.txt", **{"corpus.record": "paragraph"})
    assert [record.text for record in records] == paragraphs


@pytest.mark.parametrize(
    ("bad", "cause"), [(b'{"text": oops}', "not valid JSON"), (b'"\xff"', "not valid utf-8")]
)
def test_an_error_in_a_late_part_names_its_line_in_the_file(tmp_path, bad, cause):
    lines = [line.encode() for line in JSON_LINES]
    (tmp_path / "c.jsonl").write_bytes(b"\n".join([*lines[:436], bad, *lines[436:]]))
    with pytest.raises(InputError, match=f"c.jsonl, line 437: {cause}"):
        read_in_parts(tmp_path / "c.jsonl")


def test_small_files_share_a_part(tmp_path):
    for n, text in enumerate(TEXTS):
        (tmp_path / f"{n:03}.txt").write_text(text)
    records, listing, _ = read_in_parts(tmp_path)
    assert [record.text for record in records] == TEXTS
    assert 5 < len(listing.parts) < 30
