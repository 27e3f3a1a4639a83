"""JSON, Parquet, FASTA, FASTQ and SMILES files give their sequences, and nothing else."""

import gzip
import io
import json

import pandas
import pyarrow
import pyarrow.parquet
import pytest

from driving import real_corpus
from saved_files import exactly, read_file, records_and_reading, save
from toksweep.config.schema import Config, Corpus, Grid, Units
from toksweep.corpus.defaults import with_corpus_defaults
from toksweep.errors import InputError

SIXTY = [f"A{n} B" for n in range(60)]
FRAME = pandas.DataFrame({"text": SIXTY, "label": range(60)})
FASTA = ">one gène α\nATGG\nCC\n>two\n>three x\nTTaa\n"
FASTQ = "@one gène\nATGGCC\n+one gène\n@>IIII\n@two\n\n+\n\n@three x\nTTaa\n+\n+III\n"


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
    _, reading = read_file(tmp_path, "a.jsonl", '["A B", "C D"]\n["E F"]\n')
    assert "line 1 holds a list of texts" in reading.warnings[0]


@pytest.mark.parametrize("column", [None, "1"])
def test_json_records_of_another_shape_are_not_read_as_text(tmp_path, column):
    content = '{"text":"A B"}\n{"error":"timeout"}\n{"text":"C\\n\\tD"}\n'
    with pytest.raises(InputError, match=r"line 2 has 'error'.*--set corpus\.column=text"):
        exactly(tmp_path, "a.jsonl", content, column=column)
    records, reading = read_file(tmp_path, "a.jsonl", content, column="text")
    assert [record.text for record in records] == ["A B", "C\n\tD"]
    assert reading.passed_over == {"record with no text": 1}


def test_json_that_could_be_misread_is_refused_or_pointed_out(tmp_path):
    with pytest.raises(InputError, match="2 columns"):
        exactly(tmp_path, "a.json", '{"text": "A B", "notes": [{"by": "me"}]}')
    _, reading = read_file(tmp_path, "a.json", '{"by": "me", "t": ["CC", "CO"]}', column="t")
    assert "joined into one sequence" in reading.warnings[0]
    _, reading = read_file(tmp_path, "a.jsonl", '{"text": "A B"}\n"timeout"\n')
    assert "mixes objects with bare values" in reading.warnings[0]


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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.fa", FASTA),
        ("a.fna.gz", gzip.compress(FASTA.encode(), mtime=0)),
        ("a.FASTA", FASTA.replace("\n", "\r\n").encode("utf-16")),
        ("a.fa", "\ufeff; a comment\n\n" + FASTA.replace("GG\n", " GG \n\n").rstrip()),
        ("a.fa", FASTA.replace("\nCC", "\n   5 CC")),
        ("a.fq", FASTQ),
        ("a.fastq", "\ufeff\n" + FASTQ.replace("\n", "\r\n") + "\r\n\r\n"),
    ],
    ids=range(7),
)
def test_a_fasta_or_fastq_record_is_one_sequence(tmp_path, name, content):
    records, reading = read_file(tmp_path, name, content, keep_together="id")
    assert [(r.text, r.together) for r in records] == [("ATGGCC", "one"), ("TTaa", "three")]
    assert reading.passed_over == {"record with no text": 1}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.fa", "ACGT\n>one\nAC\n", "line 1: not valid FASTA"),
        ("a.fa", ">one\nAC>two\nGT\n", "line 2: not valid FASTA"),
        ("a.fa", ">one\nACΓT\n", "line 2: not valid FASTA"),
        ("a.fq", "@a\nAC\n+\nII\n@b\nACGT\n+\nII\n", "line 5: not valid FASTQ"),
        ("a.fq", "@a\nAC\n+\nII\n@b\nAC\n", "line 5: not valid FASTQ"),
        ("a.fq", FASTA, "line 1: not valid FASTQ"),
        ("a.smi", "mol1 CCO\n", "line 1: .*corpus.column"),
        ("a.smi", "C C ( = O ) O\n", "line 1: .*corpus.format=text"),
    ],
)
def test_a_broken_sequence_file_is_refused_at_its_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        exactly(tmp_path, name, content)


def test_fasta_under_another_name_is_pointed_out(tmp_path):
    content = ">one\nACGTACGTACGT\n"
    assert "corpus.format=fasta" in read_file(tmp_path, "a.txt", content)[1].warnings[0]
    assert exactly(tmp_path, "a.txt", content, format="fasta") == ["ACGTACGTACGT"]


def test_real_proteins_are_read_without_their_headers():
    path = real_corpus("proteins.faa")
    entries = ("\n" + path.read_text()).split("\n>")[1:]
    expected = ["".join(entry.split("\n")[1:]) for entry in entries]
    assert [record.text for record in records_and_reading(path)[0]] == expected


def test_a_smi_file_gives_the_molecules_only(tmp_path):
    content = "SMILES Name\n# a note\nC(=O)N compound_0\nOCCO\t1,2-ethanediol\nC#N\n[Na+],ion\n"
    records, reading = read_file(tmp_path, "a.smi", content)
    assert [record.text for record in records] == ["C(=O)N", "OCCO", "C#N", "[Na+]"]
    assert reading.passed_over == {"line of header": 1, "line of comment": 1}
    assert exactly(tmp_path, "a.smi", "id smiles\nethanol CCO\n", column="smiles") == ["CCO"]


@pytest.mark.parametrize(
    ("files", "given", "kind", "kmers"),
    [
        ({"a.fa": FASTA}, {}, "characters", [3, 4, 5, 6]),
        ({"a.fq": FASTQ}, {}, "characters", [3, 4, 5, 6]),
        ({"a.fa": FASTA, "README.txt": "Hi"}, {}, "characters", [3, 4, 5, 6]),
        ({"a.fa": ">ACGT\nMNINELLKDKDLKVTKY\n"}, {}, "characters", []),
        ({"a.fa": FASTA}, {"sweep": Grid(kmers=[])}, "characters", []),
        ({"a.fa": FASTA}, {"units": Units(kind="graphemes")}, "graphemes", []),
        ({"a.fa": FASTA}, {"units": Units(delimiter="-")}, "delimited", []),
        ({"a.smi.gz": "CCO\n"}, {}, "smiles", []),
        ({"a.txt": "ACGT\n"}, {}, "delimited", []),
    ],
)
def test_the_format_fills_only_what_is_unset(tmp_path, files, given, kind, kmers):
    save(tmp_path, files)
    config = with_corpus_defaults(Config(corpus=Corpus(path=[str(tmp_path)]), **given))
    assert (config.units.kind, config.sweep.kmers) == (kind, kmers)
