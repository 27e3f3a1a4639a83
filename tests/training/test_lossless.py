"""Every tokenizer gives back exactly the text that it was given."""

import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
import sentencepiece
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import toksweep
from driving import (
    FAMILIES,
    ROOT,
    TINY,
    command,
    flags,
    motif_lines,
    require,
    round_trip,
    trained,
    trained_json,
)
from toksweep.config.load import load_config
from toksweep.corpus.in_memory import marked_lines
from toksweep.export.sentencepiece_model import sentencepiece_model
from toksweep.export.task import transformers_settings
from toksweep.store.layout import Layout
from toksweep.units import units_of

pytestmark = pytest.mark.xdist_group("lossless")

SPACES = "\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u200a\u2028\u2029\u202f\u205f\u3000"
BLANKS = [*[" "] * 12, *"\n\n\t\t\r\v\f", "  ", "    ", "\r\n", "\n\n", "\n\t", "\n    ", *SPACES]
WORDS = ["A:1", "A:12", "Cl", "[nH]", "10mg", "x", ",", ", ", "é", "कि", "👩\u200d🔬"]
AWKWARD = [*"▁‸␣␟␛;|\0\x01\x02\x1c\ufeff", "␛0", "␛9", "<0x41>", "#version", "<s", "<S>"]
SPECIAL = ["<s>", "</s>", "<pad>"]
KINDS = {
    "delimited": {},
    "comma": {"units.delimiter": ", "},
    "tab": {"units.delimiter": "\t"},
    "line": {"units.delimiter": "\n"},
    **{
        kind: {"units.kind": kind}
        for kind in ("characters", "smiles", "graphemes", "alphanumeric", "text")
    },
    "pattern": {"units.kind": "pattern", "units.pattern": r"[A-Z]:\d+|\w+\s\w+|\s+x|#.*"},
    "bare special token": {"special_tokens": ["<pad>", "<unk>", "<s>", "</s>", "$", "<|é|>"]},
    "a step": {"preprocess": [{"replace": {"pattern": "ß{9}", "with": "ss"}}]},
}
WORDPIECE = ["whitespace-wordpiece-tokenizers", "presplit-wordpiece-tokenizers"]
VARIANTS = [*(f"{family}-640" for family in FAMILIES + WORDPIECE), "kmer-2"]


def texts(seed, count, parts, *, unseen=0.0):
    rng = random.Random(seed)

    def part():
        if rng.random() < unseen:
            # U+FFFD is left out, since a stream waits for the rest of a character that ends so.
            return chr(rng.choice([rng.randrange(0xD800), rng.randrange(0x10000, 0x110000)]))
        return rng.choice(rng.choice([BLANKS, parts]))

    return ["".join(part() for _ in range(rng.randint(0, 10))) for _ in range(count)]


PARTS = [*WORDS, *WORDS, *AWKWARD, *SPECIAL, *SPECIAL, "$", "<|é|>"]
TRAINING = [" ".join(PARTS), *texts(0, 40, WORDS)]
SEEN = texts(1, 60, PARTS)
ANY = SEEN + texts(2, 20, PARTS, unseen=0.2)


@cache
def saved(variant, kind):
    return trained_json(variant, TRAINING, **KINDS[kind])


def streamed(tokenizer, ids):
    stream = DecodeStream(skip_special_tokens=False)
    return "".join(stream.step(tokenizer, token) or "" for token in ids)


@pytest.mark.parametrize("kind", KINDS)
def test_any_text_comes_back_whole_or_streamed(kind):
    for variant in VARIANTS:
        tokenizer = Tokenizer.from_str(saved(variant, kind))
        for text in SEEN if "wordpiece" in variant else ANY:
            ids = tokenizer.encode(text).ids
            assert tokenizer.decode(ids, skip_special_tokens=False) == text, variant
            assert streamed(tokenizer, ids) == text, variant


