"""From a string in a notebook: `train`, and `run` with `lines`."""

import pkgutil
import random
import re

import pandas
import pytest

import toksweep as api
from driving import (
    TINY,
    command,
    flags,
    motif_lines,
    round_trip,
    trained,
    without_snakemake,
    write_corpus,
)
from toksweep.corpus.in_memory import in_settings
from toksweep.reading.generators import INSTRUCTIONS

LINES = motif_lines(100)


def test_no_package_has_the_name_of_a_public_function():
    assert not {module.name for module in pkgutil.iter_modules(api.__path__)} & {*api.__all__}


def test_a_thousand_instructions_on_one_line_are_spanned_and_never_cut(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = " ".join(random.Random(0).choices(INSTRUCTIONS, k=1000))
    tokenizer = api.train(text, vocab_size=1000)
    tokens = tokenizer.encode(text).tokens
    assert all(re.fullmatch(r"(▁[A-D]:\d+)+", token) for token in tokens)
    assert "".join(tokens).split("▁")[1:] == text.split()
    assert len(tokens) < 1000
    assert tokenizer.get_vocab_size() <= 1000
    assert not list(tmp_path.iterdir())


def test_every_form_of_the_text_gives_the_sweeps_tokenizer(tmp_path):
    expected = trained("atomic-bpe-tokenizers-600", LINES).to_str()
    file = write_corpus(tmp_path / "lines.txt", ["\ufeff" + LINES[0], *LINES[1:]])
    with file.open(encoding="utf-8") as opened:
        for form in ("\r\n".join(LINES), iter(LINES), pandas.Series([*LINES, None]), opened):
            assert api.train(form, 600).to_str() == expected


def test_molecules_are_taken_as_atoms():
    molecules = [f"CC(=O){'N' * n}" for n in range(9)]
    assert api.train(molecules).to_str() == api.train(molecules, units="smiles").to_str()


def test_keywords():
    tokenizer = api.train(
        ["CCO", "c1ccccc1Cl"] * 5,
        400,
        units="smiles",
        algorithm="unigram",
        library="sentencepiece",
        preprocess=[{"replace": {"pattern": "O", "with": "N"}}],
        special_tokens=["[UNK]", "[PAD]"],
    )
    assert '"Unigram"' in tokenizer.to_str()
    assert round_trip(tokenizer, "CCO") == "CCN"
    assert tokenizer.token_to_id("[PAD]") == 1
    assert api.train(LINES, task="seq2seq").encode(LINES[0]).tokens[-1] == "</s>"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.train(LINES, 10), "use a size of at least"),
        (lambda: api.train(""), "holds no unit"),
        (lambda: api.train(__file__), "is a path"),
        (lambda: api.train(pandas.DataFrame({"a": LINES, "b": LINES})), "one column"),
        (lambda: api.train([["A:1", "B:2"]]), "line 1: .* is not text"),
        (lambda: api.train(["a", b"b"]), "line 2: b'b' is not text"),
        (lambda: api.train(["a\ud800"]), "line 1: half of a surrogate pair"),
        (lambda: api.train(LINES, strategy="atomik"), "Did you mean atomic"),
        (lambda: api.train(LINES, strategy=["atomic", "whitespace"]), "strategy: expected text"),
        (
            lambda: api.train(LINES, strategy="atomic", algorithm="wordpiece"),
            "strategy='whitespace'",
        ),
        (lambda: api.run(corpus=" ".join(LINES)), r"lines=\.\.\."),
        (lambda: api.run(" ".join(LINES)), r"lines=\.\.\."),
        (lambda: api.run(corpus="a.txt", lines=LINES), "one of them"),
        (lambda: api.run(corpus=7), "corpus: 7 is not a path"),
        (lambda: api.run(corpus=[None]), "is not a path"),
        (lambda: api.run(out=None), "out: None is not a path"),
        (lambda: api.load_leaderboard(None), "sweep: None is not a path"),
        (lambda: api.run(cores="two"), "at least 1"),
        (lambda: api.run(cores=0), "at least 1"),
        (lambda: api.run(cores=1.5), "at least 1"),
        (lambda: api.run(settings=["seed=1"]), "give a dict"),
    ],
)
def test_a_wrong_call_names_the_way_out(call, message):
    with pytest.raises(api.InputError, match=message) as refusal:
        call()
    assert len(str(refusal.value)) < 300


