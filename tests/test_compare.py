"""`toksweep compare` and `toksweep.compare`. tests/measuring has the audit and the boundaries."""

import html
import json
import re
import shlex
import subprocess
import sys

import pytest
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer, models, normalizers

import toksweep
from bases import small_base
from driving import TINY, command, flags, motif_lines, write_corpus
from small_tokenizers import LINES, small, small_sentencepiece

NAMES = ["short.json", "long/tokenizer.json", "pieces.model"]
TEXT = ["--corpus", "corpus.txt", "--set", "units.kind=text"]
RUSSIAN = [f"{a} кошка сидит {b}" for a in ("эта", "моя", "твоя") for b in ("дома", "тут")] * 9


@pytest.fixture
def folder(tmp_path):
    write_corpus(tmp_path / "corpus.txt", LINES)
    (tmp_path / "long").mkdir()
    small(size=70).save(str(tmp_path / NAMES[0]))
    small(size=20).save(str(tmp_path / NAMES[1]))
    (tmp_path / NAMES[2]).write_bytes(small_sentencepiece())
    return tmp_path


def compare(folder, *arguments, status=0):
    return command("compare", *arguments, cwd=folder, status=status)


def as_json(folder, *arguments, status=0):
    return json.loads(compare(folder, *arguments, "--json", status=status).stdout)


def prose(done):
    return " ".join(done.stdout.split())


def tokens(tokenizer, lines=LINES):
    return sum(len(tokenizer.encode(line).ids) for line in lines)


def test_json_counts_as_the_libraries_do_and_nothing_is_written(folder):
    before = sorted(folder.rglob("*"))
    found = as_json(folder, *NAMES, "--corpus", "corpus.txt", "--set", "units.kind=delimited")
    pieces = SentencePieceProcessor(model_proto=small_sentencepiece()).encode(LINES)
    counts = [tokens(small(size=70)), tokens(small(size=20)), sum(map(len, pieces))]
    assert [each["tokenizer"] for each in found] == NAMES
    assert [each["tokens"] for each in found] == counts
    assert [each["fertility"] for each in found] == pytest.approx([n / 1200 for n in counts])
    assert {*found[1]["findings"][0]} == {"check", "message", "example"}
    assert sorted(folder.rglob("*")) == before


def test_it_starts_neither_snakemake_nor_mlflow(folder):
    script = (
        "import sys; from toksweep.cli import main; main(sys.argv[1:]); "
        "print({'snakemake', 'mlflow', 'pandas', 'toksweep.report.comparison'} & {*sys.modules})"
    )
    words = [sys.executable, "-c", script, "compare", NAMES[0], *TEXT]
    printed = subprocess.check_output(words, cwd=folder, text=True)
    assert printed.splitlines()[-1] == "{'toksweep.report.comparison'}"


@pytest.mark.parametrize(
    "options", [{}, {"train": LINES[50:], "units": "delimited"}, {"preprocess": ["lowercase"]}]
)
def test_the_figures_are_those_of_measure(options):
    tokenizers = [small(kind) for kind in ("bytes", "unigram", "wordpiece")]
    lines = [*LINES[:50], "the Ünknown  cat", "THE CAT SAT", "the cat<|endoftext|>"]
    table = toksweep.compare(tokenizers, lines, **options)
    assert list(table.tokenizer) == ["tokenizer 1", "tokenizer 2", "tokenizer 3"]
    for tokenizer, (_, row) in zip(tokenizers, table.iterrows(), strict=True):
        measured = toksweep.measure(tokenizer, lines, **options)
        assert row[table.select_dtypes("number").columns].to_dict() == pytest.approx(measured)


def test_preprocessing_is_done_for_a_tokenizer_that_does_not_do_it():
    tokenizer = small("bytes")
    found = toksweep.measure(
        tokenizer, ["THE CAT SAT"], units="delimited", preprocess=["lowercase"]
    )
    assert len(tokenizer.encode("THE CAT SAT")) > len(tokenizer.encode("the cat sat"))
    assert found["fertility"] == pytest.approx(len(tokenizer.encode("the cat sat")) / 3)


@pytest.mark.parametrize("function", ["measure", "compare"])
def test_an_error_in_python_advises_a_keyword(function):
    with pytest.raises(toksweep.InputError, match='units="') as raised:
        getattr(toksweep, function)(small("bytes"), ["a" * 20_000], units="delimited")
    assert "--set" not in str(raised.value)