READER = """
import json, sys, tokenizers
found = []
for file, lines in json.load(sys.stdin):
    try:
        tokenizer = tokenizers.Tokenizer.from_file(file)
        tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        ids = [list(tokenizer.encode(line).ids) for line in lines]
        found.append([ids, [tokenizer.decode(i, skip_special_tokens=False) for i in ids]])
    except Exception as error:
        found.append(str(error))
json.dump(found, sys.stdout)
"""


@pytest.mark.parametrize("version", ["0.13.3", "0.19.1", "1.0.0"])
def test_other_versions_of_tokenizers_agree_on_whitespace(version, tmp_path):
    installed = ROOT / ".venv" / "readers" / version
    require(installed.is_dir(), "other versions of tokenizers: make readers")
    # The library that trained a file plays no part here, and 0.13.3 has no bytes for Unigram.
    variants = [v for v in VARIANTS if "sentencepiece" not in v]
    variants = [v for v in variants if version != "0.13.3" or "bpe" in v or "wordpiece" in v]
    cases, lines = [(variant, kind) for variant in variants for kind in KINDS], SEEN[:25]
    jobs = [(str(tmp_path / f"{n}.json"), lines) for n in range(len(cases))]
    for n, case in enumerate(cases):
        (tmp_path / f"{n}.json").write_text(saved(*case), encoding="utf-8")
    output = subprocess.check_output(
        [sys.executable, "-c", READER],
        input=json.dumps(jobs).encode(),
        env=os.environ | {"PYTHONPATH": str(installed)},
    )
    for (variant, kind), found in zip(cases, json.loads(output), strict=True):
        finds_units = variant.startswith(("atomic", "presplit", "kmer"))
        if version == "1.0.0" and kind == "pattern" and finds_units:
            assert "Invalid escape" in found
            continue
        assert not isinstance(found, str), (variant, kind, found)
        ours = Tokenizer.from_str(saved(variant, kind))
        for line, ids, decoded in zip(lines, *found, strict=True):
            assert ids == ours.encode(line).ids, (variant, kind)
            # The export lists this: 1.0 reads a special token's own characters as bytes.
            in_bytes = variant.startswith(("bytelevel", "superword"))
            if not (version == "1.0.0" and in_bytes and "<|é|>" in line):
                assert decoded == line, (variant, kind)


@pytest.mark.parametrize("kind", ["delimited", "comma", "tab", "characters", "smiles", "pattern"])
def test_no_whitespace_makes_atomic_cut_a_known_unit(kind):
    units = load_config(settings=KINDS[kind]).units
    units = {"kind": units.kind, "delimiter": units.delimiter, "pattern": units.pattern}
    lines = [line for line in texts(3, 60, WORDS + SPECIAL) if line.strip()]
    for algorithm in ("bpe", "unigram"):
        tokenizer = Tokenizer.from_str(saved(f"atomic-{algorithm}-tokenizers-640", kind))
        found = toksweep.measure(tokenizer, lines, units=units, train=TRAINING)
        assert (found["known_split_rate"], found["roundtrip"]) == (0, 1)


LINES = motif_lines(80)
NAMES = ["".join(random.Random(n).choices("abcdefgh", k=5)) for n in range(60)]
CODE = [f"if {a}:\n        {b}\n            {a}" for a, b in pairwise(NAMES)]


@pytest.mark.parametrize("kind", ["delimited", "text"])
@pytest.mark.parametrize("family", FAMILIES)
def test_an_indent_is_learned(family, kind):
    tokenizer = trained(f"{family}-600", CODE, **{"units.kind": kind})
    # Of the eight spaces, the last may go with the next word.
    first_indent = tokenizer.encode(CODE[0].rpartition("\n")[0]).tokens
    assert any(re.search("[▁;Ġ]{7}", token) for token in first_indent)


