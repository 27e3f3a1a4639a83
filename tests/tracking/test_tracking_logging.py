"""`log_sweep` on copies of one small sweep, into real SQLite stores."""

import csv
import json
import math
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import mlflow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlflow import MlflowClient

from driving import TINY, swept, write_corpus
from toksweep.config.objectives import LM_BITS
from toksweep.config.uri import destination, job_environment, sqlite_file, tracking_uri
from toksweep.errors import InputError, SweepError
from toksweep.store.files import write_record
from toksweep.store.language_models import LanguageModels, Run
from toksweep.store.leaderboard import Row
from toksweep.store.manifest import Results
from toksweep.tracking import log_sweep
from toksweep.tracking.connection import connected
from toksweep.tracking.contents import group_key
from toksweep.tracking.database import opened_store
from toksweep.tracking.receipt import is_logged

pytestmark = pytest.mark.xdist_group("logging")


def create_store(uri):
    with connected(uri):
        pass


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A results folder with a sweep of two variants, and a store that is still empty."""
    folder = tmp_path_factory.mktemp("logging")
    write_corpus(folder / "corpus.txt")
    out = swept(folder, **TINY).folder.parent
    # These are what a kill during the creation, and then a look for the store, leave behind.
    (out / ".mlflow.db.part").write_bytes(b"half a database")
    (out / "mlflow.db").touch()
    create_store(f"sqlite:///{out}/mlflow.db")
    return out


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "results")


@pytest.fixture
def uri(out):
    return f"sqlite:///{out}/mlflow.db"


@pytest.fixture
def results(out):
    return Results.open(out / "corpus")


def runs(uri, run_ids):
    return {run.info.run_name: run for run in map(MlflowClient(uri).get_run, run_ids)}


def champion(uri):
    return MlflowClient(uri, uri).get_model_version_by_alias("corpus", "champion")


def download(uri, model, folder):
    mlflow.set_tracking_uri(uri)
    try:
        return Path(mlflow.artifacts.download_artifacts(model, dst_path=str(folder)))
    finally:
        mlflow.set_tracking_uri(None)  # It sets a variable, which later sweeps would inherit.


def test_asking_whether_a_sweep_is_logged_does_not_import_mlflow(uri, results):
    code = (
        "import sys, toksweep.tracking.ui; from toksweep.tracking.receipt import is_logged; "
        "print(is_logged(sys.argv[1], sys.argv[2:]), 'mlflow' in sys.modules)"
    )
    command = [sys.executable, "-c", code, uri, *log_sweep(results, uri, "key")]
    assert subprocess.check_output(command, text=True) == "True False\n"


def test_the_champion_downloads_after_its_run_was_deleted_and_collected(
    uri, results, tmp_path, monkeypatch
):
    from mlflow.cli import gc

    run_ids, lost = log_sweep(results, uri, "key"), champion(uri).run_id
    MlflowClient(uri).delete_run(lost)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    gc.main(["--backend-store-uri", uri], standalone_mode=False)
    assert not list(tmp_path.rglob(f"{lost}/artifacts/*"))
    assert not is_logged(uri, run_ids)

    assert set(run_ids) - set(log_sweep(results, uri, "key")) == {lost}
    got = download(uri, "models:/corpus@champion", tmp_path / "got") / "tokenizer.json"
    assert got.read_bytes() == (results.layout.best / "tokenizer.json").read_bytes()


@pytest.mark.parametrize("lost", ["version", "model", "experiment", "artifacts"])
def test_a_champion_that_was_deleted_comes_back(uri, out, results, tmp_path, lost):
    run_ids, client = log_sweep(results, uri, "key"), MlflowClient(uri, uri)
    assert is_logged(uri, run_ids)
    {
        "version": lambda: client.delete_model_version("corpus", "1"),
        "model": lambda: client.delete_registered_model("corpus"),
        "experiment": lambda: client.delete_experiment("1"),
        "artifacts": lambda: shutil.rmtree(out / "mlartifacts"),
    }[lost]()
    assert not is_logged(uri, run_ids)
    assert log_sweep(results, uri, "key") == run_ids
    assert (download(uri, "models:/corpus@champion", tmp_path / "got") / "tokenizer.json").exists()


def test_a_version_follows_the_files_that_users_load(uri, results, tmp_path):
    file = results.layout.best / "tokenizer_config.json"
    first = file.read_text()
    second = json.dumps(json.loads(first) | {"model_max_length": 128})
    crowned = []
    for text in (first, second, first):
        file.write_text(text)
        log_sweep(results, uri, "key")
        crowned.append(int(champion(uri).version))
    assert crowned == [1, 2, 1]
    for number, text in ((1, first), (2, second)):
        got = download(uri, f"models:/corpus/{number}", tmp_path / str(number))
        assert (got / file.name).read_text() == text


def test_figures_change_and_lapse_within_a_run_and_a_users_own_metric_stays(uri, results):
    def with_figures(**figures):
        return replace(results, rows=[replace(row, figures=figures) for row in results.rows])

    client = MlflowClient(uri)
    run_ids = log_sweep(with_figures(fertility=2.0, length_p95=9.0, overflow_rate=0.5), uri, "key")
    client.log_metric(run_ids[1], "accuracy", 0.9)
    for _ in range(2):
        assert log_sweep(with_figures(fertility=2.0, length_p95=7.0), uri, "key") == run_ids
    metrics = client.get_run(run_ids[1]).data.metrics
    assert (metrics["length_p95"], metrics["accuracy"]) == (7.0, 0.9)
    assert math.isnan(metrics["overflow_rate"])
    for name, points in (("fertility", 1), ("length_p95", 2), ("overflow_rate", 2)):
        assert len(client.get_metric_history(run_ids[1], name)) == points


def test_balance_and_derived_are_logged_but_a_dropped_variant_is_no_run(uri, results):
    first, second = results.rows
    dropped = Row("late-600", "atomic", status="dropped", reason="far behind on a sample")
    rows = [replace(first, balance=0.0, derived=True), second, dropped]
    logged = runs(uri, log_sweep(replace(results, rows=rows), uri, "key"))
    assert [logged[row.variant].data.params.get("balance") for row in rows[:2]] == ["0.0", None]
    assert [logged[row.variant].data.tags["derived"] for row in rows[:2]] == ["true", "false"]
    assert dropped.variant not in logged


def test_a_run_whose_logging_was_killed_is_completed(uri, out, results):
    run_ids = log_sweep(results, uri, "key")
    MlflowClient(uri).update_run(run_ids[2], status="RUNNING")
    (file,) = out.glob(f"mlartifacts/*/{run_ids[2]}/artifacts/tokenizer.json")
    whole = file.read_bytes()
    file.write_bytes(whole[:10])
    assert log_sweep(results, uri, "key") == run_ids
    assert MlflowClient(uri).get_run(run_ids[2]).info.status == "FINISHED"
    assert file.read_bytes() == whole


def test_each_groups_metrics_are_logged_and_its_label_reads_back(uri, results):
    labels = ["en", "pt BR", "pt(BR)", "pt[BR]", "pt_BR_", "a/b", "..", "தமிழ்", "አማርኛ", "<b>'`"]
    labels += ["x" * 300, "x" * 301, "fertility"]
    variant = results.rows[0].variant
    with results.layout.groups.open("w", encoding="utf-8", newline="") as file:
        cells = [[variant, label, n, n / 100] for n, label in enumerate(labels)]
        csv.writer(file).writerows([["variant", "group", "fertility", "coverage"], *cells])
    logged = runs(uri, log_sweep(results, uri, "key"))
    parent, metrics = logged["corpus"], logged[variant].data.metrics
    read_back = {
        label: (metrics[f"{key}/fertility"], metrics[f"{key}/coverage"])
        for key, label in parent.data.tags.items()
        if key.startswith("group/")
    }
    assert read_back == {label: (n, n / 100) for n, label in enumerate(labels)}
    assert (metrics["group/en/fertility"], metrics["group/አማርኛ/fertility"]) == (0, 8)
    assert "groups.csv" in {f.path for f in MlflowClient(uri).list_artifacts(parent.info.run_id)}


@given(st.text(), st.text("a_-. /(", max_size=4))
def test_distinct_labels_give_distinct_keys(first, second):
    # A label may even be the very key of another.
    labels = {first, second, first + second, group_key(second).removeprefix("group/")}
    assert len(set(map(group_key, labels))) == len(labels)


def test_options_in_a_uri_are_not_part_of_the_files_name(out, results, monkeypatch):
    folder = out.parent / "what?a=1 100%41"
    folder.mkdir()
    (out / "mlflow.db").rename(folder / "m.db")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///m.db?timeout=30")
    uri = tracking_uri(None, out)
    assert is_logged(uri, log_sweep(results, uri, "key"))
    assert {path.name for path in folder.glob("[!.]*")} == {"m.db", "mlartifacts"}
    assert set(out.parent.iterdir()) == {out, folder}
    with closing(sqlite3.connect(folder / "m.db")) as database:
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (3,)


@pytest.mark.parametrize(
    ("uri", "file"),
    [
        ("sqlite:////a/m.db?timeout=30&check_same_thread=false", "/a/m.db"),
        ("sqlite+pysqlite:////a/m.db", "/a/m.db"),
        ("sqlite:////a?b=c/%41/mlflow.db", "/a?b=c/%41/mlflow.db"),
        ("sqlite:////a/why?.db?timeout=1", "/a/why?.db"),
    ],
)
def test_the_file_of_an_sqlite_uri(uri, file):
    assert sqlite_file(uri) == Path(file)


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("databricks", "Databricks"),
        ("databricks://profile", "Databricks"),
        ("databricks-uc", "Unity Catalog"),
        ("arn:aws:sagemaker:us-east-1:000000000000:mlflow-tracking-server/x", "SageMaker"),
        ("file:///mlruns", "a folder"),
        ("sqlite:///:memory:", "SQLite file"),
        ("sqlite://", "SQLite file"),
        ("sqlite:///file:m.db?uri=true", "SQLite file"),
    ],
)
def test_a_uri_that_cannot_work_is_refused_up_front(uri, cause, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=rf"^tracking\.uri .*{cause}"):
        tracking_uri(uri, tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(InputError, match=f"^MLFLOW_TRACKING_URI .*{cause}"):
        tracking_uri(None, tmp_path)


def test_the_registry_variable_is_honoured(uri, out, results, tmp_path, monkeypatch):
    registry = f"sqlite:///{shutil.copy(out / 'mlflow.db', tmp_path / 'registry.db')}"
    before = destination(uri)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "sqlite:///registry.db")
    assert destination(uri) != before
    assert job_environment(uri)["MLFLOW_REGISTRY_URI"] == registry
    run_ids = log_sweep(results, uri, "key")
    assert champion(registry).run_id in run_ids
    assert not MlflowClient(uri, uri).search_registered_models()
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry)
    assert (download(uri, "models:/corpus@champion", tmp_path / "got") / "tokenizer.json").exists()


def test_a_registry_that_cannot_be_used_costs_only_a_warning(
    uri, results, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", str(tmp_path / "folder"))
    assert len(runs(uri, log_sweep(results, uri, "key"))) == 3
    (warning,) = capsys.readouterr().out.splitlines()
    assert warning.startswith("warning: ")
    monkeypatch.delenv("MLFLOW_REGISTRY_URI")
    advised = warning.partition("Load it from ")[2].partition(",")[0]
    assert (download(uri, advised, tmp_path / "got") / "tokenizer.json").exists()


def test_sweeps_that_share_a_store_all_count_as_logged(uri, results):
    other = replace(results, config=replace(results.config, name="other"))
    run_ids = log_sweep(results, uri, "key") + log_sweep(other, uri, "key")
    assert is_logged(uri, run_ids)


def test_a_moved_store_keeps_its_runs_takes_new_ones_and_can_move_back(uri, out, results, capsys):
    def log_in(folder):
        uri = f"sqlite:///{folder}/mlflow.db"
        run_ids = log_sweep(Results.open(folder / "corpus"), uri, "key")
        assert champion(uri).run_id in run_ids
        assert (download(uri, "models:/corpus@champion", folder / "got") / "choice.json").exists()
        return run_ids

    first = log_in(out)
    before = {name: run.data.metrics for name, run in runs(uri, first).items()}
    moved = out.rename(out.with_name("moved é"))
    moved_uri = f"sqlite:///{moved}/mlflow.db"
    assert not is_logged(moved_uri, first)
    second = log_in(moved)
    assert not set(first) & set(second)
    assert not out.exists()
    aside = capsys.readouterr().out.strip().rpartition("now in: ")[2]
    client = MlflowClient(moved_uri)
    kept = client.search_runs([client.get_experiment_by_name(aside).experiment_id])
    assert {run.info.run_name: run.data.metrics for run in kept} == before
    assert (log_in(moved), capsys.readouterr().out) == (second, "")

    assert log_in(moved.rename(out)) == first
    assert log_in(out.rename(moved)) == second


def test_every_registered_version_gives_its_files_after_each_move(uri, out, results, tmp_path):
    for length in (1, 2, 3):
        (results.layout.best / "tokenizer_config.json").write_text(f"[{length}]")
        log_sweep(results, uri, "key")
    client = MlflowClient(uri, uri)
    client.delete_model_version("corpus", "2")
    client.set_registered_model_alias("corpus", "served", "1")
    client.update_model_version("corpus", "1", "my note")
    for name in ("moved é", "moved again"):
        out = out.rename(out.with_name(name))
        uri = f"sqlite:///{out}/mlflow.db"
        log_sweep(Results.open(out / "corpus"), uri, "key")
        for n, (address, length) in enumerate({"/1": 1, "@served": 1, "/3": 3, "/4": 3}.items()):
            got = download(uri, f"models:/corpus{address}", tmp_path / f"{name} {n}")
            assert (got / "tokenizer_config.json").read_text() == f"[{length}]"
        client = MlflowClient(uri, uri)
        assert client.get_model_version("corpus", "1").description == "my note"
        assert 2 not in [int(v.version) for v in client.search_model_versions("name = 'corpus'")]


def test_a_store_that_is_reached_through_a_link_has_not_moved(uri, out, results):
    (link := out.with_name("link")).symlink_to(out)
    assert log_sweep(results, f"sqlite:///{link}/mlflow.db", "key") == log_sweep(
        results, uri, "key"
    )


def test_each_budget_of_confirm_keeps_its_own_loss_curve(uri, results):
    finalist, key = results.rows[0], "lm/validation_bits_per_unit/seed_0"
    confirmed = replace(results, rows=[replace(finalist, figures={LM_BITS: 1.0})])

    def log(curve):
        models = LanguageModels(1, 1.0, "cpu", 1, [Run(min(curve), 1, {"validation": curve})])
        write_record(results.layout.variant(finalist.variant).language_model, models)
        return log_sweep(confirmed, uri, "key")[1]

    unconfirmed = log_sweep(results, uri, "key")[1]
    long, short = [9.0, 7.0, 5.0], [8.0, 6.0]
    first, second, again = log(long), log(short), log(long)
    assert unconfirmed == first == again != second
    client = MlflowClient(uri)
    for run, curve, current in ((first, long, "true"), (second, short, "false")):
        points = [(point.step, point.value) for point in client.get_metric_history(run, key)]
        assert points == list(enumerate(curve, 1))
        assert client.get_run(run).data.tags["toksweep.current"] == current


def test_stores_are_copies_of_a_cached_one_unless_that_is_damaged_or_out_of_reach(
    tmp_path, monkeypatch
):
    def created(name):
        uri = f"sqlite:///{tmp_path}/{name}/mlflow.db"
        create_store(uri)
        (default,) = MlflowClient(uri).search_experiments()
        return default.artifact_location.startswith(str(tmp_path / name))

    def only_open(uri):
        with opened_store(uri):
            pass

    monkeypatch.setattr("toksweep.tracking.database.user_cache_path", lambda *_, **__: cache)
    (cache := tmp_path / "cache").mkdir()
    (damaged := cache / f"mlflow-{mlflow.__version__}-{'0' * 64}.db").write_text("half")
    assert created("first")
    (template,) = set(cache.iterdir()) - {damaged}
    with ThreadPoolExecutor() as writers:
        list(writers.map(only_open, [f"sqlite:///{tmp_path}/second/mlflow.db"] * 3))
    assert created("second")
    assert set(cache.iterdir()) == {damaged, template}

    cache = damaged / "not a folder"
    assert created("third")


def test_a_store_that_cannot_be_created_fails_the_logging(out, results):
    with pytest.raises(SweepError, match="could not log to MLflow"):
        log_sweep(results, f"sqlite:///{out}/mlflow.db/inside.db", "key")


def test_a_new_store_appears_whole_or_not_at_all(tmp_path, monkeypatch):
    def interrupted(_, draft):
        draft.write_bytes(b"half a database")
        raise KeyboardInterrupt

    uri = f"sqlite:///{tmp_path}/mlflow.db"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "copyfile", interrupted)
        create_store(uri)
    assert [file.name for file in tmp_path.iterdir() if file.suffix != ".lock"] == []
    create_store(uri)
    assert [found.name for found in MlflowClient(uri).search_experiments()] == ["Default"]


def test_a_stopped_sweeps_run_ends_as_killed_and_is_completed_if_it_comes_back(
    uri, results, monkeypatch
):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(MlflowClient, "log_artifact", interrupted)
        log_sweep(results, uri, "stopped")
    client = MlflowClient(uri)
    (parent,) = client.search_runs(["1"], "attributes.run_name = 'corpus'")
    stopped = parent.info.run_id
    log_sweep(results, uri, "other")
    assert client.get_run(stopped).info.status == "KILLED"
    assert log_sweep(results, uri, "stopped")[0] == stopped
    assert client.get_run(stopped).info.status == "FINISHED"
    assert "report.html" in [file.path for file in client.list_artifacts(stopped)]
