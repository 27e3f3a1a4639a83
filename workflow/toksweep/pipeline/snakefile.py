"""The functions that the Snakefile and its rules call."""

import atexit
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, chdir
from pathlib import Path
from typing import Any

import yaml
from snakemake.exceptions import WorkflowError

from toksweep.config.load import dotted
from toksweep.errors import SweepError, explained_os_errors, printable
from toksweep.pipeline.job import run_job
from toksweep.pipeline.request import FOLDER_VARIABLE, Request
from toksweep.store.files import read_record
from toksweep.store.jobs import Plan
from toksweep.store.manifest import Results
from toksweep.training.plan import overview

_IS_PLAIN_SNAKEMAKE = FOLDER_VARIABLE not in os.environ
_STARTED_IN = Path.cwd()


def enter_sweep(config: dict[str, Any], config_files: Sequence[str]) -> Request:
    """Load or create the sweep's request, and change to the sweep's folder.

    Rules then use relative paths, so special characters in the user's path cannot break them.
    """
    try:
        with explained_os_errors():
            request = _start(config, config_files) if _IS_PLAIN_SNAKEMAKE else Request.load()
    except SweepError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr, flush=True)
        os._exit(error.exit_status)  # Snakemake would add a traceback to any exception.
    os.environ.update(request.environment)
    os.chdir(request.layout.folder)
    return request


def run_step(rule: str, wildcards: Sequence[str], log: Sequence[str], threads: int) -> None:
    """The body of every rule: call the function in `steps.py` that has the rule's name."""
    if status := run_job(rule, list(wildcards), Path(log[0]), threads):
        raise WorkflowError(f"the {rule} step ended with status {status}")


def print_plan(request: Request) -> None:
    """Print the plan when Snakemake is run directly. `toksweep run` prints it by itself."""
    if _IS_PLAIN_SNAKEMAKE:
        plan = read_record(request.layout.plan, Plan)
        print(*overview(plan, request.layout.corpus.summary, request.notice), sep="\n", flush=True)


def print_results(request: Request) -> None:
    """Print the results when Snakemake is run directly. `toksweep run` prints them by itself."""
    if _IS_PLAIN_SNAKEMAKE and request.layout.manifest.exists():
        from toksweep.report import terminal

        with chdir(_STARTED_IN):
            results = Results.open(request.layout.folder)
            terminal.print_winner(results)
            terminal.print_places(results, request.tracking_uri)


def _start(config: dict[str, Any], config_files: Sequence[str]) -> Request:
    from toksweep.pipeline.start import make_request, started

    # Snakemake's YAML reader turns `NO` into false, so toksweep reads the config files again
    # itself. Any value in `config` that differs from the files came from --config.
    files = [Path(file) for file in config_files]
    in_files = dict(pair for file in files for pair in dotted(yaml.safe_load(file.read_bytes())))
    settings = {key: value for key, value in dotted(config) if in_files.get(key, ...) != value}
    out = Path(str(settings.pop("out", "results")))
    corpus = [settings.pop("corpus")] if "corpus" in settings else []
    request = make_request(files, corpus, settings, out)
    until_exit = ExitStack()
    until_exit.enter_context(started(request))
    atexit.register(until_exit.close)
    return request