def test_the_figures_are_those_of_a_sweeps_baseline(folder):
    def table(name, lines):
        rows = (f"{line.title()},{'ab'[n % 2]}" for n, line in enumerate(lines))
        write_corpus(folder / name, ["text,side", *rows])

    table("train.csv", LINES[:100]), table("held.csv", LINES[100:130]), table("t.csv", LINES[130:])
    settings = {"corpus.validation": "held.csv", "corpus.test": "t.csv", "corpus.column": "text"}
    settings |= {"corpus.group": "side", "preprocess": ["lowercase"], "units.kind": "delimited"}
    words = ["--corpus", "train.csv", *flags(settings)]
    command("run", *words, *flags(TINY | {"baselines": [NAMES[1]]}), cwd=folder)
    row = toksweep.load_leaderboard(folder / "results" / "train").set_index("variant")
    row = row.loc["baseline-long"].dropna()
    (found,) = as_json(folder, NAMES[1], *words)
    shared = found.keys() & set(row.index)
    assert shared >= {"fertility", "known_split_rate", "ngram_bits_per_unit", "parity", "roundtrip"}
    assert {key: found[key] for key in shared} == pytest.approx(row[list(shared)].to_dict())
    assert sorted(found["groups"]) == ["a", "b"]


def test_the_terminal_has_a_table_a_verdict_and_a_line(folder):
    (folder / "gold.tsv").write_text("walking\twalk @@ing\n")
    (folder / (long_name := "a-very-long-name-" * 4 + ".json")).write_text(small(size=30).to_str())
    done = compare(folder, *NAMES[:2], long_name, *TEXT, "--set", "corpus.gold=gold.tsv")
    lines = done.stdout.splitlines()
    top = next(n for n, line in enumerate(lines) if line.startswith("tokenizer "))
    assert max(map(len, lines[top : top + 4])) <= 80
    assert lines[top].split()[-1] == "F1"
    assert f"{tokens(small(size=20)):,}" in lines[top + 2].split()
    fewer = 1 - tokens(small(size=70)) / tokens(small(size=30))
    assert f"short.json suits this text best: it needs {fewer:.0%} fewer tokens" in prose(done)
    cut = next(line for line in lines if "│" in line).strip().replace("▁", " ").split("│")
    assert "".join(cut) in LINES
    assert cut == [small().decode([i]) for i in small().encode("".join(cut)).ids]
    assert "toksweep run" not in done.stdout


def test_it_says_which_units_it_chose(folder):
    write_corpus(folder / "motifs.txt")
    done = compare(folder, NAMES[0], "--corpus", "motifs.txt", "--json")
    assert "units of this corpus are the items between spaces" in done.stderr
    assert json.loads(done.stdout)[0]["split_rate"] == 1


def test_unknown_tokens_do_not_win_by_being_few():
    table = toksweep.compare({"words": small("wordpiece"), "bytes": small()}, RUSSIAN)
    assert table.tokens[0] < table.tokens[1]
    assert table.attrs["verdict"].startswith("bytes suits this text best")
    text = "".join(RUSSIAN)
    letters = len(text.replace(" ", "").encode()) / len(text.encode())
    assert f"fewer tokens, but loses {letters:.0%} of the text" in table.attrs["verdict"]


@pytest.mark.parametrize(
    ("shouted", "units", "verdict"),
    [
        (
            100,
            "text",
            r"lower suits .* It changes 50% of the lines\. If .* exactly, take exact, with",
        ),
        (1, "text", r"exact suits .* lower needs .* fewer tokens, but changes 1.0% of the lines"),
        (100, "delimited", r"exact suits .* but changes 50% of the lines"),
    ],
)
def test_a_tokenizer_that_changes_a_language_wins_only_by_far(shouted, units, verdict):
    lowering = small()
    lowering.normalizer = normalizers.Lowercase()
    lines = [*LINES[:100], *map(str.upper, LINES[:shouted])]
    table = toksweep.compare({"exact": small(), "lower": lowering}, lines, units=units)
    assert re.match(verdict, table.attrs["verdict"])


@pytest.mark.parametrize(
    ("lines", "settings", "added"),
    [
        (RUSSIAN, ["--set", "units.kind=text"], ["--set", "extend.base=short.json"]),
        (motif_lines(), [], []),
    ],
)
def test_it_ends_with_a_command_that_gains(folder, lines, settings, added):
    write_corpus(folder / "my text.txt", lines)
    words = ["--corpus", "my text.txt", *settings]
    last = shlex.split(compare(folder, NAMES[0], *words).stdout.splitlines()[-1])
    assert last == ["toksweep", "run", *words, *added]
    small_sweep = {"extend.add": 30, "tracking.enabled": False} if added else TINY
    command(*last[1:], *flags(small_sweep), cwd=folder)
    before, after = as_json(folder, NAMES[0], "results/my text/best", *words)
    assert after["tokens"] < before["tokens"] / 2


