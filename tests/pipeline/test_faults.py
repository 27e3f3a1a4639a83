"""Kills, crashes, limits and a full disk, each done for real."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from mlflow import MlflowClient

import toksweep as api
from driving import (
    TINY,
    TRACKED,
    flags,
    from_a_terminal,
    motif_lines,
    require,
    results_of,
    scheduled,
    stamps,
    sweep,
    swept,
    wait_for,
    without_snakemake,
    write_corpus,
)
from toksweep.pipeline.start import make_request, started

# One variant that takes seconds, so that there is time to hit it.
SLOW = TINY | {
    "sweep.strategies": ["delimiter", "atomic"],
    "sweep.algorithms": ["unigram"],
    "sweep.vocab_sizes": [1000],
}
SLOW_NAME, QUICK_NAME = "delimiter-unigram-tokenizers-1000", "atomic-unigram-tokenizers-1000"
WAYS = ["kill the group", "ctrl-c", "kill the command"]


@pytest.fixture
def start(tmp_path):
    processes = []

    def run(settings, **variables):
        words = ["run", "--corpus", "corpus.txt", *flags(settings)]
        processes.append(from_a_terminal(words, cwd=tmp_path, env=os.environ | variables))
        return processes[-1]

    yield run
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.stdout.close()
        process.wait()


def job(process, *words):
    """The processes of a running job: those that write to its log."""
    log = "/".join(("", "logs", *words)) + ".log"

    def writes(member):
        with suppress(psutil.Error):
            return any(file.path.endswith(log) for file in member.open_files())
        return False

    return list(filter(writes, process.children(recursive=True)))


def trainer(process, name):
    """The child that a family's step forks for its work."""
    members = job(process, "train", name.rpartition("-")[0])
    with suppress(psutil.Error):
        return next((member for member in members if member.parent() in members), None)
    return None


