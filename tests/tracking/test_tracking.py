"""Real MLflow stores and servers, read back through MLflow's client."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import mlflow
import pytest
from mlflow import MlflowClient
from playwright.sync_api import sync_playwright
from tokenizers import Tokenizer

from driving import (
    SMALL,
    TOKSWEEP,
    TRACKED,
    Run,
    free_port,
    from_a_terminal,
    motif_lines,
    require,
    scheduled,
    stamps,
    sweep,
    swept,
    wait_for,
    write_corpus,
)
from toksweep.config.uri import redacted
from toksweep.measuring.metrics.definitions import METRICS
from toksweep.store.manifest import Results
from toksweep.tracking import log_sweep
from toksweep.tracking.receipt import is_logged

shared = pytest.mark.xdist_group("finished")


def store(results):
    return f"sqlite:///{results / 'mlflow.db'}"


def runs_in(uri, name="corpus"):
    client = MlflowClient(uri)
    return client.search_runs([client.get_experiment_by_name(name).experiment_id])


def champion(uri, folder, name="corpus"):
    mlflow.set_tracking_uri(uri)
    try:
        model = f"models:/{name}@champion"
        return Path(mlflow.artifacts.download_artifacts(model, dst_path=str(folder)))
    finally:
        mlflow.set_tracking_uri(None)  # It sets a variable, which later sweeps would inherit.


def versions(uri, name="corpus"):
    return len(MlflowClient(uri, uri).search_model_versions(f"name = '{name}'"))


@dataclass
class Served:
    uri: str
    results: Path
    printed: list[str]
    tags_before: dict[str, str]
    remote_settings: dict[str, object]
    while_down: Run


@pytest.fixture(scope="module")
def served(finished, tmp_path_factory):
    """`toksweep ui` on a copy of the finished sweep. It takes seconds to start, so tests share it.

    Before it starts, another sweep tries to log to its address.
    """
    home, port = tmp_path_factory.mktemp("served"), free_port()
    write_corpus(home / "corpus.txt")
    settings = TRACKED | {"name": "remote", "tracking.uri": f"http://me:hunter2@127.0.0.1:{port}"}
    down = sweep(home, "--verbose", status=1, **settings)

    # The copy is a store that has moved. Without its tags, the experiment is one of format 1.
    results = shutil.copytree(finished.folder.parent, home / "ui" / "results")
    client = MlflowClient(store(results))
    experiment = client.get_experiment_by_name("corpus")
    for tag in experiment.tags:
        client.delete_experiment_tag(experiment.experiment_id, tag)

    server = subprocess.Popen(
        [*TOKSWEEP, "ui", "--port", str(port)],
        cwd=results.parent,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        printed = [server.stdout.readline() for _ in range(3)]  # The links wait for the server.
        yield Served(f"http://127.0.0.1:{port}", results, printed, experiment.tags, settings, down)
    finally:
        server.terminate()
    assert server.wait() == 0
    wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)), seconds=20)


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
@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_ui_stops_quietly_on_ctrl_c_or_a_closed_terminal(finished, number):
    port = free_port()
    with from_a_terminal(["ui", finished.folder.parent, "--port", str(port)]) as ui:
        assert any(line.startswith("corpus: ") for line in ui.stdout)
        os.killpg(ui.pid, number)  # A terminal signals the whole group.
        said, _ = ui.communicate(timeout=60)  # It ends once no process holds the pipe.
    assert (ui.returncode, said) == (0, "")
    assert socket.socket().connect_ex(("127.0.0.1", port))


@shared
def test_ui_serves_a_moved_store_and_says_where_its_files_were(finished, served):
    assert len(runs_in(served.uri)) == len(finished.rows) + 1
    assert f"files in {finished.folder.parent}. Running a sweep again" in served.printed[2]
    tags = MlflowClient(served.uri).get_experiment_by_name("corpus").tags
    assert tags == served.tags_before
    assert tags["mlflow.experimentKind"] == "custom_model_development"


@shared
def test_ui_links_to_the_sorted_variants(finished, served):
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser")
    require(browser_path, "Chromium")
    objective = finished.choice["objective"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path)
        page = browser.new_page(viewport={"width": 2200, "height": 1000})
        # The page reaches only our server, and not MLflow's AI assistant there.
        page.route(
            lambda url: not url.startswith(f"{served.uri}/") or "/mlflow/assistant/" in url,
            lambda route: route.abort(),
        )
        page.goto(served.printed[1].removeprefix("corpus: "))
        page.locator(f".ag-cell[col-id='metrics.`{objective}`']").first.wait_for(timeout=90_000)
        names, winner = column(page, "attributes.`Run Name`"), column(page, "tags.`winner`")
        shown = {
            name: list(map(float, column(page, f"metrics.`{name}`")))
            for name in (objective, "vocab_size", "fertility", "known_split_rate", "roundtrip")
        }
        assert page.get_by_text("Model registry").is_visible()  # Only the training mode has it.
        browser.close()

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
    uri = store(swept(tmp_path, **TRACKED).folder.parent)
    client, ours = MlflowClient(uri), {run.info.run_id for run in runs_in(uri)}
    noted = min(ours)
    client.set_tag(noted, "mlflow.note.content", "my note")
    mine = client.create_run(client.get_run(noted).info.experiment_id).info.run_id

    swept(tmp_path, **TRACKED, **{"select.tolerance": 0.001})
    assert {run.info.run_id for run in runs_in(uri)} == ours | {mine}
    assert versions(uri) == 1

    wider = TRACKED | {
        "sweep.vocab_sizes": [300, 600],
        "select.objective": "vocab_size",
        "select.require": {},
    }
    assert swept(tmp_path, **wider).choice["variant"] == "whitespace-bpe-tokenizers-300"
    assert (len(runs_in(uri)), versions(uri)) == (6, 2)
    assert (
        Tokenizer.from_file(
            str(champion(uri, tmp_path / "got") / "tokenizer.json")
        ).get_vocab_size()
        == 300
    )

    write_corpus(corpus, motif_lines(seed=1))
    swept(tmp_path, **TRACKED)
    current = [run for run in runs_in(uri) if run.data.tags.get("toksweep.current") == "true"]
    assert (len(runs_in(uri)), len(current)) == (9, 3)
    assert client.get_run(noted).data.tags["mlflow.note.content"] == "my note"


@shared
def test_a_run_logs_a_moved_folder_and_a_deleted_store_again_and_trains_nothing(finished, tmp_path):
    project = shutil.copytree(finished.folder.parents[1], tmp_path / "moved")
    trained, uri = stamps(project / "results" / "corpus"), store(project / "results")
    moved = scheduled(project, **SMALL)
    assert f"was moved from {finished.folder.parent}" in moved.stdout + moved.stderr
    assert all(run.info.artifact_uri.startswith(project.as_uri()) for run in runs_in(uri))
    assert (champion(uri, tmp_path / "got") / "tokenizer.json").exists()

    (project / "results" / "mlflow.db").unlink()
    assert stamps(scheduled(project, **SMALL).folder) == trained
    with closing(sqlite3.connect(project / "results" / "mlflow.db")) as database:
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (len(trained) + 1,)


@shared
def test_a_server_that_is_down_and_then_up_never_leaks_its_password(served, tmp_path):
    down, uri = served.while_down, served.uri
    assert f"could not log to MLflow at {uri}" in down.stderr
    assert "Winner" in down.stdout
    home, trained = down.folder.parents[1], stamps(down.folder)

    said = [down, scheduled(home, "--verbose", **served.remote_settings)]
    assert stamps(down.folder) == trained
    said.append(swept(home, **served.remote_settings))
    assert (len(runs_in(uri, "remote")), versions(uri, "remote")) == (3, 1)
    assert (champion(uri, tmp_path, "remote") / "tokenizer.json").exists()
    assert not any("hunter2" in run.stdout + run.stderr for run in said)
    assert not [f for f in home.rglob("*") if f.is_file() and b"hunter2" in f.read_bytes()]


@shared
def test_a_server_without_a_registry_and_one_that_is_only_the_registry(
    served, tmp_path, monkeypatch, capsys
):
    server, results = served.uri, Results.open(served.while_down.folder)
    results = replace(results, config=replace(results.config, name="other"))
    with without_registry(server) as uri:
        run_ids = log_sweep(results, uri, "key")
    assert [MlflowClient(server).get_run(run).info.status for run in run_ids] == ["FINISHED"] * 3
    (warning,) = capsys.readouterr().out.splitlines()
    assert warning.startswith("warning: the runs are logged, but the winner is not registered")
    assert versions(server, "other") == 0

    local = store(tmp_path)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", server)
    run_ids = log_sweep(results, local, "key")
    assert MlflowClient(server).get_model_version_by_alias("other", "champion").run_id in run_ids
    assert (versions(local, "other"), capsys.readouterr().out) == (0, "")
    assert not is_logged(local, run_ids)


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
