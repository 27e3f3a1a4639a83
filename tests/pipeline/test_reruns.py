"""A job runs again when anything that it depends on changes, and not otherwise."""

import os
import re
import shutil
from dataclasses import is_dataclass

import pytest

from bases import base_folder
from driving import (
    ONE,
    ROOT,
    TINY,
    flags,
    motif_lines,
    scheduled,
    stamps,
    swept,
    toksweep,
    trained_json,
    write_corpus,
)
from toksweep.config.load import load_config
from toksweep.config.schema import Config, Generator
from toksweep.errors import InputError
from toksweep.pipeline import steps
from toksweep.pipeline.dependencies import settings_digest
from toksweep.pipeline.request import Request
from toksweep.pipeline.start import make_request, started
from toksweep.store.layout import Layout


def test_running_again_redoes_only_what_changed(tmp_path, corpus):
    first = scheduled(tmp_path, **TINY)
    before, report = stamps(first.folder), (first.folder / "report.html").stat().st_mtime_ns
    corpus.touch()
    again = scheduled(tmp_path, **TINY).stdout
    assert "Nothing to do" in again
    assert "Winner" in again
    assert (first.folder / "report.html").stat().st_mtime_ns == report

    edited, kept = sorted(before)
    (first.folder / "variants" / edited / "tokenizer.json").write_text("{}")
    chosen = scheduled(tmp_path, **TINY, **{"select.objective": "fertility"}).choice
    after = stamps(first.folder)
    assert (after[kept], chosen["objective"]) == (before[kept], "fertility")
    assert after[edited] != before[edited]

    rows = scheduled(tmp_path, **TINY | {"sweep.vocab_sizes": [300, 600]}).rows
    assert len(rows) == 4
    assert rows["atomic-bpe-tokenizers-300"]["status"] == "skipped"
    assert "at least" in rows["atomic-bpe-tokenizers-300"]["reason"]

    write_corpus(corpus, motif_lines(seed=1))
    os.utime(corpus, (0, 0))
    changed = scheduled(tmp_path, **TINY)
    assert stamps(first.folder).keys() == changed.rows.keys() == before.keys()
    assert all(
        changed.rows[name]["bits_per_unit"] != rows[name]["bits_per_unit"] for name in before
    )

    shutil.rmtree(first.folder / ".snakemake")
    without_bytes = scheduled(tmp_path, **ONE, byte_fallback=False)
    assert "<0x41>" not in (without_bytes.folder / "best" / "tokenizer.json").read_text()


def test_new_code_redoes_its_own_stage_and_those_after_it(tmp_path, corpus):
    checkout = tmp_path / "checkout"
    for name in ("workflow", "profiles"):
        shutil.copytree(ROOT / name, checkout / name)
    shutil.copy(ROOT / "Snakefile", checkout)
    folder = tmp_path / "results" / "corpus"

    def run_after_editing(file, comment):
        with (checkout / "workflow" / "toksweep" / file).open("a") as source:
            source.write(comment)
        environment = os.environ | {"PYTHONPATH": str(checkout / "workflow")}
        toksweep("run", "--corpus", corpus, *flags(ONE), cwd=tmp_path, env=environment)
        log = (folder / "logs" / "snakemake.log").read_text().splitlines()
        return {line[:-1].split()[1] for line in log if line.startswith("local")} - {"all"}

    assert "prepare" in run_after_editing("cli.py", "")
    assert run_after_editing("report/templates/report.css", "/* new */") == {"report"}
    assert "/* new */" in (folder / "report.html").read_text()
    redone = run_after_editing("training/family.py", "# new\n")
    assert "train" in redone
    assert "prepare" not in redone


