"""The exported files in the libraries that users load them with."""

import json
import os
import random
import subprocess
import sys
from functools import cache

import pytest
import sentencepiece
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from driving import FAMILIES, ROOT, TINY, TRAINERS, motif_lines, require, swept, trained_json
from toksweep.config.load import load_config
from toksweep.export.sentencepiece_model import NotExpressibleError, sentencepiece_model
from toksweep.export.task import for_task

LINES = motif_lines(200)
ODD = ["A:1\tB:2  C:3\nD:4 ", "é 語 🙂 never-seen", "▁ ; ␛ ␛1 <0x41> ‸"]


@pytest.mark.parametrize(
    "family", [f for f in FAMILIES if not f.startswith(("bytelevel", "superword"))]
)
def test_the_sentencepiece_model_gives_the_same_ids(family):
    saved = trained_json(f"{family}-600", LINES[:150])
    tokenizer = Tokenizer.from_str(saved)
    processor = sentencepiece.SentencePieceProcessor(
        model_proto=sentencepiece_model(saved, load_config().syntax)
    )
    assert [processor.pad_id(), processor.unk_id(), processor.bos_id(), processor.eos_id()] == [
        0,
        1,
        2,
        3,
    ]
    assert_same_ids(tokenizer, processor, LINES[150:] + ODD, family)
    with_other_ids = "  A:1\t語\u00a0 "
    assert processor.decode(processor.encode(with_other_ids)) == with_other_ids


def assert_same_ids(tokenizer, processor, lines, family):
    for line in lines:
        ours, theirs = tokenizer.encode(line).ids, processor.encode(line)
        scores = [sum(map(processor.get_score, ids)) for ids in (ours, theirs)]
        is_tie = "unigram" in family and scores[0] == pytest.approx(scores[1], abs=1e-3)
        assert ours == theirs or is_tie
        assert processor.decode(theirs) == line


@pytest.mark.parametrize("trainer", TRAINERS)
def test_dna_has_no_markers_and_a_sentencepiece_model(trainer):
    rng, settings = random.Random(0), {"units.kind": "characters"}
    reads = ["".join(rng.choices(["ACGT", "GATTACA", "C", "TT"], k=12)) for _ in range(80)]
    saved = trained_json(f"atomic-{trainer}-290", reads[:60], **settings)
    tokenizer = Tokenizer.from_str(saved)
    processor = sentencepiece.SentencePieceProcessor(
        model_proto=sentencepiece_model(saved, load_config(settings=settings).syntax)
    )
    assert "".join(processor.encode(reads[0], out_type=str)) == reads[0]
    assert_same_ids(tokenizer, processor, [*reads[60:], "ACGT  NNACGT", *ODD], trainer)


@pytest.mark.parametrize(
    ("variant", "reason"), [("kmer-2", "pattern"), ("whitespace-wordpiece-tokenizers-600", "WordP")]
)
def test_no_model_is_written_for_an_algorithm_that_sentencepiece_lacks(variant, reason):
    with pytest.raises(NotExpressibleError, match=reason):
        sentencepiece_model(trained_json(variant, LINES[:10]), load_config().syntax)


@pytest.mark.parametrize(
    ("strategy", "settings", "reason"),
    [
        ("atomic", {"preprocess": ["nfc"]}, "preprocess"),
        ("atomic", {"units.kind": "alphanumeric"}, "pattern"),
        ("presplit", {"units.kind": "alphanumeric"}, "pattern"),
        ("bytelevel", {}, "byte-level"),
    ],
)
def test_no_model_is_written_that_would_segment_differently(strategy, settings, reason):
    saved = trained_json(f"{strategy}-bpe-tokenizers-600", LINES, **settings)
    with pytest.raises(NotExpressibleError, match=reason):
        sentencepiece_model(saved, load_config(settings=settings).syntax)


@pytest.mark.parametrize("family", ["atomic-unigram-tokenizers", "atomic-bpe-tokenizers"])
def test_no_model_is_written_with_an_entry_that_sentencepiece_cannot_load(family):
    def model_with_a_unit_of(length):
        saved = trained_json(f"{family}-600", [*LINES[:20], *["x" * length] * 2])
        return sentencepiece_model(saved, load_config().syntax)

    # The unit's marker takes three more bytes.
    processor = sentencepiece.SentencePieceProcessor(model_proto=model_with_a_unit_of(7_996))
    assert len(processor.encode("x" * 7_996)) == 1
    with pytest.raises(NotExpressibleError, match="8,000 bytes, and SentencePiece allows 7,999"):
        model_with_a_unit_of(7_997)


