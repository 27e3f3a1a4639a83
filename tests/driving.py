"""Ways for tests to drive the product: as a command, or one stage at a time."""

import csv
import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil
import pytest
from tokenizers import Tokenizer

from toksweep import cli, commands  # noqa: F401
from toksweep.config.load import load_config
from toksweep.config.schema import Generator
from toksweep.corpus.census import declared_units
from toksweep.corpus.defaults import settled
from toksweep.corpus.prepare import prepare
from toksweep.measuring.family import train_family
from toksweep.pipeline import steps
from toksweep.pipeline.engine import Event, Exit
from toksweep.reading.generators import generate
from toksweep.selection.leaderboard import gather
from toksweep.selection.search import contenders, search_family
from toksweep.store.corpus import Inventory
from toksweep.store.files import read_record, write_record
from toksweep.store.jobs import Plan
from toksweep.store.layout import Layout
from toksweep.training.family import Trainer
from toksweep.training.names import Variant
from toksweep.training.plan import families_of, make_plan
from toksweep.training.strategies import STRATEGIES
from toksweep.units import unit_counts

ROOT = Path(__file__).parents[1]
TOKSWEEP = [sys.executable, "-m", "toksweep"]
LIBRARIES = ["tokenizers", "sentencepiece"]
TRAINERS = [f"{algorithm}-{library}" for algorithm in ("bpe", "unigram") for library in LIBRARIES]
FAMILIES = [
    f"{name}-{trainer}"
    for name, strategy in STRATEGIES.items()
    for trainer in TRAINERS
    if trainer.split("-")[0] in strategy.algorithms
]

SMALL = {"sweep.vocab_sizes": [600]}
# Two variants and no MLflow: the quickest real run.
TINY = {
    **SMALL,
    "sweep.strategies": ["whitespace", "atomic"],
    "sweep.algorithms": ["bpe"],
    "sweep.libraries": ["tokenizers"],
    "tracking.enabled": False,
}
ONE = {**TINY, "sweep.strategies": ["atomic"]}
TRACKED = {**TINY, "tracking.enabled": True}


def motif_lines(lines=300, seed=0, motifs=25):
    return list(generate(Generator(lines=lines, units_per_line=12, motifs=motifs), seed))


def write_corpus(path, lines=None):
    path.write_text("\n".join(lines or motif_lines()) + "\n", encoding="utf-8")
    return path


def real_corpus(name):
    path = ROOT.parent / "shared" / "corpora" / name
    if not path.exists():
        pytest.skip(f"{name} is not beside the checkout")
    return path


def flags(settings):
    return [
        word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value)}")
    ]


