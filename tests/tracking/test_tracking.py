"""Real MLflow stores and servers, read back through MLflow's client."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from playwright.sync_api import sync_playwright
from tokenizers import Tokenizer

from driving import (
    TOKSWEEP,
    TRACKED,
    free_port,
    motif_lines,
    require,
    stamps,
    sweep,
    wait_for,
    write_corpus,
)
from toksweep.config.uri import redacted
from toksweep.measuring.metrics import METRICS
from toksweep.store.manifest import Results
from toksweep.tracking import log_sweep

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
        mlflow.set_tracking_uri(None)  # It sets a variable, which later sweeps would inherit.


def versions(uri):
    return len(MlflowClient(uri, uri).search_model_versions())


@contextmanager
def serving(command, port, cwd, stdout=None):
    def answers():
        with suppress(OSError):
            return (
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).status == 200
            )

    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        stdout=stdout,
        text=True,
        start_new_session=True,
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
def test_ui_links_to_the_sorted_variants_and_stops_whole(finished, tmp_path):
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser")
    require(browser_path, "Chromium")
    # The copy is a store that has moved. Without its tags, the experiment is one of format 1.
    client = MlflowClient(store(shutil.copytree(finished.folder.parent, tmp_path / "results")))
    experiment = client.get_experiment_by_name("corpus")
    for tag in experiment.tags:
        client.delete_experiment_tag(experiment.experiment_id, tag)

    port, objective = free_port(), finished.choice["objective"]
    with serving([*TOKSWEEP, "ui", "--port", port], port, tmp_path, subprocess.PIPE) as server:
        link = next(line for line in server.stdout if line.startswith("corpus: ")).split()[1]
        runs = runs_in(f"http://127.0.0.1:{port}")
        assert len(runs) == len(finished.rows) + 1
        assert all(run.info.artifact_uri.startswith(tmp_path.as_uri()) for run in runs)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=browser_path)
            page = browser.new_page(viewport={"width": 2200, "height": 1000})
            # The page reaches only our server, and not MLflow's AI assistant there.
            ours = f"http://127.0.0.1:{port}/"
            page.route(
                lambda url: not url.startswith(ours) or "/mlflow/assistant/" in url,
                lambda route: route.abort(),
            )
            page.goto(link)
            page.locator(f".ag-cell[col-id='metrics.`{objective}`']").first.wait_for(timeout=90_000)
            names, winner = column(page, "attributes.`Run Name`"), column(page, "tags.`winner`")
            shown = {
                name: list(map(float, column(page, f"metrics.`{name}`")))
                for name in (objective, "vocab_size", "fertility", "known_split_rate", "roundtrip")
            }
            page.screenshot(path=tmp_path / "variants.png")
            assert page.get_by_text("Model registry").is_visible()  # Only the training mode has it.
            browser.close()
        server.terminate()
        assert server.wait() == 0
        wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)), seconds=20)

    assert client.get_experiment_by_name("corpus").tags == experiment.tags
    assert experiment.tags["mlflow.experimentKind"] == "custom_model_development"
    assert sorted(names) == sorted(finished.rows)
    assert shown[objective] == sorted(shown[objective])
    assert winner == [str(name == finished.choice["variant"]).lower() for name in names]
    for metric, values in shown.items():
        assert values == pytest.approx([float(finished.rows[name][metric]) for name in names])


def column(page, name):
    """The last line of each cell of one column in MLflow's table, from the top down."""
    cells = page.locator(f".ag-cell[col-id='{name}']").evaluate_all(
        "cells => cells.map(cell => [cell.getBoundingClientRect().top, cell.innerText])"
    )
    return [text.splitlines()[-1] for _, text in sorted(cells)]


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


def test_a_server_that_is_down_and_then_up_never_leaks_its_password(
    tmp_path, corpus, monkeypatch, capsys
):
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
        check_other_registries(uri, Results.open(down.folder), monkeypatch, capsys)
    assert stamps(down.folder) == trained
    assert not any("hunter2" in run.stdout + run.stderr for run in said)
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]


def check_other_registries(server, results, monkeypatch, capsys):
    """These checks need a real server too, and starting another would take many seconds."""
    results = replace(results, config=replace(results.config, name="other"))
    with without_registry(server) as uri:
        run_ids = log_sweep(results, uri, "key")
    assert [MlflowClient(server).get_run(run).info.status for run in run_ids] == ["FINISHED"] * 3
    (warning,) = capsys.readouterr().out.splitlines()
    assert warning.startswith("warning: the runs are logged, but the winner is not registered")
    assert versions(server) == 1

    local = store(results.layout.folder.parent)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", server)
    run_ids = log_sweep(results, local, "key")
    assert MlflowClient(server).get_model_version_by_alias("other", "champion").run_id in run_ids
    assert (versions(local), capsys.readouterr().out) == (0, "")


@contextmanager
def without_registry(server):
    """A gateway that passes tracking requests on to the server, and knows no registry."""

    class Gateway(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(404 if "model" in self.path.partition("artifacts/")[0] else 307)
            self.send_header("Location", server + self.path)
            self.end_headers()

        do_POST = do_PUT = do_GET

    with HTTPServer(("127.0.0.1", 0), Gateway) as gateway:
        threading.Thread(target=gateway.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{gateway.server_port}"
        finally:
            gateway.shutdown()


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
