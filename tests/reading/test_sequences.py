"""FASTA, FASTQ, SMILES and CoNLL-U files give their sequences, and nothing else."""

import gzip

import pytest

from driving import real_corpus
from saved_files import exactly, read_file, records_and_reading, save
from toksweep.config.load import load_config
from toksweep.corpus.defaults import settled
from toksweep.errors import InputError
from toksweep.reading.log import ReadingLog
from toksweep.reading.sources import main_records

FASTA = ">one gène α\nATGG\nCC\n>two\n>three x\nTTaa\n"
FASTQ = "@one gène\nATGGCC\n+one gène\n@>IIII\n@two\n\n+\n\n@three x\nTTaa\n+\n+III\n"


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
        ("a.fa", ">one\nAC>two\nGT\n", "record 1 .*not valid FASTA.*'>twoGT'"),
        ("a.fa", ">one\nACΓT\n", "record 1 .*not valid FASTA.*'ΓT'"),
        ("a.fa", ">one\nAC\n>two\nAC\n//\n", r"record 2 \('two'\).*'//'"),
        ("a.fq", "@a\nAC\n+\nII\n@b\nACGT\n+\nII\n", "line 8: not valid FASTQ"),
        ("a.fq", "@a\nAC\n+\nII\n@b\nAC\n", "line 7: not valid FASTQ"),
        ("a.fq", FASTA, "line 1: not valid FASTQ"),
        ("a.smi", "mol1 CCO\n", "line 1: .*corpus.column"),
        ("a.smi", "C C ( = O ) O\n", "line 1: .*corpus.format=text"),
    ],
)
def test_a_broken_sequence_file_is_refused_at_its_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        exactly(tmp_path, name, content)


def test_repeats_in_lower_case_are_pointed_out_until_a_step_joins_them(tmp_path):
    (said,) = read_file(tmp_path, "a.fa", ">one\nACGTacgt\n")[1].warnings
    assert "--set preprocess=lowercase" in said
    log = ReadingLog()
    config = load_config(corpus=[str(tmp_path / "a.fa")], settings={"preprocess": "lowercase"})
    assert [record.text for record in main_records(config, log)] == ["ACGTacgt"]
    assert log.reading().warnings == []
    assert read_file(tmp_path, "a.fa", ">ONE\nacgt\n")[1].warnings == []


def test_a_header_keeps_any_character(tmp_path):
    records, _ = read_file(tmp_path, "a.fa", ">one gène α😀\nAC\n", group="description")
    assert records[0].group == "gène α😀"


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
        ({"a.fa": FASTA}, {"sweep.kmers": []}, "characters", []),
        ({"a.fa": FASTA}, {"units.kind": "graphemes"}, "graphemes", []),
        ({"a.fa": FASTA}, {"units.delimiter": "-"}, "delimited", []),
        ({"a.smi.gz": "CCO\n"}, {}, "smiles", []),
        ({"a.txt": "ACGT\n"}, {"units.kind": "characters"}, "characters", []),
    ],
)
def test_the_format_fills_only_what_is_unset(tmp_path, files, given, kind, kmers):
    save(tmp_path, files)
    config = settled([], [str(tmp_path)], given).config
    assert (config.units.kind, config.sweep.kmers) == (kind, kmers)


def word(number, form, upos="X", misc="_"):
    return "\t".join([number, form, "_", upos, "_", "_", "_", "_", "_", misc]) + "\n"


TREEBANK = (
    "# newdoc id = d1\n# sent_id = s1\n# text = It  works = yes.\n"
    + word("1", "It", "PRON")
    + word("2", "works", "VERB")
    + "\n# newdoc id = d2\n"
    + word("1", "Va", "VERB")
    + word("2-3", "au")
    + word("2", "à", "ADP")
    + word("3", "le", "DET")
    + word("3.1", "unsaid")
    + word("4", "lit", "NOUN", "SpaceAfter=No")
    + word("5", "#", "SYM")
)


def test_a_treebank_gives_its_sentences_as_written(tmp_path):
    saved = TREEBANK.replace("\n", " \r\n").encode("utf-16")
    records, _ = read_file(tmp_path, "a.conllu", saved, keep_together="document")
    assert [(r.text, r.together) for r in records] == [
        ("It  works = yes.", "d1"),
        ("Va au lit#", "d2"),
    ]
    tags = ["PRON VERB", "VERB ADP DET NOUN SYM"]
    assert exactly(tmp_path, "a.conllu", TREEBANK, column="upos") == tags


def test_conllu_plus_has_the_fields_that_it_declares(tmp_path):
    plus = "# global.columns = FORM UPOS PARSEME:MWE\nRoom\tNOUN\t1\n#\tSYM\t*\n\nGo\tVERB\t*\n"
    assert exactly(tmp_path, "a.conllup", plus) == ["Room #", "Go"]
    for column in ("upos", "UPOS", "2"):
        assert exactly(tmp_path, "a.conllup", plus, column=column) == ["NOUN SYM", "VERB"]
    assert exactly(tmp_path, "a.conllup", plus, column="PARSEME:MWE") == ["1 *", "*"]
    assert exactly(tmp_path, "a.conllup", "# global.columns = FORM\nGo\non\n") == ["Go on"]
    for column in ("4", "lemma"):
        with pytest.raises(InputError, match=f"no column '{column}'.*form, upos, parseme:mwe"):
            exactly(tmp_path, "a.conllup", plus, column=column)
    with pytest.raises(InputError, match=r"line 7: global\.columns changes the fields"):
        exactly(tmp_path, "a.conllup", f"{plus}\n# global.columns = UPOS FORM\nX\ty\n")


def test_a_word_that_lacks_the_chosen_field_is_refused(tmp_path):
    plus = "# global.columns = FORM UPOS MISC\nGo\tVERB\t_\non\n"
    assert exactly(tmp_path, "a.conllup", plus) == ["Go on"]
    with pytest.raises(InputError, match=r"sentence 1: .*a word has no field 'upos'"):
        exactly(tmp_path, "a.conllup", plus, column="upos")


def test_only_space_after_itself_joins_two_words(tmp_path):
    first, second = "CorrectSpaceAfter=No", "Typo=Yes|SpaceAfter=No"
    content = word("1", "a", misc=first) + word("2", "b", misc=second) + word("3", "c")
    assert exactly(tmp_path, "a.conllu", content) == ["a bc"]


@pytest.mark.parametrize(
    "content",
    [
        TREEBANK + "\nplain words\n",
        TREEBANK + "\nEU\tB-ORG\n",
        TREEBANK + "\n" + word("1", "a") + word("1", "b"),
    ],
    ids=range(3),
)
def test_a_broken_treebank_is_refused_at_its_sentence(tmp_path, content):
    with pytest.raises(InputError, match="sentence 3: not valid CoNLL-U"):
        exactly(tmp_path, "a.conllu", content)


@pytest.mark.parametrize(
    ("form", "content", "first"),
    [
        ("fasta", ">one\nACGTACGTACGT\n", "ACGTACGTACGT"),
        ("fastq", FASTQ, "ATGGCC"),
        ("jsonl", '{"text": "A B"}\n', "A B"),
        ("conllu", TREEBANK, "It  works = yes."),
    ],
    ids=range(4),
)
def test_a_format_under_another_name_is_not_read_as_lines(tmp_path, form, content, first):
    with pytest.raises(InputError, match=rf"corpus\.format={form}"):
        exactly(tmp_path, "a.txt", content)
    assert exactly(tmp_path, "a.txt", content, format=form)[0] == first
    assert exactly(tmp_path, "a.txt", content, format="text")[0] == content.split("\n")[0]
