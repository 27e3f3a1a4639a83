"""What each rule's job does: `python -m toksweep.run.steps RULE [NAME]`.

Each job is a new process, so a step imports only what it needs. Messages for the user go to
standard output, and standard error is the job's log.
"""

import gc
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from toksweep.config.load import storable
from toksweep.errors import InputError, SweepError, explained_os_errors, printable
from toksweep.run.request import Request
from toksweep.store.choice import EXPORTED, read_choice
from toksweep.store.corpus import SPLITS
from toksweep.store.files import file_digest, read_record, write_record, write_text
from toksweep.store.leaderboard import read_leaderboard
from toksweep.store.manifest import Manifest, Results, relative_paths, tokenizer_digests
from toksweep.store.written import Written, digests
from toksweep.train.isolation import CrashError, follow_parent, isolated

# How a step's error starts, by the exit status that it calls for.
ERROR_PREFIXES = {2: "error: ", 1: "failure: "}


def prepare(request: Request) -> None:
    from toksweep.corpus import marking
    from toksweep.corpus.prepare import prepare

    layout, config = request.layout, request.config
    earlier_splits = digests(layout.folder, map(layout.corpus.marked_file, SPLITS))
    try:
        isolated(lambda: prepare(config, layout.corpus, isolated=True))
    except CrashError as error:
        if error.signal_number == marking.OVERTIME:
            raise InputError(f"{marking.pattern_keys(config)} {marking.BACKTRACKS}.") from None
        raise SweepError(f"reading the corpus failed: {error}") from None
    # The summary names the corpus's files, and renaming those must not retrain anything.
    files = digests(layout.folder, set(layout.corpus.files()) - {layout.corpus.summary_file})
    _retire_results(request)
    if not earlier_splits.items() <= files.items():
        for result in layout.folder.glob("variants/*/metrics.json"):
            shutil.rmtree(result.parent)
        for record in layout.job_records():
            record.unlink()
    write_record(layout.corpus_digests, Written(files))


def plan(request: Request) -> None:
    from toksweep.train.plan import make_plan, overview

    made = make_plan(request.config, request.layout.corpus)
    _retire_results(request)
    write_record(request.layout.plan, made)
    print(*overview(made, request.layout.corpus.summary), sep="\n")


def train(request: Request, family: str) -> None:
    from toksweep.run.training import train_family

    layout = request.layout
    write_record(layout.family(family), train_family(family, request.config, layout))


def baseline(request: Request, name: str) -> None:
    from toksweep.run.training import measure_baseline

    layout = request.layout
    write_record(layout.baseline(name), measure_baseline(name, request.config, layout))


def finalists(request: Request) -> None:
    from toksweep.confirm.finalists import pick_finalists
    from toksweep.selection.leaderboard import gather

    layout, config = request.layout, request.config
    rows = gather(layout, read_record(layout.plan)["variants"], config)
    write_record(layout.finalists, {"variants": pick_finalists(rows, config)})


def language_model(request: Request, name: str) -> None:
    from toksweep.confirm.stage import confirm_variant

    layout = request.layout
    write_record(layout.variant(name).language_model, confirm_variant(name, request.config, layout))


def leaderboard(request: Request) -> None:
    from toksweep.selection.leaderboard import gather, ranked, write_leaderboard

    layout, config = request.layout, request.config
    _retire_results(request)
    planned = read_record(layout.plan)
    confirmed = read_record(layout.finalists)["variants"] if config.confirm.enabled else []
    rows = gather(layout, planned["variants"] + planned["baselines"], config, confirmed)
    write_leaderboard(layout.leaderboard, ranked(rows, config.select.objective))


def export(request: Request) -> None:
    from toksweep.export.folder import export_choice
    from toksweep.selection.verdict import judge

    layout, config = request.layout, request.config
    verdict = judge(read_leaderboard(layout.leaderboard), config, layout)
    export_choice(verdict, config, layout, layout.best)


def report(request: Request) -> None:
    from toksweep.report.page import render

    layout, config = request.layout, request.config
    rows = read_leaderboard(layout.leaderboard)
    manifest = Manifest(
        config=storable(config),
        seed=config.seed,
        versions=request.versions,
        inputs=request.corpus_files | request.baseline_files,
        relative_paths=relative_paths(config, layout.folder),
        splits={split: file_digest(layout.corpus.raw_file(split)) for split in SPLITS},
        tokenizers=tokenizer_digests(layout, rows),
        winner=read_choice(layout.best).variant,
    )
    write_text(layout.report, render(Results(layout, manifest, config, rows)))
    results = [layout.corpus.summary_file, layout.plan, layout.finalists, layout.leaderboard]
    results += [layout.variant(row.variant).language_model for row in rows]
    results += [*map(layout.best.joinpath, EXPORTED), layout.report]
    write_record(layout.manifest, replace(manifest, files=digests(layout.folder, results)))


def create_store(request: Request) -> None:
    from toksweep.tracking.store import create_store

    with suppress(SweepError, OSError):  # Training goes on; `track` tries again, and reports.
        create_store(request.tracking_uri)


def track(request: Request) -> None:
    from toksweep.run.dependencies import variants_digest
    from toksweep.tracking import log_sweep

    results = Results.open(request.layout.folder)
    runs = log_sweep(results, request.tracking_uri, variants_digest(request))
    write_record(request.layout.logged_runs, {"runs": runs})


def _retire_results(request: Request) -> None:
    """If the run stops here, no summary of the old state may pass for the new one."""
    for file in (request.layout.manifest, request.layout.leaderboard, request.layout.report):
        file.unlink(missing_ok=True)


def main(rule: str, *names: str) -> int:
    # One thread a job: Snakemake fills the cores, and results do not depend on their number.
    os.environ.update(TOKENIZERS_PARALLELISM="false", RAYON_NUM_THREADS="1")
    gc.set_threshold(200_000)  # Collecting garbage would take a quarter of the time of imports.
    follow_parent()
    step: Callable[..., None] = globals()[rule]
    try:
        with explained_os_errors():
            step(Request.load(), *names)
    except SweepError as error:
        print(ERROR_PREFIXES[error.exit_status] + printable(str(error)))
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    finally:
        sys.stdout.flush()
    return 0


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))  # Unloading MLflow or PyTorch takes longer than most jobs.
