"""What each rule's job does.

A step runs in the sweep's folder, and imports only what it needs, because dozens start in a
sweep. Messages for the user go to standard output; standard error is the job's log.
"""

import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from toksweep.config.convert import plain
from toksweep.errors import InputError, SweepError, explained_os_errors, printable
from toksweep.run import receipts
from toksweep.run.request import Request
from toksweep.store.files import file_digest, read_record, write_record, write_text
from toksweep.train.isolation import CrashError, isolated

# How a step's error starts, by the exit status that it calls for.
ERROR_PREFIXES = {2: "error: ", 1: "failure: "}


@dataclass(frozen=True)
class Done:
    files: Iterable[Path]
    retry: bool = False


def prepare(request: Request) -> Done:
    from toksweep.corpus import marking
    from toksweep.corpus.prepare import prepare

    try:
        isolated(lambda: prepare(request.config, request.layout.corpus, isolated=True))
    except CrashError as error:
        if error.signal_number == marking.OVERTIME:
            raise InputError(
                f"{marking.pattern_keys(request.config)} {marking.BACKTRACKS}."
            ) from None
        raise SweepError(f"reading the corpus failed: {error}") from None
    _retire_results(request)
    return Done(request.layout.corpus.folder.glob("*"))


def plan(request: Request) -> Done:
    from toksweep.train.plan import make_plan, overview

    made = make_plan(request.config, request.layout.corpus)
    _retire_results(request)
    receipts.remove_outdated_variants(request, [*made.variants, *made.baselines])
    write_record(request.layout.plan, plain(made))
    print(*overview(made, request.layout.corpus.summary), sep="\n")
    return Done([request.layout.plan])


def variant(request: Request, name: str) -> Done:
    from toksweep.run.variants import run_variant

    status = run_variant(name, request.config, request.layout)
    return Done(request.layout.variant(name).folder.glob("*"), retry=status == "failed")


def baseline(request: Request, name: str) -> Done:
    from toksweep.run.variants import run_baseline

    status = run_baseline(name, request.config, request.layout)
    return Done(request.layout.variant(name).folder.glob("*"), retry=status == "failed")


def finalists(request: Request) -> Done:
    from toksweep.confirm.finalists import pick_finalists
    from toksweep.selection.leaderboard import gather

    layout, config = request.layout, request.config
    rows = gather(layout, read_record(layout.plan)["variants"], config.seed)
    write_record(layout.finalists, {"variants": pick_finalists(rows, config)})
    return Done([layout.finalists])


def language_model(request: Request, name: str) -> Done:
    from toksweep.confirm.stage import confirm_variant

    file = request.layout.variant(name).language_model
    write_record(file, confirm_variant(name, request.config, request.layout))
    return Done([file])


def leaderboard(request: Request) -> Done:
    from toksweep.selection.leaderboard import gather, ranked, write_leaderboard

    layout, config = request.layout, request.config
    _retire_results(request)
    planned = read_record(layout.plan)
    confirmed = read_record(layout.finalists)["variants"] if config.confirm.enabled else []
    rows = gather(layout, planned["variants"] + planned["baselines"], config.seed, confirmed)
    write_leaderboard(layout.leaderboard, ranked(rows, config.select.objective))
    return Done([layout.leaderboard])


def export(request: Request) -> Done:
    from toksweep.export.folder import export_choice
    from toksweep.selection.verdict import judge
    from toksweep.store.choice import EXPORTED
    from toksweep.store.leaderboard import read_leaderboard

    layout, config = request.layout, request.config
    verdict = judge(read_leaderboard(layout.leaderboard), config, layout)
    export_choice(verdict, config, layout, layout.best)
    return Done(map(layout.best.joinpath, EXPORTED))


def report(request: Request) -> Done:
    from toksweep.config.load import storable
    from toksweep.report.page import render
    from toksweep.store.choice import CHOICE
    from toksweep.store.corpus import SPLITS
    from toksweep.store.leaderboard import read_leaderboard
    from toksweep.store.manifest import Manifest, Results, relative_paths, tokenizer_digests

    layout, config = request.layout, request.config
    rows = read_leaderboard(layout.leaderboard)
    manifest = Manifest(
        config=storable(config),
        seed=config.seed,
        versions=request.versions,
        inputs=request.inputs,
        relative_paths=relative_paths(config, layout.folder),
        splits={split: file_digest(layout.corpus.raw_file(split)) for split in SPLITS},
        tokenizers=tokenizer_digests(layout, rows),
        winner=read_record(layout.best / CHOICE)["variant"],
    )
    write_text(layout.report, render(Results(layout, manifest, config, rows)))
    write_record(layout.manifest, plain(manifest))
    return Done([layout.report, layout.manifest])


def track(request: Request) -> Done:
    from toksweep.config.uri import URI_VARIABLE
    from toksweep.store.manifest import Results
    from toksweep.tracking.connection import connected
    from toksweep.tracking.runs import Logger

    layout, uri = request.layout, os.environ.pop(URI_VARIABLE)
    results = Results.open(layout.folder)
    with connected(uri) as client:
        runs = Logger(client, uri, results, request.keys["variant"]).log()
    write_record(layout.logged_runs, {"runs": runs})
    return Done([layout.logged_runs])


def _retire_results(request: Request) -> None:
    """If the run stops here, no summary of the old state may pass for the new one."""
    for file in (request.layout.manifest, request.layout.leaderboard, request.layout.report):
        file.unlink(missing_ok=True)


_STEPS: tuple[Callable[..., Done], ...] = (
    *(prepare, plan, variant, baseline, finalists, language_model),
    *(leaderboard, export, report, track),
)


def run_step(step: str, name: str) -> int:
    """Returns the exit status."""
    # One thread a job: Snakemake fills the cores, and results do not depend on their number.
    os.environ.update(TOKENIZERS_PARALLELISM="false", RAYON_NUM_THREADS="1")
    try:
        with explained_os_errors():
            request = Request.load(Path.cwd())
            receipts.withdraw(request, step, name)
            function = next(function for function in _STEPS if function.__name__ == step)
            done = function(request, name) if name else function(request)
            receipts.issue(request, step, name, done.files, retry=done.retry)
    except SweepError as error:
        print(ERROR_PREFIXES[error.exit_status] + printable(str(error)))
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    finally:
        sys.stdout.flush()
    return 0