def test_a_sweep_of_lines_warns_shows_progress_and_reproduces_from_its_copy(tmp_path, capsys):
    with pytest.warns(UserWarning, match="the winner is uncertain") as raised:
        folder = api.run(lines=pandas.Series(LINES), out=tmp_path, settings=TINY, progress=True)
    assert "Training" in capsys.readouterr().err
    assert {str(warning.message) for warning in raised} >= {
        *api.load_leaderboard(folder).attrs["warnings"]
    }
    stored = [line for file in folder.glob("corpus/*.txt") for line in file.read_text().split("\n")]
    assert sorted(filter(None, stored)) == sorted(LINES)
    moved = folder.rename(tmp_path / "moved")
    assert "Reproduced" in command("reproduce", moved, cwd=tmp_path).stdout


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("cores", ["2", "all", None])
def test_run_takes_its_arguments_as_they_come_from_a_script(tmp_path, cores):
    settings = TINY | {"corpus.generator": {"lines": 60, "motifs": 10}}
    with without_snakemake():
        folder = api.run(None, corpus=None, out=tmp_path, cores=cores, settings=settings)
    assert api.measure(folder / "best", ["A:1"], train=["A:1"], preprocess=())["roundtrip"] == 1
    again = ["--out", tmp_path, "--cores", "all", "--verbose"]
    assert "Winner" in command("run", *flags(settings), *again, cwd=tmp_path).stdout
    assert issubclass(api.InputError, api.SweepError)


@pytest.mark.parametrize(
    ("lines", "settings"),
    [
        (LINES, {"sweep.strategies": "bytelevel", "sweep.algorithms": "unigram"}),
        (LINES, {"baselines": ["./gone.json"]}),
        (["A:1"], {}),  # Only the job that reads it can refuse it.
    ],
)
def test_a_refused_run_leaves_no_copy_of_the_lines(tmp_path, lines, settings):
    with without_snakemake(), pytest.raises(api.InputError):
        api.run(lines=lines, out=tmp_path / "new" / "results", settings=TINY | settings)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore")
def test_a_refused_run_of_other_lines_leaves_the_sweep_as_it_was(tmp_path):
    settings = TINY | {"name": "mine", "select.require.fertility.max": 0}
    with without_snakemake(), pytest.warns(UserWarning, match="No winner"):
        folder = api.run(lines=LINES, out=tmp_path, settings=settings)
    (copy,) = (folder / "input").iterdir()
    with without_snakemake(), pytest.raises(api.InputError, match=r"^lines: too little text"):
        api.run(lines=["A:1"], out=tmp_path, settings=settings)
    assert list((folder / "input").iterdir()) == [copy]
    assert len(api.load_leaderboard(folder)) == 2


def test_an_error_of_run_advises_its_settings(tmp_path):
    (table := tmp_path / "two.csv").write_text("my text,b\n" + "x y,z w\n" * 50)
    with pytest.raises(api.InputError) as raised:
        api.run(corpus=table, out=tmp_path / "results")
    assert str(raised.value).endswith("Choose one: settings={'corpus.column': 'my text'}")


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        (
            "--set a.b=false, or --set c=[1,2].",
            "settings={'a.b': False}, or settings={'c': [1, 2]}.",
        ),
        ("(--set 'a=[]' --set b=0.9).", "(settings={'a': [], 'b': 0.9})."),
        ("use --set it", "use --set it"),
    ],
)
def test_options_are_reworded_as_settings(advice, expected):
    assert in_settings(advice) == expected