@pytest.mark.parametrize("family", FAMILIES)
def test_special_tokens_keep_the_spaces_beside_them(family):
    tokenizer = trained(f"{family}-560", LINES)
    assert tokenizer.decode(tokenizer.encode("ab <s> cd").ids).split() == ["ab", "cd"]
    assert tokenizer.decode(tokenizer.encode("ab<s> cd <s>ef").ids).split() == ["ab", "cd", "ef"]
    assert round_trip(tokenizer, "price:<s>5</s>3") == "price:<s>5</s>3"
    if not family.startswith(("bytelevel", "superword")):
        inside = tokenizer.encode(LINES[0]).ids
        assert tokenizer.encode(f"<s> {LINES[0]} </s>").ids == [2, *inside, 3]
        assert tokenizer.decode([2, *inside, 3]) == LINES[0]


@pytest.mark.parametrize("strategy", ["whitespace", "delimiter", "atomic"])
def test_the_spacing_that_the_corpus_has_is_the_one_without_a_stray_id(strategy):
    tokenizer = trained(f"{strategy}-bpe-tokenizers-560", [f"<s>{line}</s>" for line in LINES])
    assert tokenizer.encode(f"<s>{LINES[0]}</s>").ids == [2, *tokenizer.encode(LINES[0]).ids, 3]
    assert [round_trip(tokenizer, text) for text in ANY] == ANY


LATE = ["A:1 <mask> C:12", "<mask>  C:12\n<mask>\tA:1 <mask>", "<s> <mask> <mask> </s>"]


@pytest.mark.parametrize("kind", ["delimited", "comma", "smiles", "a step"])
def test_a_special_token_that_is_added_later_keeps_its_spaces(kind):
    for variant in VARIANTS:
        tokenizer = Tokenizer.from_str(saved(variant, kind))
        tokenizer.add_special_tokens(["<mask>"])
        assert [round_trip(tokenizer, text) for text in LATE] == LATE, variant


@pytest.mark.parametrize("kind", ["delimited", "smiles"])
def test_transformers_gives_the_same_ids_and_text(kind, tmp_path):
    transformers = pytest.importorskip("transformers")
    config = load_config(settings=KINDS[kind])
    for variant in (variant for variant in VARIANTS if variant.endswith("bpe-tokenizers-640")):
        (tmp_path / "tokenizer.json").write_text(saved(variant, kind), encoding="utf-8")
        settings = transformers_settings(saved(variant, kind), config)
        (tmp_path / "tokenizer_config.json").write_text(settings)
        ours = Tokenizer.from_str(saved(variant, kind))
        theirs = transformers.PreTrainedTokenizerFast.from_pretrained(tmp_path)
        for text in ANY:
            assert (ids := theirs(text)["input_ids"]) == ours.encode(text).ids, variant
            assert theirs.decode(ids) == text, variant
        skipped = theirs.decode(theirs("ab <s> cd")["input_ids"], skip_special_tokens=True)
        assert skipped.split() == ["ab", "cd"]
        theirs.add_special_tokens({"mask_token": "<mask>"})
        assert [theirs.decode(theirs(text)["input_ids"]) for text in LATE] == LATE, variant


@pytest.mark.parametrize(
    ("strategy", "kind"),
    [("atomic", "delimited"), ("delimiter", "delimited"), ("delimiter", "comma")],
)
def test_the_sentencepiece_model_is_lossless_too(strategy, kind):
    file = saved(f"{strategy}-bpe-tokenizers-640", kind).replace(r"\u0000", "ǂ")  # It has no NUL.
    model = sentencepiece_model(file, load_config(settings=KINDS[kind]).syntax)
    theirs, ours = sentencepiece.SentencePieceProcessor(model_proto=model), Tokenizer.from_str(file)
    for text in texts(4, 200, WORDS + AWKWARD[:7], unseen=0.1):
        assert theirs.decode(theirs.encode(text)) == text
    for text in TRAINING[1:]:
        assert theirs.encode("x" + text) == ours.encode("x" + text).ids


