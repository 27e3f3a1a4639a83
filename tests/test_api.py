"""From a string in a notebook: `train`, and `run` with `lines`."""

import pkgutil
import random
import re

import pandas
import pytest

import toksweep as api
from driving import TINY, motif_lines, round_trip, toksweep, trained, write_corpus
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


def test_molecules_taken_whole_get_a_warning_that_names_the_keyword():
    with pytest.warns(UserWarning, match='units="smiles"'):
        api.train([f"CC(=O){'N' * n}" for n in range(9)])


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
    assert api.train(LINES, task="causal").encode(LINES[0]).tokens[-1] == "</s>"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.train(LINES, 10), "use a size of at least"),
        (lambda: api.train(""), "holds no unit"),
        (lambda: api.train(__file__), "is a path"),
        (lambda: api.train(pandas.DataFrame({"text": LINES})), "one column"),
        (lambda: api.train([["A:1", "B:2"]]), "line 1: .* is not text"),
        (lambda: api.train(["a", b"b"]), "line 2: b'b' is not text"),
        (lambda: api.train(["a\ud800"]), "line 1: half of a surrogate pair"),
        (lambda: api.train(LINES, strategy="atomik"), "Did you mean atomic"),
        (lambda: api.train(LINES, strategy=["atomic", "whitespace"]), "strategy: expected text"),
        (lambda: api.train(LINES, algorithm="wordpiece"), "strategy='whitespace'"),
        (lambda: api.run(corpus=" ".join(LINES)), r"lines=\.\.\."),
        (lambda: api.run(" ".join(LINES)), r"lines=\.\.\."),
        (lambda: api.run(corpus="a.txt", lines=LINES), "one of them"),
    ],
)
def test_a_wrong_call_names_the_way_out(call, message):
    with pytest.raises(api.InputError, match=message) as refusal:
        call()
    assert len(str(refusal.value)) < 300


def test_a_sweep_of_lines_warns_shows_progress_and_reproduces_from_its_copy(tmp_path, capsys):
    with pytest.warns(UserWarning, match="held-out") as raised:
        folder = api.run(lines=pandas.Series(LINES), out=tmp_path, settings=TINY, progress=True)
    assert "Training" in capsys.readouterr().err
    assert {str(warning.message) for warning in raised} >= {
        *api.load_leaderboard(folder).attrs["warnings"]
    }
    stored = [line for file in folder.glob("corpus/*.txt") for line in file.read_text().split("\n")]
    assert sorted(filter(None, stored)) == sorted(LINES)
    moved = folder.rename(tmp_path / "moved")
    assert "Reproduced" in toksweep("reproduce", moved, cwd=tmp_path).stdout
