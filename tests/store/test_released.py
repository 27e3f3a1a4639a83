"""What users made with the release of format 1 still opens, runs and reproduces.

The sweep and its MLflow store are made by that release's own code, taken from git history.
"""

import io
import json
import os
import shutil
import subprocess
import tarfile
import warnings
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from tokenizers import Tokenizer

import toksweep as api
from driving import ROOT, Run, flags, toksweep, write_corpus
from toksweep.config.load import load_config

RELEASE = "12cd167"
SETTINGS = {
    "corpus.column": "smiles",
    "units.kind": "smiles",
    "sweep.strategies": ["whitespace", "atomic"],
    "sweep.libraries": ["sentencepiece"],
}
RUN = ["run", "--corpus", "molecules.csv", *flags(SETTINGS)]
SWEEP = Path("results", "molecules")

pytestmark = pytest.mark.xdist_group("released")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the project's git history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def stored(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    lines = (release / "configs" / "samples" / "molecules.csv").read_text().splitlines()
    write_corpus(folder / "molecules.csv", lines[:200])
    old = os.environ | {"PYTHONPATH": str(release / "workflow")}
    toksweep(*RUN, cwd=folder, env=old)
    toksweep("best", SWEEP, "--write", "handed-over", "--refit", cwd=folder, env=old)
    assert json.loads((folder / SWEEP / "manifest.json").read_text())["format_version"] == 1
    return folder


@pytest.fixture
def project(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "project")


def files_of(project):
    return Run(project / SWEEP, "", "")


def champion(project, into):
    mlflow.set_tracking_uri(f"sqlite:///{project / 'results' / 'mlflow.db'}")
    try:
        folder = mlflow.artifacts.download_artifacts("models:/molecules@champion", dst_path=into)
    finally:
        mlflow.set_tracking_uri(None)
    return Path(folder, "tokenizer.json").read_bytes()


def test_best_show_and_the_leaderboard(project):
    old = files_of(project)
    verdict = json.loads(toksweep("best", SWEEP, "--json", cwd=project).stdout)
    assert (verdict["variant"], verdict["objective"]) == (old.choice["variant"], "bits_per_unit")
    assert verdict["runner_up"] == old.choice["runner_up"]
    assert old.choice["variant"] in toksweep("best", SWEEP, cwd=project).stdout
    assert old.choice["variant"] in toksweep("show", SWEEP, "CC(=O)O", cwd=project).stdout
    refused = toksweep("best", SWEEP, "--set", "model.train_tokens=1e6", cwd=project, status=2)
    assert "Repeat its `toksweep run`" in refused.stderr
    board = api.load_leaderboard(old.folder)
    assert list(board.variant) == list(old.rows)
    assert list(board.fertility) == pytest.approx(
        [float(r["fertility"]) for r in old.rows.values()]
    )


def test_write_and_refit_give_the_same_tokenizers_again(stored, project):
    for folder in ("new", "handed-over"):
        toksweep("best", SWEEP, "--write", folder, "--refit", cwd=project)
        for file in ("tokenizer.json", "full/tokenizer.json"):
            old = stored / "handed-over" / file
            assert (project / folder / file).read_bytes() == old.read_bytes()


def test_a_run_over_it_loses_no_variant_and_no_mlflow_run(stored, project, tmp_path):
    best = SWEEP / "best" / "tokenizer.json"
    assert champion(stored, str(tmp_path / "before")) == (stored / best).read_bytes()
    client = MlflowClient(f"sqlite:///{project / 'results' / 'mlflow.db'}")
    experiment = client.get_experiment_by_name("molecules").experiment_id
    before = {run.info.run_id: run.data.metrics for run in client.search_runs([experiment])}

    toksweep(*RUN, cwd=project)
    for name in files_of(stored).rows:
        assert files_of(project).rows[name]["status"] == "ok"
        assert Tokenizer.from_file(str(project / SWEEP / "variants" / name / "tokenizer.json"))
    after = {run.info.run_id: run.data.metrics for run in client.search_runs([experiment])}
    assert before.items() <= after.items()
    assert champion(project, str(tmp_path / "after")) == (project / best).read_bytes()


def test_its_example_configs_and_every_key_still_load(release, stored):
    for file in (release / "configs").glob("*.yaml"):
        assert load_config([file]).name == file.stem


def test_its_flags_and_api_calls(project):
    tiny = {"sweep.strategies": "atomic", "sweep.algorithms": "bpe", "tracking.enabled": False}
    tiny |= {"sweep.libraries": "tokenizers", "sweep.vocab_sizes": [400]}
    options = {"corpus": project / "molecules.csv", "out": project / "out", "cores": 1}
    with warnings.catch_warnings(action="ignore"):
        folder = api.run(None, settings=SETTINGS | tiny, **options)
    again = ["--out", "out", "--cores", "all", "--verbose", "--", "--dry-run"]
    assert "Winner" in toksweep(*RUN, *flags(tiny), *again, cwd=project).stdout
    figures = api.measure(folder / "best", ["CCO"], units="smiles", train=["CCO"], preprocess=())
    assert figures["roundtrip"] == 1
    assert issubclass(api.InputError, api.SweepError)