@pytest.mark.parametrize("kind", ["delimited", "comma", "smiles", "characters"])
def test_collapse_whitespace_leaves_single_spaces(kind):
    for variant in (variant for variant in VARIANTS if variant.endswith("bpe-tokenizers-640")):
        tokenizer = trained(variant, TRAINING, **KINDS[kind], preprocess=["collapse_whitespace"])
        for text in texts(5, 60, WORDS + SPECIAL):
            spaced = text.replace("<", " <").replace(">", "> ")
            assert round_trip(tokenizer, text) == " ".join(spaced.split()), variant
            assert streamed(tokenizer, tokenizer.encode(text).ids) == " ".join(spaced.split())


def test_roundtrip_is_judged_against_the_raw_text():
    lines = ["def f():\n    return  1", " a  b ", "10\u202f000", "a b"]
    collapsing = trained("atomic-bpe-tokenizers-300", lines, preprocess=["collapse_whitespace"])
    assert toksweep.measure(collapsing, lines)["roundtrip"] == 1 / 4
    assert toksweep.measure(collapsing, lines, preprocess=["collapse_whitespace"])["roundtrip"] == 1
    assert toksweep.measure(trained("atomic-bpe-tokenizers-300", lines), lines)["roundtrip"] == 1


@pytest.mark.parametrize("family", ["whitespace-bpe", "delimiter-unigram", "bytelevel-bpe"])
def test_cuts_are_counted_in_the_right_place_after_any_whitespace(family):
    lines = [line for line in texts(6, 60, ["A:1", "A:12", "Cl", "10mg", "<s>"]) if line.strip()]
    tokenizer = trained(f"{family}-tokenizers-{265 if family == 'bytelevel-bpe' else 296}", lines)
    cut = []
    for line in lines:
        ids = tokenizer.encode(line).ids
        ends = {len(tokenizer.decode(ids[:n], skip_special_tokens=False)) for n in range(len(ids))}
        units = re.finditer(r"<s>|[^\s<]+", line)
        cut += [any(unit.start() < end < unit.end() for end in ends) for unit in units]
    assert 0 < sum(cut) < len(cut)
    found = toksweep.measure(tokenizer, lines, units="delimited")
    assert found["split_rate"] == pytest.approx(sum(cut) / len(cut))


def test_a_sweep_of_source_code_returns_unseen_files_and_counts_as_tokenizers_does(tmp_path):
    modules = sorted(Path(os.__file__).parent.glob("*.py"), key=lambda file: file.stat().st_size)
    (tmp_path / "code").mkdir()
    for module in [*modules[5:30], *modules[40:66]]:
        shutil.copy(module, tmp_path / "code")
    grid = TINY | {"sweep.strategies": ["bytelevel", "delimiter"]}
    command("run", "--corpus", "code", *flags(grid), cwd=tmp_path)
    layout = Layout(tmp_path / "results" / "code")

    winner = Tokenizer.from_file(str(layout.folder / "best" / "tokenizer.json"))
    for module in modules[30:36]:
        assert round_trip(winner, module.read_bytes().decode()).encode() == module.read_bytes()
    held_out = list(layout.corpus.whole_records("validation"))
    assert set(held_out) <= {module.read_text() for module in modules}
    assert layout.corpus.summary.split_lines["validation"] > len(held_out)  # Some were cut.
    assert any("\n    " in text for text in held_out)
    with (layout.folder / "leaderboard.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 2
    for row in rows:
        tokenizer = Tokenizer.from_file(str(layout.variant(row["variant"]).tokenizer))
        tokens = sum(len(tokenizer.encode(text).ids) for text in held_out)
        assert float(row["bytes_per_token"]) == pytest.approx(
            len("".join(held_out).encode()) / tokens
        )
        assert float(row["roundtrip"]) == 1


def test_a_huge_run_of_whitespace_is_cut_like_other_text():
    lines, _ = marked_lines(load_config(), ["a" + " \n\t\u3000" * 50_000 + "b"])
    assert [units_of(line) for line in lines] == [["a"], ["b"]]
    assert max(map(len, lines)) < 2000