def test_unused_entries_come_with_the_command_that_removes_them(folder):
    small_base("gpt2").save(str(folder / "my base.json"))
    write_corpus(folder / "corpus.txt", RUSSIAN)
    done = compare(folder, "my base.json", *TEXT, "--report", "page.html")
    (line,) = (line for line in done.stdout.splitlines() if "toksweep prune" in line)
    assert line.strip() in html.unescape((folder / "page.html").read_text())
    assert not command(*shlex.split(line)[1:], cwd=folder).stderr
    before, after = as_json(folder, "my base.json", "pruned", *TEXT)
    assert after["tokens"] == before["tokens"] and after["vocab_size"] == 256 + 4


def test_it_suggests_no_extension_that_would_be_refused(folder):
    write_corpus(folder / "corpus.txt", RUSSIAN)
    Tokenizer(models.BPE({"?": 0}, [], unk_token="?")).save(str(folder / "plain.json"))
    for name, words in ("plain.json", TEXT), (NAMES[0], [*TEXT, "--set", "preprocess=[nfc]"]):
        last = compare(folder, name, *words).stdout.splitlines()[-1]
        assert shlex.split(last) == ["toksweep", "run", *words]


def test_a_tokenizer_that_fails_is_named_and_stops_no_other(folder):
    (folder / "broken.json").write_text('{"model": ')
    (folder / "broken.model").write_bytes(b"no model")
    Tokenizer(models.WordLevel({"the": 0}, "<unk>")).save(str(folder / "narrow.json"))
    names = ["absent.json", "broken.json", NAMES[0], "broken.model", "narrow.json"]
    causes = ["no tokenizer there", "EOF", None, "not a tokenizer that loads", "cannot encode"]
    done = compare(folder, *names, *TEXT, status=2)
    assert "Audit of short.json" in done.stdout
    found, errors = as_json(folder, *names, *TEXT, status=2), iter(done.stderr.splitlines())
    assert [each["tokenizer"] for each in found] == names
    for name, cause, each in zip(names, causes, found, strict=True):
        if cause:
            assert (error := next(errors)).startswith(f"error: {name}")
            assert cause in error
            assert cause in each["error"]
    assert found[2]["tokens"] == tokens(small())
    assert "absent.json" in compare(folder, "absent.json", *TEXT, status=2).stderr


def test_in_python_a_failure_is_a_warning_and_a_row():
    with pytest.warns(UserWarning, match="absent.json"):
        table = toksweep.compare(["absent.json", small()], LINES)
    assert (list(table.tokens.isna()), list(table.error.isna())) == ([True, False], [False, True])


@pytest.mark.parametrize(
    ("tokenizers", "lines", "message"),
    [
        (["absent.json"], LINES, "no tokenizer there"),
        (["results/typo/best"], LINES, "no tokenizer there"),
        ([], LINES, "got no tokenizer"),
        ([small()], "corpus.txt", "takes lines"),
        ([small()], ["", " "], "no text"),
    ],
)
def test_bad_arguments(tokenizers, lines, message):
    with pytest.raises(toksweep.InputError, match=message):
        toksweep.compare(tokenizers, lines)


def test_the_page_takes_the_place_of_no_other_file(folder):
    before = (folder / "corpus.txt").read_bytes()
    done = compare(folder, NAMES[0], *TEXT, "--report", "corpus.txt", status=2)
    assert "Name an .html file" in done.stderr
    assert (folder / "corpus.txt").read_bytes() == before


def test_a_large_text_is_sampled_and_that_is_said(folder):
    done = compare(folder, NAMES[0], *TEXT, "--set", "training.measure_mb=0.001", "--json")
    assert "a seeded sample of 150 records" in done.stderr
    assert 20 < json.loads(done.stdout)[0]["lines"] < 30


def test_token_text_cannot_steer_the_terminal(folder):
    write_corpus(folder / "corpus.txt", ["[bold]the[/] \x1b[2Jcat \u202egod \x9b31m"] * 3)
    small("wordpiece").save(str(folder / "[red]\x1b[1m.json"))
    done = compare(folder, NAMES[0], "[red]\x1b[1m.json", "\x1b[2J.json", *TEXT, status=2)
    assert not set("\x1b\x9b\u202e") & set(done.stdout + done.stderr)
    assert "[bold]the[/] \\x1b[2Jcat" in done.stdout
    assert "[red]\\x1b[1m.json" in done.stdout
