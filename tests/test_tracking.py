"""Real MLflow stores and servers, read back through MLflow's client."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from tokenizers import Tokenizer

from driving import TOKSWEEP, TRACKED, free_port, motif_lines, stamps, sweep, wait_for, write_corpus
from toksweep.config.uri import redacted
from toksweep.measure.metrics import METRICS

shared = pytest.mark.xdist_group("finished")


def store(results):
    return f"sqlite:///{results / 'mlflow.db'}"


def runs_in(uri):
    client = MlflowClient(uri)
    return client.search_runs([client.get_experiment_by_name("corpus").experiment_id])


def champion(uri, folder):
    mlflow.set_tracking_uri(uri)
    try:
        model = "models:/corpus@champion"
        return Path(mlflow.artifacts.download_artifacts(model, dst_path=str(folder)))
    finally:
        mlflow.set_tracking_uri(None)  # it sets a variable, which later sweeps would inherit


def versions(uri):
    return len(MlflowClient(uri, uri).search_model_versions())


@contextmanager
def serving(command, port, cwd):
    def answers():
        with suppress(OSError):
            return (
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).status == 200
            )

    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(
        list(map(str, command)), cwd=cwd, env=environment, start_new_session=True
    )
    try:
        wait_for(answers)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@shared
def test_one_parent_and_a_child_for_each_variant(finished):
    uri = store(finished.folder.parent)
    client, runs = MlflowClient(uri), {run.info.run_name: run for run in runs_in(uri)}
    parent = runs.pop("corpus")
    assert runs.keys() == finished.rows.keys()
    assert parent.data.metrics["test_fertility"] == finished.choice["test"]["fertility"]
    artifacts = {file.path for file in client.list_artifacts(parent.info.run_id)}
    assert {"config.yaml", "leaderboard.csv", "report.html", "manifest.json"} <= artifacts
    (dataset,) = parent.inputs.dataset_inputs
    assert dataset.dataset.name == "corpus.txt"
    for name, row in finished.rows.items():
        run = runs[name]
        assert run.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert run.data.tags["version.mlflow"] == mlflow.__version__
        assert all(run.data.params[p] == row[p] for p in ("strategy", "library", "requested_size"))
        assert run.data.params["special_tokens"] == '["<pad>", "<unk>", "<s>", "</s>"]'
        assert all(run.data.metrics[metric] == float(row[metric]) for metric in METRICS)
        assert run.data.metrics["train_seconds"] > 0
        assert run.data.metrics["peak_memory_mb"] > 10
        assert run.inputs.dataset_inputs[0].dataset.digest == dataset.dataset.digest
        assert "tokenizer.json" in {file.path for file in client.list_artifacts(run.info.run_id)}


@shared
def test_the_champion_loads_by_its_alias(finished, tmp_path):
    loaded = Tokenizer.from_file(
        str(champion(store(finished.folder.parent), tmp_path) / "tokenizer.json")
    )
    assert (
        loaded.to_str()
        == Tokenizer.from_file(str(finished.folder / "best" / "tokenizer.json")).to_str()
    )


@shared
def test_ui_serves_the_store_and_stops_whole(finished):
    port = free_port()
    with serving([*TOKSWEEP, "ui", "--port", port], port, finished.folder.parents[1]) as server:
        assert len(runs_in(f"http://127.0.0.1:{port}")) == 13
        server.terminate()
        assert server.wait() == 0
        wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)), seconds=20)


def test_running_again_adds_only_what_is_new_and_removes_nothing(tmp_path, corpus):
    uri = store(sweep(tmp_path, **TRACKED).folder.parent)
    client, ours = MlflowClient(uri), {run.info.run_id for run in runs_in(uri)}
    noted = min(ours)
    client.set_tag(noted, "mlflow.note.content", "my note")
    mine = client.create_run(client.get_run(noted).info.experiment_id).info.run_id

    sweep(tmp_path, **TRACKED, **{"select.tolerance": 0.001})
    assert {run.info.run_id for run in runs_in(uri)} == ours | {mine}
    assert versions(uri) == 1

    wider = TRACKED | {
        "sweep.vocab_sizes": [300, 600],
        "select.objective": "vocab_size",
        "select.require": {},
    }
    assert sweep(tmp_path, **wider).choice["variant"] == "whitespace-bpe-tokenizers-300"
    assert (len(runs_in(uri)), versions(uri)) == (6, 2)
    assert (
        Tokenizer.from_file(
            str(champion(uri, tmp_path / "got") / "tokenizer.json")
        ).get_vocab_size()
        == 300
    )

    write_corpus(corpus, motif_lines(seed=1))
    sweep(tmp_path, **TRACKED)
    current = [run for run in runs_in(uri) if run.data.tags.get("toksweep.current") == "true"]
    assert (len(runs_in(uri)), len(current)) == (9, 3)
    assert client.get_run(noted).data.tags["mlflow.note.content"] == "my note"


def test_a_moved_folder_a_deleted_experiment_and_a_deleted_store_recover(tmp_path, corpus):
    (tmp_path / "before").mkdir()
    corpus.rename(tmp_path / "before" / "corpus.txt")
    trained = stamps(sweep(tmp_path / "before", **TRACKED).folder)
    project = (tmp_path / "before").rename(tmp_path / "after")
    uri = store(sweep(project, **TRACKED).folder.parent)
    assert (champion(uri, tmp_path / "got") / "tokenizer.json").exists()
    assert not (tmp_path / "before").exists()

    MlflowClient(uri).delete_experiment(runs_in(uri)[0].info.experiment_id)
    sweep(project, **TRACKED)
    assert len(runs_in(uri)) == 3

    (project / "results" / "mlflow.db").unlink()
    assert stamps(sweep(project, **TRACKED).folder) == trained
    with closing(sqlite3.connect(project / "results" / "mlflow.db")) as database:
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (3,)


def test_a_server_that_is_down_and_then_up_never_leaks_its_password(tmp_path, corpus):
    port, home = free_port(), tmp_path / "server"
    settings = TRACKED | {"tracking.uri": f"http://someone:hunter2@127.0.0.1:{port}"}
    down = sweep(tmp_path, "--verbose", status=1, **settings)
    assert f"could not log to MLflow at http://127.0.0.1:{port}" in down.stderr
    assert "Winner" in down.stdout
    trained = stamps(down.folder)

    home.mkdir()
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri",
        store(home),
        "--workers",
        "1",
    ]
    with serving([*command, "--host", "127.0.0.1", "--port", port], port, home):
        said = [down, sweep(tmp_path, "--verbose", **settings), sweep(tmp_path, **settings)]
        uri = f"http://127.0.0.1:{port}"
        assert (len(runs_in(uri)), versions(uri)) == (3, 1)
        assert (champion(uri, tmp_path / "got") / "tokenizer.json").exists()
    assert stamps(down.folder) == trained
    assert not any("hunter2" in run.stdout + run.stderr for run in said)
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("postgresql://me:p@ss/word@db/runs", "postgresql://db/runs"),
        ("https://host/?access_token=abc&x=1", "https://host/?access_token=***&x=1"),
        ("sqlite:////home/me@work/mlflow.db", "sqlite:////home/me@work/mlflow.db"),
    ],
)
def test_redaction(uri, shown):
    assert redacted(uri) == shown