def alive(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    return list(filter(running, processes))


def logged(results, name):
    client = MlflowClient(f"sqlite:///{results / 'mlflow.db'}")
    return client.search_runs([client.get_experiment_by_name(name).experiment_id])


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    write_corpus(folder / "corpus.txt")
    return results_of(swept(folder, **TINY).folder)


@pytest.mark.parametrize(
    ("first", "is_tracked"),
    [(0, False), *(pytest.param(n, True, marks=pytest.mark.slow) for n in range(3))],
)
def test_stopped_at_each_stage_in_turn_it_resumes_to_the_same_result(
    tmp_path, corpus, start, unbroken, first, is_tracked
):
    """The ways to stop it take turns. The slow cases bring each of them to each stage."""
    settings = TRACKED if is_tracked else TINY
    results = tmp_path / "results"
    stages = [
        lambda process: (results / "corpus" / "corpus").exists(),  # Reading has begun.
        lambda process: job(process, "train", "atomic-bpe-tokenizers"),
        lambda process: (results / "corpus" / "verdict.json").exists(),  # So has the export.
        lambda process: (results / ".mlflow.db.part").exists(),  # during MLflow's migrations
        lambda process: (results / "mlartifacts").exists(),  # while it logs runs
    ]
    for turn, reached in enumerate(stages if is_tracked else stages[:3], first):
        how = WAYS[turn % len(WAYS)]
        variables = {}
        if reached is stages[3]:
            # With no cached store to copy, this stage lasts seconds and cannot be missed.
            (tmp_path / "toksweep").touch()
            variables = {"XDG_CACHE_HOME": str(tmp_path)}
        process = start(settings, **variables)
        wait_for(lambda: reached(process))  # noqa: B023
        descendants = process.children(recursive=True)
        if how == "kill the command":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
        said, _ = process.communicate()
        if how == "ctrl-c":
            assert process.returncode == 130
            assert "run the same command" in said
            assert "Traceback" not in said
        wait_for(lambda: not alive(descendants), seconds=10)  # noqa: B023
    assert results_of(scheduled(tmp_path, **settings).folder) == unbroken
    if is_tracked:
        assert [run.info.status for run in logged(results, "corpus")] == ["FINISHED"] * 3


@pytest.mark.parametrize(
    "library", [pytest.param("tokenizers", marks=pytest.mark.slow), "sentencepiece"]
)
def test_a_busy_trainer_does_not_outlive_a_killed_run(tmp_path, start, library):
    write_corpus(tmp_path / "corpus.txt", motif_lines(20_000, motifs=300))
    process = start(SLOW | {"sweep.strategies": ["delimiter"], "sweep.libraries": [library]})
    name = f"delimiter-unigram-{library}-1000"
    worker = wait_for(lambda: trainer(process, name))
    wait_for(lambda: worker.cpu_times().user > 0.7)
    descendants = process.children(recursive=True)
    process.kill()
    wait_for(lambda: not alive(descendants), seconds=10)
    assert not (tmp_path / "results" / "corpus" / "variants" / name / "tokenizer.json").exists()


def test_a_ctrl_c_that_python_discards_still_stops_the_command():
    program = """
import time
from toksweep import cli, commands

class Finalized:
    def __del__(self):
        raise KeyboardInterrupt

def run(arguments):
    Finalized()
    time.sleep(10)
    return 0

commands.run = run
raise SystemExit(cli.main())
"""
    done = subprocess.run([sys.executable, "-c", program, "run"], capture_output=True, text=True)
    assert done.returncode == 130
    assert done.stderr.startswith("Interrupted.")


def test_a_segfault_fails_one_variant_which_is_tried_again(tmp_path, start):
    write_corpus(tmp_path / "corpus.txt", motif_lines(400))
    process = start(SLOW)
    wait_for(lambda: trainer(process, SLOW_NAME)).send_signal(signal.SIGSEGV)
    said, _ = process.communicate()
    assert process.returncode == 0
    assert f"{SLOW_NAME} failed: killed by SIGSEGV" in said
    assert f"Winner: {QUICK_NAME}" in said
    before = stamps(tmp_path / "results" / "corpus")
    again = scheduled(tmp_path, **SLOW)
    assert again.rows[SLOW_NAME]["status"] == "ok"
    assert stamps(again.folder)[QUICK_NAME] == before[QUICK_NAME]


def test_limits_fail_a_variant_until_they_are_lifted(tmp_path, corpus):
    for key, limit in (("training.time_limit_s", 0.001), ("training.memory_limit_mb", 5)):
        rows = swept(tmp_path, status=1, **TINY, **{key: limit}).rows.values()
        assert all(row["status"] == "failed" and key in row["reason"] for row in rows)
        assert not list(tmp_path.rglob("tokenizer.json"))
    assert {row["status"] for row in swept(tmp_path, **TINY).rows.values()} == {"ok"}


def test_python_hears_of_it_when_every_variant_fails(tmp_path, corpus):
    with without_snakemake(), pytest.raises(api.SweepError, match="every variant failed"):
        api.run(
            corpus=corpus, out=tmp_path / "out", settings=TINY | {"training.memory_limit_mb": 5}
        )


def test_a_second_run_of_a_sweep_is_refused(tmp_path, corpus, monkeypatch):
    monkeypatch.setattr("toksweep.pipeline.start._GRACE_SECONDS", 0)
    with started(make_request([], [str(corpus)], TINY, tmp_path / "results")):
        assert "already running" in swept(tmp_path, status=1, **TINY).stderr


@pytest.mark.slow
def test_a_running_sweep_keeps_its_folder_and_shares_the_store(tmp_path, corpus, start):
    first = start(TRACKED)
    wait_for(lambda: job(first, "train", "atomic-bpe-tokenizers"))
    os.killpg(first.pid, signal.SIGSTOP)
    assert "already running" in swept(tmp_path, status=1, **TRACKED).stderr
    other = start(TRACKED | {"name": "other"})
    os.killpg(first.pid, signal.SIGCONT)
    assert [first.wait(), other.wait()] == [0, 0]
    assert [len(logged(tmp_path / "results", name)) for name in ("corpus", "other")] == [3, 3]


@pytest.mark.parametrize("file", ["corpus/train.txt", "report.html"])
def test_a_write_that_finds_the_disk_full_leaves_no_file(tmp_path, corpus, unbroken, file):
    require(os.path.exists("/dev/full"), "/dev/full")  # noqa: PTH110
    target = tmp_path / "results" / "corpus" / file
    (tmp_path / "results" / "corpus" / ".state").mkdir(parents=True)
    target.parent.mkdir(exist_ok=True)
    target.with_name(f".{target.name}.part").symlink_to("/dev/full")
    assert "no space left" in swept(tmp_path, status=1, **TINY).stderr
    assert not target.exists()
    assert results_of(swept(tmp_path, **TINY).folder) == unbroken


@pytest.mark.parametrize("drive", [swept, pytest.param(sweep, marks=pytest.mark.slow)])
def test_a_disk_that_fills_up_at_any_stage(tmp_path, corpus, unbroken, drive):
    disk = tmp_path / "results"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        for size, status in (("40k", 1), ("160k", 1), ("800k", 1), ("20m", 0)):
            subprocess.run(["mount", "-o", f"remount,size={size}", disk], check=True)
            run = drive(tmp_path, status=status, **TRACKED)
            assert ("no space left" in run.stderr) == bool(status)
            assert results_of(run.folder).items() <= unbroken.items()
        assert results_of(run.folder) == unbroken
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_long_temporary_path_does_not_stop_the_jobs(tmp_path, corpus, unbroken, monkeypatch):
    (temporary := tmp_path / ("t" * 100)).mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    assert results_of(scheduled(tmp_path, **TINY).folder) == unbroken


def test_ctrl_c_stops_a_sweep_that_has_only_just_taken_its_folder(tmp_path, corpus, start):
    process, state = start(TINY), tmp_path / "results" / "corpus" / ".state"
    while not state.exists():  # `wait_for` sleeps too long to hit the start of Snakemake.
        assert process.poll() is None
    os.killpg(process.pid, signal.SIGINT)
    said, _ = process.communicate()
    assert (process.returncode, "Traceback" in said) == (130, False)
    assert not (state.parent / "leaderboard.csv").exists()