def test_snakemake_sees_real_files(tmp_path, corpus):
    wanted = "variants/atomic-bpe-tokenizers-600/tokenizer.json"
    run = scheduled(tmp_path, "--", wanted, **TINY)
    folder = run.folder
    assert (run.stdout.count(wanted), run.stdout.count("First sequence")) == (1, 1)
    assert [str(file.relative_to(folder)) for file in folder.rglob("tokenizer.json")] == [wanted]
    assert "up to date" not in scheduled(tmp_path, **TINY).stdout
    assert "up to date" in scheduled(tmp_path, "--", "--dry-run", **TINY).stdout
    summary = scheduled(tmp_path, "--", "--summary", **TINY).stdout.splitlines()
    listed = {line.split()[0]: line for line in summary if line.strip()}
    for file in ("corpus/train.txt", "families/atomic-bpe-tokenizers.json", "leaderboard.csv"):
        assert listed[file].endswith("no update")
    graph = scheduled(tmp_path, "--", "--dag", **TINY).stdout
    assert graph.startswith("digraph")
    assert "family: atomic-bpe-tokenizers" in graph


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("best/tokenizer.json", "best/choice.json for all of best/"),
        ("variants/nonsense/tokenizer.json", "no variant nonsense"),
    ],
)
def test_a_file_that_cannot_be_made_is_explained(tmp_path, corpus, file, message):
    assert message in scheduled(tmp_path, "--", file, status=2, **ONE).stderr


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("atomic-bpe-tokenizers-777", {"sweep.vocab_sizes": "auto"}, "no variant atomic"),
        ("atomic-bpe-tokenizers-10", {"sweep.vocab_sizes": [10, 600]}, "was not built: "),
        (
            "atomic-bpe-sentencepiece-600",
            {"sweep.quick": True, "sweep.libraries": ["tokenizers", "sentencepiece"]},
            "run without --quick",
        ),
    ],
)
def test_a_variant_that_cannot_be_made_is_explained(tmp_path, corpus, name, settings, message):
    folder = swept(tmp_path, **TINY | settings).folder
    request = make_request([], [str(corpus)], TINY | settings, folder.parent)
    with pytest.raises(InputError, match=message):
        steps.tokenizer(request, name)


BASE = TINY | {"sweep.strategies": ["atomic"], "sweep.algorithms": ["unigram"]}
BASE |= {"corpus.generator": {"lines": 80, "units_per_line": 6, "motifs": 10}}
EXTENSION = {"extend.base": "./base", "sweep": {}}
# Another value for every setting. Some need a second one beside them to be valid.
CHANGES = {
    "name": "other",
    "seed": 1,
    "corpus.path": {"corpus.path": "other.txt"},
    "corpus.validation": "other.txt",
    "corpus.test": "other.txt",
    "corpus.record": "paragraph",
    "corpus.column": "text",
    "corpus.encoding": "cp1252",
    "corpus.format": "jsonl",
    "corpus.separator": ";",
    "corpus.header": False,
    "corpus.quoted": False,
    "corpus.sheet": "data",
    "corpus.sources": {"corpus.sources": {"a": "corpus.txt", "b": "other.txt"}},
    "corpus.group": {"corpus.path": ["corpus.txt", "other.txt"], "corpus.group": "file"},
    "corpus.keep_together": {"corpus.path": "other.txt", "corpus.keep_together": "line"},
    "corpus.balance": {
        "corpus.path": ["corpus.txt", "other.txt"],
        "corpus.group": "file",
        "corpus.balance": 0,
    },
    "corpus.gold": "gold.tsv",
    "corpus.generator.kind": "uniform",
    "corpus.generator.lines": 90,
    "corpus.generator.units_per_line": 7,
    "corpus.generator.motifs": 11,
    "units.kind": "alphanumeric",
    "units.delimiter": ":",
    "units.pattern": {"units.kind": "pattern", "units.pattern": r"\d"},
    "units.inventory": ["Z:1"],
    "units.min_count": 2,
    "preprocess": ["lowercase"],
    "special_tokens": ["<unk>"],
    "byte_fallback": False,
    "sweep.strategies": ["whitespace"],
    "sweep.algorithms": ["bpe"],
    "sweep.libraries": ["sentencepiece"],
    "sweep.vocab_sizes": [500],
    "sweep.max_token_units": 2,
    "sweep.word_pattern": "llama3",
    "sweep.kmers": [1],
    "sweep.quick": True,
    "training.effort": "full",
    "training.sample_mb": 0.001,
    "training.measure_mb": 0.001,
    "training.time_limit_s": 0.001,
    "training.memory_limit_mb": 5,
    "baselines": ["other.json"],
    "extend.base": EXTENSION,
    "extend.add": EXTENSION | {"extend.add": [5]},
    "extend.keep": EXTENSION | {"extend.keep": "other.txt"},
    "extend.widen": EXTENSION | {"extend.widen": True},
    "model.train_tokens": 10,
    "model.context": 3,
    "model.parameters": 100_000,
    "model.task": "masked",
    "model.chat_template": "chatml",
    "select.objective": "fertility",
    "select.tolerance": 0.5,
    "select.require": {"select.require": {}},
    "select.follow_model": False,
    "confirm.enabled": {},  # It adds rules, and needs PyTorch; see test_confirm.py.
    "confirm.top": 1,
    "confirm.seeds": 2,
    "confirm.epochs": 1,
    "confirm.train_units": 100,
    "confirm.context_units": 4,
    "confirm.width": 8,
    "confirm.layers": 1,
    "tracking.enabled": True,
    "tracking.uri": "sqlite:///other.db",
}


