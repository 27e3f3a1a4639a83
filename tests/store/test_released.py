"""What users stored with each earlier release still opens, whole.

released/make.sh made each archive with the release's own code: 12cd167 for format 1, 0b6df90 for
format 2, and 9f79619 for format 3. Each has two sweeps, their MLflow store, and an export of each
with its refit.
"""

import json
import subprocess
import tarfile
import urllib.request
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from tokenizers import Tokenizer

import toksweep as api
from driving import TOKSWEEP, Run, command, flags, free_port, round_trip
from toksweep.config.load import load_config
from toksweep.config.uri import sqlite_uri
from toksweep.store.manifest import Results
from toksweep.tracking.connection import connected
from toksweep.tracking.saved_view import sweep_pages

TEXTS = {"molecules": "CC(=O)O", "instructions": "A:1 B:2 C:3"}
each_sweep = pytest.mark.parametrize("name", TEXTS)


def files_in(folder, pattern="*.*"):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob(pattern)}


@pytest.fixture(params=[1, 2, 3], ids="format {}".format)
def version(request):
    return request.param


@pytest.fixture
def project(version, tmp_path):
    with tarfile.open(Path(__file__).with_name("released") / f"format-{version}.tar.xz") as files:
        files.extractall(tmp_path / "project", filter="data")
    return tmp_path / "project"


@pytest.fixture
def untouched(project):
    """The project, whose tokenizers must all have the same bytes after the test."""
    before = files_in(project, "tokenizer*")
    yield project
    assert before.items() <= files_in(project, "tokenizer*").items()


def stored(project, name):
    return Run(project / "results" / name, "", "")


@each_sweep
def test_best_show_and_the_leaderboard(untouched, version, name):
    old = stored(untouched, name)
    assert json.loads((old.folder / "manifest.json").read_text())["format_version"] == version
    verdict = json.loads(command("best", old.folder, "--json", cwd=untouched).stdout)
    for key in ("variant", "objective", "runner_up"):
        assert verdict[key] == old.choice[key]
    assert old.choice["variant"] in command("best", old.folder, cwd=untouched).stdout
    assert old.choice["variant"] in command("show", old.folder, TEXTS[name], cwd=untouched).stdout
    board = api.load_leaderboard(old.folder)
    assert board.attrs["winner"] == old.choice["variant"]
    assert list(board.variant) == list(old.rows)
    assert list(board.fertility) == pytest.approx(
        [float(row["fertility"] or "nan") for row in old.rows.values()], nan_ok=True
    )


def test_the_stored_winner_stands_where_the_rule_of_today_picks_another(project):
    old = stored(project, "molecules")
    other = next(
        n for n, row in old.rows.items() if n != old.choice["variant"] and row["roundtrip"]
    )
    manifest = old.folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"winner": other}))
    for options in ([], ["--set", "model.context=64"]):
        said = command("best", old.folder, "--json", *options, cwd=project).stdout
        assert json.loads(said)["variant"] == other
    assert api.load_leaderboard(old.folder).attrs["winner"] == other


def test_best_picks_for_another_model_if_the_release_measured_what_that_needs(untouched, version):
    words = ["best", "results/molecules", "--set", "model.train_tokens=1e6"]
    done = command(*words, cwd=untouched, status=2 if version == 1 else 0)
    assert ("Repeat its `toksweep run`" if version == 1 else "Winner") in done.stdout + done.stderr


@each_sweep
def test_write_exports_the_same_tokenizer_again_even_over_the_old_export(untouched, name):
    old = stored(untouched, name)
    winner = (old.folder / "best" / "tokenizer.json").read_bytes()
    for folder in (untouched / "new", untouched / "exports" / name):
        command("best", old.folder, "--write", folder, cwd=untouched)
        assert (folder / "tokenizer.json").read_bytes() == winner
    written = json.loads((untouched / "new" / "choice.json").read_text())
    for metric in ("fertility", "known_split_rate", "roundtrip", "bits_per_unit"):
        assert written["test"][metric] == pytest.approx(old.choice["test"][metric])


