"""Whole sweeps, through real Snakemake runs."""

import io
import json
import re
import shlex
import subprocess
import sys
from collections import Counter
from contextlib import redirect_stdout

import pytest

import toksweep as api
from driving import (
    ONE,
    ROOT,
    SMALL,
    TINY,
    TRACKED,
    command,
    flags,
    jobs,
    measured,
    motif_lines,
    prepared,
    real_corpus,
    results_of,
    scheduled,
    stamps,
    swept,
    trained_json,
    without_snakemake,
    write_corpus,
)
from toksweep import cli
from toksweep.config import limits
from toksweep.measuring.metrics.definitions import METRICS
from toksweep.pipeline import steps
from toksweep.pipeline.engine import with_profiles_located
from toksweep.pipeline.start import make_request

shared = pytest.mark.xdist_group("finished")


@shared
def test_a_sweep_ends_with_a_leaderboard_a_winner_and_where_the_files_are(finished):
    rows, winner = finished.rows, finished.choice["variant"]
    identity = [
        "variant",
        "strategy",
        "algorithm",
        "library",
        "requested_size",
        "vocab_size",
        "status",
        "reason",
    ]
    assert list(rows[winner])[: 8 + len(METRICS)] == [*identity, *METRICS]
    assert [row["status"] for row in rows.values()] == ["ok"] * 12
    for row in rows.values():
        assert float(row["roundtrip"]) == 1
        assert (
            float(row["fertility_low"]) <= float(row["fertility"]) <= float(row["fertility_high"])
        )
        assert row["strategy"] != "atomic" or float(row["known_split_rate"]) == 0
    assert winner.startswith("atomic")
    assert f"Winner: {winner}" in finished.stdout
    assert "results/corpus/report.html" in finished.stdout
    assert "localrule" not in finished.stdout + finished.stderr
    best, variant = finished.folder / "best", finished.folder / "variants" / winner
    assert (best / "tokenizer.json").read_bytes() == (variant / "tokenizer.json").read_bytes()


@shared
def test_figures_are_those_of_the_saved_file_on_the_stored_splits(finished):
    names = [*METRICS, "ngram_bits_per_unit", "ngram_bits_per_byte"]

    def figures(split):
        train, lines = (
            (finished.folder / "corpus" / f"{s}.txt").read_text().splitlines()
            for s in ("train", split)
        )
        found = api.measure(finished.folder / "best", lines, train=train)
        return pytest.approx({name: found[name] for name in names})

    board = api.load_leaderboard(finished.folder).set_index("variant")
    assert board.loc[finished.choice["variant"], names].to_dict() == figures("validation")
    assert {name: finished.choice["test"][name] for name in names} == figures("test")


@shared
@pytest.mark.filterwarnings("ignore")
def test_one_step_after_another_and_the_python_api_give_the_same_files(finished, corpus):
    with without_snakemake():
        folder = api.run(
            corpus=corpus, out=corpus.parent, settings=SMALL | {"tracking.enabled": False}
        )
    assert results_of(folder) == results_of(finished.folder)


@shared
def test_the_winners_config_trains_just_the_winner(finished, tmp_path):
    command(
        "run",
        finished.folder / "best" / "config.yaml",
        "--set",
        "tracking.enabled=false",
        cwd=tmp_path,
    )
    (file,) = tmp_path.glob("results/corpus-best/variants/*/tokenizer.json")
    assert file.read_bytes() == (finished.folder / "best" / "tokenizer.json").read_bytes()


def test_the_tests_run_the_jobs_of_snakemakes_graph_in_an_order_that_it_allows(tmp_path, corpus):
    (tmp_path / "old.json").write_text(trained_json("atomic-bpe-tokenizers-600", motif_lines()))
    settings = TRACKED | {"sweep.vocab_sizes": "auto", "baselines": [str(tmp_path / "old.json")]}
    scheduled(tmp_path, **settings)
    graph = scheduled(tmp_path, "--", "--dag", **settings).stdout
    labels = re.findall(r'(\d+)\[label = "(\w+)(?:\\n\w+: ([^"]+))?"', graph)
    request = make_request([], [str(corpus)], settings, tmp_path / "results")
    order = [*jobs(request), ("all",)]
    # The graph leaves a wildcard out of a label if the job before it has the same one.
    assert Counter(rule for _, rule, _ in labels) == Counter(job[0] for job in order)
    assert {(rule, name) for _, rule, name in labels if name} <= set(order)
    rules = [job[0] for job in order]
    place = {node: rules.index(rule) for node, rule, _ in labels}
    edges = re.findall(r"(\d+) -> (\d+)", graph)
    assert edges
    assert all(place[first] < place[then] for first, then in edges)


