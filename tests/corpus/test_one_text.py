"""The text that a sweep trains and measures on is the text that its tokenizers meet in use."""

import csv
import json
import random
from dataclasses import replace

import pyarrow
import pyarrow.parquet
import pytest
from tokenizers import Tokenizer

import toksweep
from driving import FAMILIES, TINY, measured, prepared, round_trip, trained, write_corpus
from toksweep.config import limits
from toksweep.config.load import load_config
from toksweep.corpus.in_memory import marked_lines
from toksweep.errors import InputError
from toksweep.store.corpus import SPLITS
from toksweep.training.plan import make_plan
from toksweep.units import UnitSyntax, units_of

ONE_VARIANT = {**TINY, "sweep.strategies": ["atomic"]}
CODE = [f"def f{n}(x):\n    if x:\n        return {n % 5}\n    return x" for n in range(80)]


def step(pattern, replacement):
    return {"replace": {"pattern": pattern, "with": replacement}}


def write_jsonl(folder, records):
    return write_corpus(folder / "c.jsonl", [json.dumps({"text": text}) for text in records])


def write_csv(folder, records):
    with (folder / "c.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([["text"], *zip(records)])
    return folder / "c.csv"


def write_parquet(folder, records):
    pyarrow.parquet.write_table(pyarrow.table({"text": records}), folder / "c.parquet")
    return folder / "c.parquet"


def write_text(folder, records):
    return write_corpus(folder / "c.txt", records)


def corpus_of(folder, records, **settings):
    return prepared(folder, write_jsonl(folder, records), **settings)[1].corpus


def all_lines(corpus):
    return [line for split in SPLITS for line in corpus.lines(split)]


def counted_and_real_tokens(config, layout, records):
    """The validation tokens by the sweep's figures, and by its saved file on these records."""
    (row,) = [row for row in measured(config, layout) if row.status == "ok"]
    lines = list(layout.corpus.lines("validation"))
    assert {line.text for line in lines} <= set(records)
    tokenizer = Tokenizer.from_file(str(layout.variant(row.variant).tokenizer))
    units = sum(len(units_of(line.marked)) for line in lines)
    assert row["roundtrip"] == 1
    real = sum(len(tokenizer.encode(line.text).ids) for line in lines)
    return round(row["fertility"] * units), real


def test_steps_see_the_line_breaks_of_a_record(tmp_path):
    settings = {**ONE_VARIANT, "preprocess": [step(r"\n", " ⏎ ")]}
    config, layout = prepared(tmp_path, write_jsonl(tmp_path, CODE), **settings)
    assert sorted(line.text for line in all_lines(layout.corpus)) == sorted(CODE)
    assert layout.corpus.summary.units == 80 * (8 + 3)
    counted, real = counted_and_real_tokens(config, layout, CODE)
    assert counted == real


PARTS = ["A:1", "b", "Cl", "É", "ﬁ", "10mg", "<s>", "<S>", "▁", ",", " ", " ", "  ", "\t", "\u00a0"]
STEPS = ["nfkc", "lowercase", "strip_accents", step(r"\n", " ⏎ "), step(r"^\S+ ", "")]
STEPS += [step(r"\t| {2}", "⇥"), step("b", "bb"), step(r"\s+$", ";")]
UNITS = [{"kind": kind} for kind in ("delimited", "characters", "smiles", "graphemes")]
UNITS += [{"kind": "alphanumeric"}, {"delimiter": ","}, {"delimiter": "\t"}]
UNITS += [{"kind": "pattern", "pattern": r"\w:\d|b+ b"}]


@pytest.mark.parametrize("write", [write_text, write_csv, write_jsonl, write_parquet])
@pytest.mark.parametrize("units", UNITS, ids=str)
def test_the_sweep_counts_the_tokens_that_the_file_gives(tmp_path, write, units):
    rng = random.Random(f"{write.__name__} {units}")
    parts = PARTS + ["\n", "\r\n", "\n\n"] * (write is not write_text)
    records = ["".join(rng.choices(parts, k=12)) + f"x{n % 9}" for n in range(80)]
    if write is write_csv:  # A cell's padding and CRLF are accidents of saving.
        records = [record.replace("\r\n", "\n").lstrip(" \t\n") for record in records]
    settings = {
        **TINY,
        "sweep.strategies": [rng.choice(["whitespace", "delimiter", "atomic", "presplit"])],
        "sweep.vocab_sizes": [3000],
        "units": units,
        "preprocess": rng.sample(STEPS, rng.randrange(4)),
    }
    config, layout = prepared(tmp_path, write(tmp_path, records), **settings)
    counted, real = counted_and_real_tokens(config, layout, records)
    assert counted == real


def test_a_step_does_not_run_again_on_the_pieces_of_a_record(tmp_path):
    records = [" ".join([f"id{n}", *(f"u{n}:{k}" for k in range(100))]) for n in range(5)]
    settings = {**ONE_VARIANT, "preprocess": [step(r"^\S+ ", "")], "sweep.vocab_sizes": [2000]}
    settings["units.kind"] = "delimited"
    config, layout = prepared(tmp_path, write_text(tmp_path, records), **settings)
    assert (layout.corpus.summary.units, layout.corpus.summary.lines_cut) == (500, 5)
    found = [unit for line in all_lines(layout.corpus) for unit in line.text.split()]
    assert sorted(found) == sorted(f"u{n}:{k}" for n in range(5) for k in range(100))
    assert [row["roundtrip"] for row in measured(config, layout)] == [1]


def test_a_step_can_match_across_the_place_of_a_cut(tmp_path):
    record = "keep /* " + "drop " * 2000 + "*/ " + " ".join(f"u{n % 97}" for n in range(3000))
    corpus = corpus_of(tmp_path, [record], preprocess=[step(r"/\*.*\*/", "")])
    assert corpus.summary.units == 3001


def test_line_breaks_and_indents_are_stored_and_measured_as_they_are(tmp_path):
    corpus = corpus_of(tmp_path, CODE)
    lines = all_lines(corpus)
    assert sorted(UnitSyntax().unmark(line.marked) for line in lines) == sorted(CODE)
    assert all(units_of(line.marked) == line.text.split() for line in lines)


@pytest.mark.parametrize("kind", ["text", "characters"])
def test_the_pieces_of_a_long_record_are_whole_lines_of_it(kind):
    config, record = load_config(settings={"units.kind": kind}), "\r\n\n".join(CODE)
    pieces = list(map(config.syntax.unmark, marked_lines(config, [record])[0]))
    assert len(pieces) > 3
    assert "".join(pieces) == record
    assert all(piece.endswith("\n") for piece in pieces[:-1])


CITIES = ["Paris", "New York", "Rome", "San José", "␉"]
JOURNEYS = ["\t".join(random.Random(n).choices(CITIES, k=5)) for n in range(80)]


def test_a_tab_can_be_the_delimiter(tmp_path):
    settings = {**ONE_VARIANT, "units.delimiter": "\t"}
    config, layout = prepared(tmp_path, write_text(tmp_path, JOURNEYS), **settings)
    assert (layout.corpus.summary.units, set(layout.corpus.inventory.known)) == (400, set(CITIES))
    (row,) = measured(config, layout)
    assert (row["roundtrip"], row["known_split_rate"], row["inventory_coverage"]) == (1, 0, 1)


@pytest.mark.parametrize("family", FAMILIES)
def test_tabs_decode_as_tabs(family):
    units = {"delimiter": "\t"}
    tokenizer = trained(f"{family}-450", JOURNEYS, units=units)
    for text in ("Paris\tNew York\tRome", "\tOslo\t\t␉ \t Rome\t"):
        assert round_trip(tokenizer, text) == text
    found = toksweep.measure(tokenizer, JOURNEYS[:5], units=units)
    assert (found["roundtrip"], found["coverage"]) == (1, 1)


@pytest.mark.parametrize("delimiter", ["\n", "  ", "\u3000"])
def test_any_whitespace_can_be_the_delimiter(tmp_path, delimiter):
    records = [f"New York{delimiter}b{n}" for n in range(3)]
    corpus = corpus_of(tmp_path, records, units={"delimiter": delimiter})
    assert (corpus.summary.units, corpus.inventory.known[0]) == (6, "New York")


@pytest.mark.parametrize(
    ("record", "units", "unit"),
    [
        ("MOV SEND", {}, "SEND"),
        ("END_IF a", {}, "END_IF"),
        ("<s>JMP:END</s>", {"kind": "delimited"}, "JMP:END"),
        ("a,THE END,b", {"delimiter": ","}, "THE END"),
        ("1SENDS2", {"kind": "alphanumeric"}, "SENDS"),
    ],
)
def test_a_special_token_inside_a_unit_is_refused(tmp_path, record, units, unit):
    special = ["PAD", "UNK", "END", "<s>", "</s>"]
    with pytest.raises(InputError, match=f"line 3: the special token 'END' cuts '{unit}'"):
        corpus_of(tmp_path, ["END", "b", record], special_tokens=special, units=units)


@pytest.mark.parametrize(
    ("record", "settings"),
    [
        ("a END b", {}),
        ("a,END,b", {"units.delimiter": ","}),
        ("1END2", {"units.kind": "alphanumeric"}),
        ("a;END;b", {"preprocess": [step(";", " ")]}),
    ],
)
def test_a_special_token_between_units_is_a_unit(tmp_path, record, settings):
    corpus = corpus_of(tmp_path, [record, "c", "d"], special_tokens=["UNK", "END"], **settings)
    assert corpus.summary.units == 5
    assert "special" not in " ".join(corpus.summary.warnings)


def test_punctuation_that_is_a_special_token_is_counted_where_it_cuts(tmp_path):
    corpus = corpus_of(tmp_path, ["$ a", "US$ b", "c$d"], special_tokens=["$"])
    assert any(
        "line 2: the special token '$' cuts 'US$'" in warning and "2 times" in warning
        for warning in corpus.summary.warnings
    )


@pytest.mark.parametrize("kind", ["delimited", "characters"])
@pytest.mark.parametrize(
    "steps", [[step(r"\d+", "<num>")], [step(r"\d+", "<NUM>"), "lowercase"], [step(r"\d+", "num")]]
)
def test_a_step_that_writes_a_special_token_is_refused(tmp_path, steps, kind):
    settings = {"special_tokens": ["<num>"], "preprocess": steps, "units.kind": kind}
    with pytest.raises(InputError, match="line 3: a replace step writes the special token '<num>'"):
        corpus_of(tmp_path, ["<num> a", "<NUM> b", "<12>"], **settings)


def test_known_units_are_limited_only_for_the_atomic_strategy(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "KNOWN_UNITS", 20)
    config, layout = prepared(tmp_path, write_corpus(tmp_path / "c.txt"))
    with pytest.raises(InputError, match="limit is 20"):
        make_plan(config, layout.corpus)
    without = replace(config, sweep=replace(config.sweep, strategies=["whitespace"]))
    assert make_plan(without, layout.corpus).variants