def test_the_export_records_its_checks(tmp_path, corpus):
    finished = swept(tmp_path, **TINY)
    lines = len((finished.folder / "corpus" / "test.txt").read_text().splitlines())
    passed = {"loads": True, "lines": lines, "mismatches": 0}
    assert finished.choice["checks"] == dict.fromkeys(("tokenizers", "sentencepiece"), passed)


def test_transformers_keeps_the_preprocessing_and_the_special_tokens(tmp_path, corpus):
    run = swept(tmp_path, **TINY, preprocess=["lowercase"])
    tokenizer = AutoTokenizer.from_pretrained(run.folder / "best")
    assert [
        tokenizer.pad_token_id,
        tokenizer.unk_token_id,
        tokenizer.bos_token_id,
        tokenizer.eos_token_id,
    ] == [0, 1, 2, 3]
    batch = tokenizer([f"<s>{LINES[0]} .</s>", "<s>"], padding=True)
    long, short = batch["input_ids"]
    assert short == [2] + [0] * (len(long) - 1)
    assert sum(batch["attention_mask"][1]) == 1
    assert tokenizer.decode(long) == f"<s>{LINES[0].lower()} .</s>"
    assert "preprocess" in run.choice["checks"]["sentencepiece"]["reason"]
    assert not (run.folder / "best" / "tokenizer.model").exists()


READER = """
import json, sys, tokenizers
found = {"version": tokenizers.__version__}
for file, lines in json.load(sys.stdin).items():
    try:
        tokenizer = tokenizers.Tokenizer.from_file(file)
        tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        ids = [list(tokenizer.encode(line).ids) for line in lines]
        found[file] = [ids, [tokenizer.decode(i, skip_special_tokens=False) for i in ids]]
    except Exception as error:
        found[file] = str(error)
json.dump(found, sys.stdout)
"""
TEXT = [
    *LINES[:40],
    "Clc1[nH]c%12Br=O, 1000mg ,x",
    "ශ්\u200dරී क्षत्रिय น้ำ 한글 \u1112\u1161\u11ab 👩🏽\u200d🔬🇱🇰🇮🇳",
    " $A:1<s>\tCAFÉ  ﬁ </s>",
    "▁ ‸ ␣ ␛ <0x41> ; \0",
]
SETTINGS = {
    "delimited": {"special_tokens": ["<pad>", "<unk>", "<s>", "</s>", "$"]},
    "comma": {"units.delimiter": ","},
    "smiles": {"units.kind": "smiles", "model.task": "masked"},
    "characters": {"units.kind": "characters"},
    "graphemes": {"units.kind": "graphemes"},
    "alphanumeric": {
        "units.kind": "alphanumeric",
        "preprocess": [
            "nfkc",
            "lowercase",
            "strip_accents",
            {"replace": {"pattern": r"[:%]\d?", "with": "$0"}},
        ],
    },
    "own-units": {"units.kind": "pattern", "units.pattern": r"[A-D]:\d+"},
    "own-replace": {"preprocess": [{"replace": {"pattern": "[[:alpha:]]", "with": "x"}}]},
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, files = tmp_path_factory.mktemp("files"), {}
    for name, settings in SETTINGS.items():
        for family in FAMILIES:
            files[name, family] = folder / f"{name}-{family}.json"
            saved = trained_json(f"{family}-1300", TEXT, **settings, **{"sweep.max_token_units": 3})
            files[name, family].write_text(
                for_task(saved, load_config(settings=settings)), encoding="utf-8"
            )
    return files


@cache
def read(path, jobs):
    command, environment = [sys.executable, "-c", READER], os.environ | {"PYTHONPATH": path}
    return json.loads(subprocess.check_output(command, input=jobs.encode(), env=environment))


@pytest.mark.xdist_group("versions")
@pytest.mark.parametrize("version", ["0.13.3", "0.19.1", "1.0.0"])
def test_other_versions_of_tokenizers_give_the_same_ids(files, version):
    installed = ROOT / ".venv" / "readers" / version
    require(installed.is_dir(), "other versions of tokenizers: make readers")
    jobs = {
        str(file): TEXT + ["ü unseen 🚀"] * (version != "0.13.3" or "bpe" in family)
        for (_, family), file in files.items()
    }
    ours, theirs = (read(path, json.dumps(jobs)) for path in ("", str(installed)))
    assert theirs["version"] == version
    for (name, family), file in files.items():
        expected, found = ours[str(file)], theirs[str(file)]
        finds_units = family.startswith(("atomic", "presplit"))
        if version == "1.0.0" and (name == "own-replace" or (name == "own-units" and finds_units)):
            assert "Invalid escape" in found
            continue
        assert found[0] == expected[0], (name, family, found)
        if not (version == "1.0.0" and family.startswith(("bytelevel", "superword"))):
            assert found[1] == expected[1], (name, family)