def test_plain_snakemake_runs_the_same_workflow(tmp_path, corpus):
    (tmp_path / "corpus.yaml").write_text(
        "corpus: {path: corpus.txt}\ntracking: {enabled: no}\n"
        "sweep: {strategies: [atomic], algorithms: [bpe],"
        " libraries: [tokenizers], vocab_sizes: [600]}"
    )
    words = [
        sys.executable,
        "-m",
        "snakemake",
        "--cores",
        "2",
        "--configfile",
        tmp_path / "corpus.yaml",
    ]
    done = subprocess.run(
        [*words, "--config", f"out={tmp_path / 'results'}"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Winner: atomic-bpe-tokenizers-600" in done.stdout
    before = stamps(tmp_path / "results" / "corpus")
    quiet = scheduled(tmp_path, "--", "--quiet", **ONE, **{"select.objective": "fertility"})
    assert stamps(quiet.folder) == before
    assert "Winner: atomic-bpe-tokenizers-600" in quiet.stdout


def test_the_winner_is_shown_before_the_report_is_written(tmp_path, corpus, monkeypatch):
    terminal, write_report, shown = io.StringIO(), steps.report, []

    def report(request):
        shown.append(terminal.getvalue())
        write_report(request)

    monkeypatch.setattr(steps, "report", report)
    with without_snakemake(), redirect_stdout(terminal):
        cli.main(["run", "--corpus", str(corpus), "--out", str(tmp_path / "out"), *flags(TINY)])
    assert "Winner: atomic-bpe-tokenizers-600" in shown[0]
    assert terminal.getvalue().count("Winner") == 1


@pytest.mark.parametrize("rule", ["fertility.max=0.01", "vocab_size.min=5000"])
def test_with_no_winner_it_fails_keeps_the_old_one_and_shows_a_way_on(tmp_path, corpus, rule):
    old = (swept(tmp_path, **TINY).folder / "best" / "tokenizer.json").read_bytes()
    run = swept(tmp_path, "--set", f"select.require.{rule}", status=1, **TINY)
    assert "The nearest is atomic-bpe-tokenizers-600" in run.stdout
    assert [file.name for file in (run.folder / "best").iterdir()] == ["choice.json"]
    assert (run.folder / "previous" / "1" / "tokenizer.json").read_bytes() == old
    (relaxing,) = [line for line in run.stdout.splitlines() if "toksweep best " in line]
    command(*shlex.split(relaxing)[1:], cwd=tmp_path)
    assert (run.folder / "nearest" / "tokenizer.json").read_bytes() == old


def test_the_way_on_lets_in_a_variant_that_cuts_known_units(tmp_path, corpus):
    cutting = TINY | {"sweep.strategies": ["delimiter"], "sweep.vocab_sizes": [300]}
    said = swept(tmp_path, status=1, **cutting).stdout
    (relaxing,) = [line for line in said.splitlines() if "toksweep best " in line]
    assert "known_split_rate.max=0." in relaxing
    assert "Wrote delimiter-bpe" in command(*shlex.split(relaxing)[1:], cwd=tmp_path).stdout


def test_odd_paths(tmp_path):
    folder = tmp_path / "a b 'c' \"d\" {e} <h> [f] $g ข้อมูล 100%41?#"
    folder.mkdir()
    write_corpus(folder / "my {data}'s ไทย.txt")
    (folder / "it's {odd}.yaml").write_text("corpus: {path: '*.txt'}")
    command(
        "run",
        folder / "it's {odd}.yaml",
        "--out",
        folder / "{out}",
        *flags(ONE | {"tracking.enabled": True}),
        cwd=tmp_path,
        snakemake=True,
    )
    assert list(tmp_path.iterdir()) == [folder]
    assert (folder / "{out}" / "it's {odd}" / "best" / "tokenizer.json").exists()
    assert (folder / "{out}" / "mlflow.db").stat().st_size > 0
    assert list((folder / "{out}" / "mlartifacts").rglob("report.html"))


def test_a_dry_run_trains_nothing_whatever_the_corpus_is_called(tmp_path, corpus):
    other = write_corpus(tmp_path / "a <word>.txt")
    run = scheduled(tmp_path, "--corpus", other, "--", "--dry-run", **TINY)
    assert "rule prepare" in run.stdout
    assert not (run.folder / "corpus").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --corpus missing.txt", "missing.txt: no such file"),
        ("run --corpus empty.txt", "empty.txt: no text in it"),
        ("run missing.yaml", "no such config file"),
        ("run corpus.txt", "Use: --corpus corpus.txt"),
        ("run --set sweep.strategy=atomic", "Did you mean strategies?"),
        ("run --set seed", "KEY=VALUE"),
        ("run --set sweep.strategies=bytelevel --set sweep.algorithms=unigram", "Add bpe"),
        ("run --set baselines=[gone.json]", "no tokenizer there"),
        ("run --set tracking.uri=./mlruns", "sqlite:///"),
        ("run --out . --set name=mine", "not a sweep's"),
        ("run -- --no-such-flag", "--no-such-flag"),
        (
            "run --corpus long.txt --set units.kind=pattern --set units.pattern=a(?=.*[bc]$)",
            "backtracks",
        ),
        ("best .", "no finished sweep here"),
        ("ui", "no mlflow.db"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, corpus, monkeypatch, arguments, message):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 1)
    (tmp_path / "empty.txt").touch()
    (tmp_path / "long.txt").write_text("a" * 99_000)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").touch()
    # These two errors come from Snakemake, and from a job through Snakemake.
    is_real = "--no-such-flag" in arguments or "empty" in arguments
    done = command(*arguments.split(), cwd=tmp_path, status=2, snakemake=is_real)
    (line,) = done.stderr.splitlines()
    assert line.startswith("error: ")
    assert message in line


@pytest.mark.parametrize(
    "name", ["smiles", "graphemes", "alphanumeric", "delimited", "pattern", "bytecode"]
)
def test_example_configs_keep_their_units_whole(tmp_path, name):
    settings = {"sweep.libraries": "sentencepiece", "sweep.strategies": "atomic"}
    if name == "bytecode":
        settings["corpus.generator.lines"] = 200
    rows = measured(*prepared(tmp_path, files=[ROOT / "configs" / f"{name}.yaml"], **settings))
    rows = [row for row in rows if row.status != "skipped"]
    assert {(row.status, row["known_split_rate"], row["roundtrip"]) for row in rows} == {
        ("ok", 0, 1)
    }


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("chess_openings.txt", {}),
        ("phonemes_cmudict.txt", {}),
        ("smiles_hiv.csv", {"corpus.column": "smiles", "units.kind": "smiles"}),
        ("sinhala_flores.txt", {"units.kind": "graphemes"}),
        ("drugs_nhs.txt", {"units.kind": "alphanumeric"}),
    ],
)
def test_atomic_on_real_corpora(tmp_path, name, settings):
    lines = real_corpus(name).read_text(encoding="utf-8").splitlines()
    corpus = write_corpus(tmp_path / name, lines[:: len(lines) // 300])
    grid = {"sweep.strategies": "atomic", "sweep.vocab_sizes": 4096}
    rows = measured(*prepared(tmp_path, corpus, **settings, **grid))
    assert [(row["known_split_rate"], row["roundtrip"]) for row in rows] == [(0, 1)] * 4


def test_a_stored_sweep_of_a_newer_format_is_refused(tmp_path, corpus):
    folder = tmp_path / "results" / "corpus"
    folder.mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps({"format_version": 99}))
    assert "Upgrade toksweep" in swept(tmp_path, status=2).stderr
    assert "Upgrade toksweep" in command("best", folder, cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("how", ["--profile slurm", "--profile=slurm", ""])
def test_the_users_own_profile_comes_before_ours(tmp_path, monkeypatch, how):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "unused" if how else "slurm")
    ours = ROOT / "workflow" / "profiles"
    assert with_profiles_located(how.split(), ours)[-2:] == ["--profile", str(ours / "slurm")]
    (tmp_path / "snakemake" / "slurm").mkdir(parents=True)
    assert with_profiles_located(how.split(), ours) == ["--profile", "slurm"]


def test_snakemake_finds_the_users_profile_where_we_do(tmp_path, corpus, monkeypatch):
    theirs = tmp_path / "snakemake" / "slurm"
    theirs.mkdir(parents=True)
    (theirs / "config.yaml").write_text("dry-run: true")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert "rule prepare" in scheduled(tmp_path, "--", "--profile=slurm", **TINY).stdout


def test_our_profile_lets_the_plugin_choose_how_to_ask_for_a_jobs_status():
    assert "status-command" not in (ROOT / "workflow/profiles/slurm/config.yaml").read_text()