def keys_of(section, prefix=""):
    for name, value in vars(section).items():
        value = Generator() if name == "generator" else value
        if is_dataclass(value):
            yield from keys_of(value, f"{prefix}{name}.")
        else:
            yield prefix + name


def test_every_setting_is_tried():
    assert set(CHANGES) == set(keys_of(Config()))


def jobs_and_results(settings, out):
    """For each job up to the leaderboard: all that Snakemake compares, and what the job wrote."""
    request = make_request([], [], settings, out)
    with started(request):
        layout, jobs = request.layout, {}

        def run(rule, *name, reads, writes):
            getattr(steps, rule)(request, *name)
            inputs = [file.read_bytes() for file in reads]
            written = [file.read_bytes() for file in sorted(layout.folder.glob(writes))]
            jobs[rule, *name] = (settings_digest(request, rule), inputs), written

        run("prepare", reads=[], writes="corpus/**/*.*")
        run("plan", reads=[layout.corpus_digests], writes="plan.json")
        planned = layout.plan.read_text()
        for family in ("atomic-unigram-tokenizers",) * ("atomic-unigram-tokenizers" in planned):
            run("train", family, reads=[layout.corpus_digests], writes="variants/*/[tmb]*")
    return jobs


@pytest.fixture(scope="module")
def unchanged(tmp_path_factory):
    return jobs_and_results(BASE, tmp_path_factory.mktemp("unchanged"))


@pytest.mark.parametrize("key", CHANGES)
def test_a_job_that_snakemake_would_not_rerun_has_the_same_result(
    unchanged, tmp_path, corpus, monkeypatch, key
):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "other.txt", motif_lines(60, seed=1))
    (tmp_path / "other.json").write_text("{}")
    (tmp_path / "gold.tsv").write_text("word\tmorphs\nA:1\tA @@:1\n")
    if key.startswith("extend"):
        base_folder(tmp_path / "base")
    change = CHANGES[key] if isinstance(CHANGES[key], dict) else {key: CHANGES[key]}
    for job, (compared, written) in jobs_and_results(BASE | change, tmp_path / "out").items():
        before, written_before = unchanged.get(job, (None, None))
        assert compared != before or written == written_before, job


def test_a_min_count_that_leaves_every_unit_known_still_trains_again(tmp_path):
    """Atomic Unigram spends entries on parts of units when some units are barely known."""
    lines = ["LOAD:10 LOAD:20 STORE:10", "STORE:10 LOAD:10 LOAD:20"]  # Each unit occurs twice.
    files, digests = set(), set()
    for settings in ({"units.min_count": 1}, {"units.min_count": 2}):
        files.add(trained_json("atomic-unigram-tokenizers-400", lines, **settings))
        request = Request(Layout(tmp_path), load_config(settings=settings), {}, {}, {}, "")
        digests.add(settings_digest(request, "train"))
    assert len(files) == len(digests) == 2


@pytest.mark.parametrize("rule", ["finalists", "leaderboard", "choose", "export", "report"])
def test_the_last_rules_depend_on_every_setting_but_the_tracking_uri(tmp_path, rule):
    def digest_with(change):
        config = load_config(settings=BASE | change)
        return settings_digest(Request(Layout(tmp_path), config, {}, {}, {}, ""), rule)

    same = {
        key
        for key, value in CHANGES.items()
        if value != {}
        and digest_with(value if isinstance(value, dict) else {key: value}) == digest_with({})
    }
    assert same == {"tracking.uri"}


def test_the_time_left_includes_the_size_search(tmp_path, corpus, monkeypatch):
    monkeypatch.setattr("toksweep.pipeline.time_left.expected_seconds", lambda *_: 600)
    fixed = swept(tmp_path, **ONE | {"sweep.vocab_sizes": [500]}).stderr
    assert "Training... about 10 min left" in fixed
    searching = swept(tmp_path, "--cores", "1", **ONE | {"sweep.vocab_sizes": "auto"}).stderr
    assert "Training... about 20 min left" in searching
    assert re.search(r"Searching sizes\.\.\. about \d+ (s|min) left", searching)