def toksweep(*arguments, cwd, status=0, env=None):
    done = subprocess.run(
        [*TOKSWEEP, *map(str, arguments)], cwd=cwd, env=env, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
    return done


@dataclass
class Run:
    folder: Path
    stdout: str
    stderr: str

    @property
    def rows(self):
        with (self.folder / "leaderboard.csv").open(encoding="utf-8") as file:
            return {row["variant"]: row for row in csv.DictReader(file)}

    @property
    def choice(self):
        return json.loads((self.folder / "best" / "choice.json").read_text())


def sweep(cwd, *arguments, status=0, **settings):
    """`toksweep run` on the corpus.txt in a folder."""
    done = toksweep(
        "run", "--corpus", "corpus.txt", *flags(settings), *arguments, cwd=cwd, status=status
    )
    return Run(cwd / "results" / settings.get("name", "corpus"), done.stdout, done.stderr)


def command(*arguments, cwd, status=0, snakemake=False):
    """`toksweep ...` in this process. Without `snakemake`, `run` and `reproduce` do every step."""
    engine_used = nullcontext() if snakemake else without_snakemake()
    out, err = io.StringIO(), io.StringIO()
    with chdir(cwd), redirect_stdout(out), redirect_stderr(err), engine_used:
        try:
            ended = cli.main([*map(str, arguments)])
        except SystemExit as refusal:  # from argparse
            ended = refusal.code
    assert ended == status, out.getvalue() + err.getvalue()
    return subprocess.CompletedProcess(arguments, ended, out.getvalue(), err.getvalue())


def swept(cwd, *arguments, status=0, snakemake=False, **settings):
    """As `sweep`, but in this process and many times quicker. A second call redoes every step."""
    words = ["run", "--corpus", "corpus.txt", *flags(settings), *arguments]
    done = command(*words, cwd=cwd, status=status, snakemake=snakemake)
    return Run(cwd / "results" / settings.get("name", "corpus"), done.stdout, done.stderr)


def scheduled(cwd, *arguments, **options):
    """As `swept`, but Snakemake decides what runs, and the jobs are real."""
    return swept(cwd, *arguments, snakemake=True, **options)


@contextmanager
def without_snakemake():
    """Within this, `toksweep.run` does its steps in this process, one after another."""
    with mock.patch("toksweep.pipeline.engine.run_snakemake", _step_by_step):
        yield


def jobs(request):
    """Each rule and its wildcards, in order. test_sweep.py holds this to Snakemake's own graph."""
    layout, config = request.layout, request.config
    if request.listing.is_large:
        parts = list(map(str, range(len(request.listing.parts))))
        yield from (("survey", part) for part in parts)
        yield ("allot",)
        yield from (("draw", part) for part in parts)
    yield ("prepare",)
    yield ("plan",)
    plan = read_record(layout.plan, Plan)
    yield from (("train", family.name) for family in families_of(plan))
    if config.sweep.vocab_sizes == "auto":
        yield ("contenders",)
        yield from (("search", name) for name in read_record(layout.contenders)["families"])
    yield from (("baseline", name) for name in plan.baselines)
    if config.confirm.enabled:
        yield ("finalists",)
        yield from (("language_model", name) for name in read_record(layout.finalists)["variants"])
    yield from (("leaderboard",), ("choose",), ("export",), ("report",))
    if config.tracking.enabled:
        yield ("track",)


def _step_by_step(request, _options, on_event):
    said = io.StringIO()
    for rule, *names in jobs(request):
        on_event(Event("started", rule=rule, name="".join(names)))
        with redirect_stdout(said):
            status = steps.do_step(rule, request, *names)
        if status:
            on_event(Event("failed", rule=rule))
            return Exit(1, said.getvalue())
    return Exit(0, said.getvalue())


def results_of(folder):
    """The bytes of every result that must not depend on how a sweep was run."""
    patterns = (
        "variants/*/tokenizer.json",
        "variants/*/metrics.json",
        "leaderboard.csv",
        "best/token*",
    )
    return {str(f.relative_to(folder)): f.read_bytes() for p in patterns for f in folder.glob(p)}


def trained_json(variant, lines, **settings):
    """Train a variant on all these lines, without a sweep around it."""
    config = load_config(settings=settings)
    marked = [line for line in map(config.syntax.mark, lines) if line]
    counts = unit_counts(marked)
    inventory = Inventory.of(counts, declared_units(config), config.units.min_count)
    named = Variant.named(variant)
    return Trainer(named.family, config, inventory, marked).build(named.size).json


def trained(variant, lines, **settings):
    return Tokenizer.from_str(trained_json(variant, lines, **settings))


def round_trip(tokenizer, text):
    return tokenizer.decode(tokenizer.encode(text).ids, skip_special_tokens=False)


def prepared(folder, corpus=(), files=(), **settings):
    config = settled(files, [str(corpus)] if corpus else [], settings).config
    layout = Layout(folder / "sweep")
    prepare(config, layout.corpus)
    return config, layout


def measured(config, layout):
    """Every variant's row, from the stages alone."""
    plan = make_plan(config, layout.corpus)
    write_record(layout.plan, plan)
    grids = {family: train_family(family.name, config, layout) for family in families_of(plan)}
    rows = gather(layout, plan.variants, config)
    if config.sweep.vocab_sizes == "auto":
        for family in contenders(rows, config):
            searched = search_family(family.name, grids[family], config, layout)
            rows += gather(layout, searched.variants, config)
    return rows


def require(present, what):
    """Skip a test that needs something optional; in CI, which installs it all, fail."""
    if not present:
        (pytest.fail if os.environ.get("TOKSWEEP_FULL_TESTS") else pytest.skip)(f"needs {what}")


def from_a_terminal(words, **options):
    """Start toksweep in a process group of its own, which a test can signal as a terminal does."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # A test runner in the background may ignore these signals, and children would inherit that.
    numbers = (signal.SIGINT, signal.SIGHUP)
    previous = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        command = [*TOKSWEEP, *words]
        return psutil.Popen(command, text=True, start_new_session=True, **pipes, **options)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found


def stamps(folder):
    """When each variant was last trained."""
    return {f.parent.name: f.stat().st_mtime_ns for f in folder.glob("variants/*/metrics.json")}