@each_sweep
def test_the_winner_can_be_refitted(untouched, name):
    command("best", f"results/{name}", "--write", "new", "--refit", cwd=untouched)
    full = Tokenizer.from_file(str(untouched / "new" / "full" / "tokenizer.json"))
    assert round_trip(full, TEXTS[name]) == TEXTS[name]


@each_sweep
def test_the_winners_config_still_runs(untouched, name):
    old = stored(untouched, name)
    moved = ["--corpus", "molecules.csv"] * (name == "molecules")
    config = old.folder / "best" / "config.yaml"
    command("run", config, *moved, "--set", "tracking.enabled=false", cwd=untouched)
    assert list(stored(untouched, f"{name}-best").rows) == [old.choice["variant"]]


@each_sweep
def test_the_stored_corpus_is_read_whole(project, name):
    corpus = Results.open(stored(project, name).folder).layout.corpus
    on_disk = {
        split: (corpus.folder / f"{split}.txt").read_text().splitlines()
        for split in ("train", "validation", "test")
    }
    assert {split: [line.text for line in corpus.lines(split)] for split in on_disk} == on_disk
    assert [line.text for line in corpus.model_lines()] == on_disk["train"]
    assert len(corpus.training_lines()) == len(on_disk["train"])
    assert list(corpus.whole_records()) == on_disk["validation"]


def test_its_example_configs_still_load(project):
    files = list(project.glob("configs/*.yaml"))
    assert [load_config([file]).name for file in files] == [file.stem for file in files] != []


def champion(project, into):
    mlflow.set_tracking_uri(sqlite_uri(project / "results" / "mlflow.db"))
    try:
        folder = mlflow.artifacts.download_artifacts("models:/molecules@champion", dst_path=into)
    finally:
        mlflow.set_tracking_uri(None)
    return Path(folder, "tokenizer.json").read_bytes()


def test_a_run_over_it_loses_no_winner_and_no_mlflow_run(project, tmp_path):
    old = stored(project, "molecules")
    best, families = files_in(old.folder / "best"), {n.rpartition("-")[0] for n in old.rows}
    client = MlflowClient(sqlite_uri(project / "results" / "mlflow.db"))
    experiment = client.get_experiment_by_name("molecules").experiment_id
    before = {run.info.run_id: run.data.metrics for run in client.search_runs([experiment])}

    settings = {"corpus.column": "smiles", "units.kind": "smiles"}
    settings |= {"sweep.strategies": ["atomic"], "sweep.libraries": ["sentencepiece"]}
    done = command("run", "--corpus", "molecules.csv", *flags(settings), cwd=project)
    assert "previous/1" in done.stderr
    assert {
        n.rpartition("-")[0] for n, row in old.rows.items() if row["status"] == "ok"
    } == families
    assert files_in(old.folder / "previous" / "1") == best
    after = {run.info.run_id: run.data.metrics for run in client.search_runs([experiment])}
    assert before.items() <= after.items()
    winner = (old.folder / "best" / "tokenizer.json").read_bytes()
    assert champion(project, str(tmp_path / "after")) == winner


def test_ui_has_a_link_to_each_sweep(untouched):
    with connected(sqlite_uri(untouched / "results" / "mlflow.db")) as client:
        linked = {experiment.name for experiment, _ in sweep_pages(client)}
    assert linked == set(TEXTS)


@pytest.mark.slow
def test_ui_serves_the_stored_runs(untouched):
    port = free_port()
    words = [*TOKSWEEP, "ui", "--port", str(port)]
    with subprocess.Popen(words, cwd=untouched, stdout=subprocess.PIPE, text=True) as ui:
        try:
            link = next(line for line in ui.stdout if line.startswith("molecules: "))
            experiment = link.split("/experiments/")[1].split("/")[0].split("?")[0]
            search = urllib.request.Request(
                f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/search",
                json.dumps({"experiment_ids": [experiment]}).encode(),
                {"Content-Type": "application/json"},
            )
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(search, timeout=120) as answer:
                names = {run["info"]["run_name"] for run in json.load(answer)["runs"]}
        finally:
            ui.terminate()
    assert stored(untouched, "molecules").choice["variant"] in names
