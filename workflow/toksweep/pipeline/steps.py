"""What each rule does. Many steps get a new process, so each imports only what it needs."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from toksweep.config.schema import storable
from toksweep.errors import InputError, SweepError, explained_os_errors, printable
from toksweep.pipeline.request import Request
from toksweep.processes import CrashError, isolated
from toksweep.store.choice import CHOICE
from toksweep.store.corpus import SPLITS
from toksweep.store.files import file_digest, read_record, write_record, write_text
from toksweep.store.jobs import (
    Contenders,
    Dropped,
    Finalists,
    Plan,
    RunIds,
    Variants,
    Written,
    digests,
)
from toksweep.store.leaderboard import read_leaderboard
from toksweep.store.manifest import Manifest, Results, relative_paths, tokenizer_digests
from toksweep.store.verdict import Verdict

# How a step's error starts, by the exit status that it calls for.
ERROR_PREFIXES = {2: "error: ", 1: "failure: "}


def prepare(request: Request) -> None:
    from toksweep.corpus import marking
    from toksweep.corpus.prepare import prepare
    from toksweep.training.extension.family import lines_to_keep, store_base

    layout, config = request.layout, request.config
    earlier_splits = digests(layout.folder, map(layout.corpus.marked_file, SPLITS))
    try:
        with _unchanged(request.corpus_files):
            keep = lines_to_keep(config)
            isolated(lambda: prepare(config, layout.corpus, isolated=True))
            store_base(request.base_files, keep, layout.corpus)
    except CrashError as error:
        if error.signal_number == marking.OVERTIME:
            raise InputError(f"{marking.pattern_keys(config)} {marking.BACKTRACKS}.") from None
        raise SweepError(f"reading the corpus failed: {error}") from None
    # The summary names the corpus's files, and renaming those must not retrain anything.
    files = digests(layout.folder, set(layout.corpus.files()) - {layout.corpus.summary_file})
    files |= digests(layout.folder, layout.corpus.base_folder.glob("*"))
    _retire_results(request)
    if not earlier_splits.items() <= files.items():
        _remove_variants(request)
    write_record(layout.corpus_digests, Written(files))


def screen(request: Request, threads: str) -> None:
    from toksweep.selection.screening import screened

    write_record(request.layout.dropped, screened(request.config, request.layout, int(threads)))


def plan(request: Request) -> None:
    from toksweep.training.plan import make_plan, without

    made = make_plan(request.config, request.layout.corpus)
    if request.config.sweep.quick:
        made = without(read_record(request.layout.dropped, Dropped), made)
    else:
        request.layout.dropped.unlink(missing_ok=True)
    _retire_results(request)
    write_record(request.layout.plan, made)


def train(request: Request, job: str) -> None:
    from toksweep.measuring.family import train_together

    layout = request.layout
    plan = read_record(layout.plan, Plan)
    if job not in plan.shared:
        write_record(layout.family(job), _trained(request, job))
        return
    trained = train_together(plan.shared[job], request.config, layout)
    made = {layout.family(plan.record_of(name)): variants for name, variants in trained.items()}
    for file, variants in made.items():
        write_record(file, variants)
    files = {name: sha for variants in made.values() for name, sha in variants.files.items()}
    together = Variants(
        files | digests(layout.folder, made),
        any(variants.has_failure for variants in made.values()),
        [name for variants in made.values() for name in variants.variants],
    )
    write_record(layout.family(job), together)


def _trained(request: Request, family: str) -> Variants:
    layout, config = request.layout, request.config
    if config.sweep.quick:  # Screening has left only the families that contend.
        from toksweep.selection.search import train_and_search

        return train_and_search(family, config, layout)
    from toksweep.measuring.family import train_family

    return train_family(family, config, layout)


def contenders(request: Request) -> None:
    from toksweep.selection import search
    from toksweep.selection.leaderboard import gather

    layout, config = request.layout, request.config
    planned = [] if config.sweep.quick else read_record(layout.plan, Plan).variants
    families = search.contenders(gather(layout, planned, config), config)
    write_record(layout.contenders, Contenders(sorted(family.name for family in families)))


def search(request: Request, family: str) -> None:
    from toksweep.selection.search import search_family

    layout = request.layout
    write_record(layout.search(family), search_family(family, request.config, layout))


def tokenizer(request: Request, name: str, *jobs: str) -> None:
    """`jobs` are the records of the jobs that might have trained this variant."""
    layout = request.layout
    plan, files = read_record(layout.plan, Plan), layout.variant(name)
    tried = [each for job in jobs for each in read_record(Path(job), Variants).variants]
    if name in plan.dropped:
        raise InputError(f"--quick dropped {name}: {plan.dropped[name]}. Run without --quick.")
    if name not in tried:
        raise InputError(
            f"this sweep has no variant {name}. Ask for one that {layout.plan} lists, such as "
            f"{plan.variants[0]}, or change the settings under sweep."
        )
    if not files.tokenizer.exists():
        raise InputError(f"{name} was not built: {read_record(files.metrics)['reason']}")
    files.tokenizer.touch()
    print(f"Tokenizer: {files.tokenizer}")


def baseline(request: Request, name: str) -> None:
    from toksweep.measuring.family import measure_baseline

    with _unchanged(request.baseline_files):
        measured = measure_baseline(name, request.config, request.layout)
    write_record(request.layout.baseline(name), measured)


def finalists(request: Request) -> None:
    from toksweep.confirm.finalists import pick_finalists
    from toksweep.selection.leaderboard import gather

    layout, config = request.layout, request.config
    rows = gather(layout, _trained_variants(request), config)
    write_record(layout.finalists, Finalists(pick_finalists(rows, config)))


def language_model(request: Request, name: str) -> None:
    from toksweep.confirm.stage import confirm_variant

    layout = request.layout
    write_record(layout.variant(name).language_model, confirm_variant(name, request.config, layout))


def leaderboard(request: Request) -> None:
    from toksweep.selection.choose import ranked
    from toksweep.selection.leaderboard import dropped_rows, gather, write_groups, write_leaderboard

    layout, config = request.layout, request.config
    _retire_results(request)
    plan = read_record(layout.plan, Plan)
    confirmed = read_record(layout.finalists, Finalists).variants if config.confirm.enabled else []
    rows = gather(layout, _trained_variants(request) + plan.baselines, config, confirmed)
    rows = ranked(rows + dropped_rows(plan), config.select.objective)
    write_groups(layout, rows, config)
    write_leaderboard(layout.leaderboard, rows)


def choose(request: Request) -> None:
    from toksweep.verdict.judge import judge

    layout = request.layout
    write_record(
        layout.verdict, judge(read_leaderboard(layout.leaderboard), request.config, layout)
    )


def export(request: Request) -> None:
    from toksweep.export.folder import export_choice

    layout, config = request.layout, request.config
    verdict = read_record(layout.verdict, Verdict)
    export_choice(verdict, config, layout, layout.best)


def report(request: Request) -> None:
    from toksweep.report.page import render

    layout, results = request.layout, chosen_results(request)
    write_text(layout.report, render(results))
    files = [layout.corpus.summary_file, layout.dropped, layout.plan]
    files += [layout.contenders, layout.finalists]
    files += [layout.variant(row.variant).language_model for row in results.rows]
    files += [
        layout.leaderboard,
        layout.groups,
        layout.verdict,
        layout.best / CHOICE,
        layout.report,
    ]
    write_record(layout.manifest, replace(results.manifest, files=digests(layout.folder, files)))


def prepare_mlflow(request: Request) -> None:
    from toksweep.tracking.database import prepare_mlflow

    prepare_mlflow(request.tracking_uri)


def log_variants(request: Request, writers: str = "1") -> None:
    from toksweep.pipeline.dependencies import variants_digest
    from toksweep.tracking import log_ahead

    results, key = chosen_results(request), variants_digest(request)
    ids = log_ahead(results, request.tracking_uri, key, int(writers))
    write_record(request.layout.logged_variants, ids)


def track(request: Request) -> None:
    from toksweep.pipeline.dependencies import variants_digest
    from toksweep.tracking import log_sweep

    results = Results.open(request.layout.folder)
    ahead = read_record(request.layout.logged_variants, RunIds)
    runs = log_sweep(results, request.tracking_uri, variants_digest(request), ahead)
    write_record(request.layout.logged_runs, {"runs": runs})


def chosen_results(request: Request) -> Results:
    """The results as they stand once the winner is chosen, when no manifest is written yet."""
    layout, config = request.layout, request.config
    rows = read_leaderboard(layout.leaderboard)
    prepared = read_record(layout.corpus_digests, Written).files
    manifest = Manifest(
        config=storable(config),
        seed=config.seed,
        versions=request.versions,
        inputs=request.corpus_files | request.baseline_files,
        relative_paths=relative_paths(config, layout.folder),
        splits={
            split: prepared[f"corpus/{layout.corpus.raw_file(split).name}"] for split in SPLITS
        },
        tokenizers=tokenizer_digests(layout, rows),
        winner=read_record(layout.verdict, Verdict).variant,
        rows=sorted(row.variant for row in rows),
    )
    return Results(layout, manifest, config, rows)


def _trained_variants(request: Request) -> list[str]:
    """Those of the plan, and those that the size search added."""
    from toksweep.training.plan import jobs_of

    layout = request.layout
    jobs = list(map(layout.family, jobs_of(read_record(layout.plan, Plan))))
    if request.config.sweep.vocab_sizes == "auto":
        jobs += map(layout.search, read_record(layout.contenders, Contenders).families)
    return [name for job in jobs for name in read_record(job, Variants).variants]


@contextmanager
def _unchanged(digests_at_start: dict[str, str]) -> Iterator[None]:
    """Make sure that the bytes which a step reads are those whose digests are recorded."""
    files = {Path(name): Path(name).stat().st_ctime_ns for name in digests_at_start}
    changed = [file for file in files if file_digest(file) != digests_at_start[str(file)]]
    if not changed:
        yield
        changed = [file for file, time in files.items() if file.stat().st_ctime_ns != time]
    if changed:
        raise InputError(f"{changed[0]} changed while the sweep was running. Run it again.")


def _remove_variants(request: Request) -> None:
    """A folder is ours if its result names it. A copy that the user made there stays."""
    for result in request.layout.folder.glob("variants/*/metrics.json"):
        with suppress(InputError):
            if read_record(result).get("variant") == result.parent.name:
                shutil.rmtree(result.parent)
    for record in request.layout.job_records():
        record.unlink()


def _retire_results(request: Request) -> None:
    """If the run stops here, no summary of the old state may pass for the new one."""
    for file in (request.layout.manifest, request.layout.leaderboard, request.layout.report):
        file.unlink(missing_ok=True)


def do_step(rule: str, request: Request, *names: str) -> int:
    """Do a rule's step, and return the exit status."""
    step: Callable[..., None] = globals()[rule]
    try:
        with explained_os_errors():
            step(request, *names)
    except SweepError as error:
        print(ERROR_PREFIXES[error.exit_status] + printable(str(error)))
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    finally:
        sys.stdout.flush()
    return 0
