"""best, show and reproduce."""

import inspect
import json
import shutil

import pytest
from tokenizers import Tokenizer

from driving import ROOT, TINY, command, motif_lines, stamps, swept, write_corpus

shared = pytest.mark.xdist_group("finished")


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "copy")


@shared
def test_best_picks_again_and_explains_each_better_variant(finished, copy):
    criteria = [
        "--objective",
        "fertility",
        "--set",
        "select.require.vocab_size.max=599",
        "--set",
        "tolerance=0",
    ]
    before = stamps(copy)
    verdict = json.loads(command("best", copy, *criteria, "--json", cwd=copy).stdout)
    rows = finished.rows
    allowed = [
        r for r in rows.values() if int(r["vocab_size"]) < 600 and float(r["known_split_rate"]) == 0
    ]
    least = min(float(row["fertility"]) for row in allowed)
    assert float(rows[verdict["variant"]]["fertility"]) == least
    assert set(verdict["ruled_out"]) == {
        name for name, row in rows.items() if float(row["fertility"]) < least
    }
    assert all("above" in reason for reason in verdict["ruled_out"].values())
    assert stamps(copy) == before


@shared
def test_best_writes_its_choice_out(copy, tmp_path):
    criteria = ["--objective", "vocab_size", "--set", "select.require={}"]
    said = command("best", copy, *criteria, "--write", "small", cwd=tmp_path).stdout
    winner = json.loads((tmp_path / "small" / "choice.json").read_text())["variant"]
    assert f"Winner: {winner}" in said
    assert (tmp_path / "small" / "tokenizer.json").read_bytes() == (
        copy / "variants" / winner / "tokenizer.json"
    ).read_bytes()
    (tmp_path / "small" / "choice.json").unlink()
    assert (
        "not written by toksweep"
        in command("best", copy, "--write", "small", cwd=tmp_path, status=2).stderr
    )


@shared
def test_best_refuses_what_would_need_training(copy):
    assert "only select.*" in command("best", copy, "--set", "seed=1", cwd=copy, status=2).stderr
    assert (
        "Did you mean fertility?"
        in command("best", copy, "--objective", "fertilty", cwd=copy, status=2).stderr
    )


@shared
def test_best_picks_for_another_model_without_training(finished, copy):
    def winner_for(tokens):
        words = ["--set", f"model.train_tokens={tokens}", "--json"]
        return json.loads(command("best", copy, *words, cwd=copy).stdout)["validation"]

    assert winner_for(10)["ngram_order"] < winner_for(10**9)["ngram_order"]
    refused = command("best", copy, "--set", "model.task=masked", cwd=copy, status=2)
    assert "tokenizers lack" in refused.stderr


@shared
def test_refit_knows_the_units_that_only_held_out_lines_have(finished, copy):
    train, validation, test = (
        set((copy / "corpus" / f"{s}.txt").read_text().split())
        for s in ("train", "validation", "test")
    )
    unseen = (validation | test) - train
    assert finished.choice["unknown_unit_types"] == len(unseen) > 0
    command("best", copy, "--refit", cwd=copy)
    full = Tokenizer.from_file(str(copy / "best" / "full" / "tokenizer.json"))
    assert all(full.encode(unit).tokens == [f"▁{unit}"] for unit in unseen)
    record = json.loads((copy / "best" / "full" / "choice.json").read_text())
    assert record["held_out_figures"] is False
    assert "test" not in record


@shared
def test_show_marks_cuts_and_prints_text_as_text(finished):
    said = command("show", finished.folder, "<s> [nH] [bold]=O \x1b[31m", cwd=ROOT).stdout
    assert said.startswith("<s> [nH] [bold]=O \\x1b[31m\n")
    assert "\x1b" not in said
    assert said.count("<s>│▁│[✂n✂H✂]│") == 3  # none of these characters was seen in training
    assert all(f"\n{strategy}-" in said for strategy in ("whitespace", "delimiter", "atomic"))


def test_reproduce_passes_only_on_a_match_and_names_the_cause(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    write_corpus(project / "corpus.txt")
    swept(project, **TINY)
    moved = project.rename(tmp_path / "moved")
    assert "Reproduced" in command("reproduce", "results/corpus", cwd=moved).stdout

    manifest = moved / "results" / "corpus" / "manifest.json"
    record = json.loads(manifest.read_text())
    record["versions"] |= {"toksweep": "0.2.0", "tokenizers": "0.1"}
    manifest.write_text(json.dumps(record))
    assert "Reproduced" in command("reproduce", "results/corpus", cwd=moved).stdout
    write_corpus(moved / "corpus.txt", motif_lines(seed=1))
    said = command("reproduce", "results/corpus", cwd=moved, status=1).stdout
    for part in (
        "atomic-bpe-tokenizers-600: another tokenizer",
        "corpus.txt changed",
        "tokenizers was version 0.1",
        "Install toksweep==0.2.0 tokenizers==0.1.",
    ):
        assert part in said

    (moved / "corpus.txt").unlink()
    assert "--corpus PATH" in command("reproduce", "results/corpus", cwd=moved, status=2).stderr


def test_the_reference_opens_and_names_no_machine_path():
    reference = ROOT / "results" / "reference"
    manifest = (reference / "manifest.json").read_text()
    assert '"/' not in manifest
    verdict = json.loads(command("best", reference, "--json", cwd=ROOT).stdout)
    assert verdict["variant"] == json.loads(manifest)["winner"]


def test_best_says_when_a_model_needs_sizes_that_the_same_run_then_trains(tmp_path):
    (tmp_path / "corpus.txt").write_text(inspect.getsource(inspect), encoding="utf-8")
    settings = {"units.kind": "text", "sweep.strategies": ["superword"], "tracking.enabled": False}
    tiny = swept(tmp_path, **settings)

    def best():
        words = ("best", tiny.folder, "--parameters", "7B", "--json")
        return json.loads(command(*words, cwd=tmp_path).stdout)

    assert any("sizes that were not trained" in warning for warning in best()["warnings"])
    small = tiny.choice["variant"]
    large = swept(tmp_path, "--parameters", "7B", **settings).choice
    assert int(large["variant"].split("-")[-1]) > int(small.split("-")[-1])
    assert (best()["variant"], best()["warnings"]) == (large["variant"], large["warnings"])
    assert any("too small to fill" in warning for warning in large["warnings"])
    report = (tiny.folder / "report.html").read_text(encoding="utf-8")
    assert "Which size suits a model of 7B parameters" in report


@pytest.mark.parametrize("count", ["7", "many", "B", "nan", "inf", "-1B", ""])
def test_a_model_size_that_is_no_such_thing_is_refused(tmp_path, count):
    said = command("best", "sweep", f"--parameters={count}", cwd=tmp_path, status=2).stderr
    assert "such as 124M" in said
