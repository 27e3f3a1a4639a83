"""The code of each Snakemake rule, as a function with the rule's name.

The docstrings of the rules in workflow/rules/ say what each step is for.
"""

import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from toksweep.config.schema import storable
from toksweep.confirm.finalists import pick_finalists
from toksweep.corpus import marking
from toksweep.corpus import prepare as preparing
from toksweep.corpus.allotment import Allotment
from toksweep.corpus.allotment import allot as allot_sample
from toksweep.corpus.drawing import Draw
from toksweep.corpus.survey import Survey
from toksweep.errors import InputError, SweepError, explained_os_errors, printable
from toksweep.export.folder import export_choice
from toksweep.measuring.family import measure_baseline, train_family
from toksweep.pipeline.bytes_read import reporter
from toksweep.pipeline.dependencies import variants_digest
from toksweep.pipeline.fingerprints import unchanged
from toksweep.pipeline.request import Request
from toksweep.processes import CrashError, allowed_threads, isolated
from toksweep.reading.parts import Part
from toksweep.report.page import render
from toksweep.selection.choose import ranked
from toksweep.selection.leaderboard import dropped_rows, gather, write_groups, write_leaderboard
from toksweep.selection.screening import screened
from toksweep.selection.search import contenders as find_contenders
from toksweep.selection.search import search_family
from toksweep.store.choice import CHOICE
from toksweep.store.corpus import SPLITS
from toksweep.store.files import read_record, write_record, write_text
from toksweep.store.jobs import (
    Contenders,
    Finalists,
    Plan,
    Variants,
    Written,
    digests,
)
from toksweep.store.leaderboard import read_leaderboard
from toksweep.store.manifest import Manifest, Results, relative_paths, tokenizer_digests
from toksweep.store.verdict import Verdict
from toksweep.tracking import log_sweep
from toksweep.training.extension.family import lines_to_keep, store_base
from toksweep.training.plan import families_of, jobs_that_may_train, make_plan
from toksweep.verdict.judge import judge

T = TypeVar("T")

# The prefix of a step's error message, for each exit status.
ERROR_PREFIXES = {2: "error: ", 1: "failure: "}


def survey(request: Request, part: str) -> None:
    number = int(part)
    spans, progress = request.listing.parts[number], reporter(request, "survey", number)
    with unchanged(_fingerprints_of(spans, request)):
        found = preparing.survey_part(spans, request.config, progress)
    write_record(request.layout.survey(number), found)


def allot(request: Request) -> None:
    layout, listing = request.layout, request.listing
    surveys = [read_record(layout.survey(n), Survey) for n in range(len(listing.parts))]
    write_record(layout.allotment, allot_sample(listing, surveys, request.config))


def draw(request: Request, part: str) -> None:
    layout, number = request.layout, int(part)
    spans, progress = request.listing.parts[number], reporter(request, "draw", number)
    allotment = read_record(layout.allotment, Allotment)

    def work() -> None:
        with unchanged(_fingerprints_of(spans, request)):
            drawn = preparing.draw_part(
                spans, number, allotment, request.config, progress, isolated=True
            )
        drawn.save(layout.draw(number))

    _while_patterns_finish(work, request)


def prepare(request: Request) -> None:
    """Write the training, validation and test splits of the corpus.

    A small corpus is read here. A large corpus has already been sampled by earlier jobs.
    """
    layout, config, listing = request.layout, request.config, request.listing
    earlier_splits = digests(layout.folder, map(layout.corpus.marked_file, SPLITS))

    def work() -> dict[str, str]:
        if not listing.is_large:
            progress = reporter(request, "prepare")
            preparing.prepare(config, layout.corpus, listing, progress, isolated=True)
            return {}
        allotment = read_record(layout.allotment, Allotment)
        draws = (Draw.load(layout.draw(n)) for n in range(len(listing.parts)))
        preparing.write_corpus(draws, allotment, config, layout.corpus, isolated=True)
        return allotment.digests

    with unchanged(request.corpus_files):
        keep = lines_to_keep(config)
        inputs = request.corpus_files | _while_patterns_finish(work, request)
        store_base(request.base_files, keep, layout.corpus)
    write_record(layout.inputs, Written(inputs))
    # Leave out the summary: it lists the corpus's file names, and a rename must not retrain.
    files = digests(layout.folder, set(layout.corpus.files()) - {layout.corpus.summary_file})
    files |= digests(layout.folder, layout.corpus.base_folder.rglob("*.*"))
    _retire_results(request)
    if not earlier_splits.items() <= files.items():
        _remove_variants(request)
    write_record(layout.corpus_digests, Written(files))


def plan(request: Request) -> None:
    layout, config = request.layout, request.config
    planned = screened(make_plan(config, layout.corpus), config, layout, allowed_threads())
    _retire_results(request)
    write_record(layout.plan, planned)


def train(request: Request, family: str) -> None:
    layout = request.layout
    write_record(layout.family(family), train_family(family, request.config, layout))


def contenders(request: Request) -> None:
    layout, config = request.layout, request.config
    rows = gather(layout, read_record(layout.plan, Plan).variants, config)
    families = sorted(family.name for family in find_contenders(rows, config))
    write_record(layout.contenders, Contenders(families))


def search(request: Request, family: str) -> None:
    layout = request.layout
    grid = read_record(layout.family(family), Variants)
    write_record(layout.search(family), search_family(family, grid, request.config, layout))


def tokenizer(request: Request, name: str) -> None:
    layout = request.layout
    plan, files = read_record(layout.plan, Plan), layout.variant(name)
    jobs = jobs_that_may_train(name, plan, request.config)
    tried = [each for job in jobs for each in read_record(layout.folder / job, Variants).variants]
    if name in plan.dropped and name not in tried:
        raise InputError(
            f"this sweep dropped {name}: {plan.dropped[name]}. To train it, name its strategy, "
            "algorithm and size in the settings under sweep, and run without --quick."
        )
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
    with unchanged(request.baseline_files):
        measured = measure_baseline(name, request.config, request.layout)
    write_record(request.layout.baseline(name), measured)


def finalists(request: Request) -> None:
    layout, config = request.layout, request.config
    rows = gather(layout, _trained_variants(request), config)
    write_record(layout.finalists, Finalists(pick_finalists(rows, config)))


def language_model(request: Request, name: str) -> None:
    from toksweep.confirm.stage import confirm_variant  # It needs PyTorch, which is optional.

    layout = request.layout
    write_record(layout.variant(name).language_model, confirm_variant(name, request.config, layout))


def leaderboard(request: Request) -> None:
    layout, config = request.layout, request.config
    _retire_results(request)
    plan = read_record(layout.plan, Plan)
    confirmed = read_record(layout.finalists, Finalists).variants if config.confirm.enabled else []
    trained = _trained_variants(request)
    rows = gather(layout, trained + plan.baselines, config, confirmed)
    rows = ranked(rows + dropped_rows(plan, trained), config.select.objective)
    write_groups(layout, rows, config)
    write_leaderboard(layout.leaderboard, rows)


def choose(request: Request) -> None:
    layout = request.layout
    write_record(
        layout.verdict, judge(read_leaderboard(layout.leaderboard), request.config, layout)
    )


def export(request: Request) -> None:
    layout, config = request.layout, request.config
    verdict = read_record(layout.verdict, Verdict)
    export_choice(verdict, config, layout, layout.best)


def report(request: Request) -> None:
    layout, results = request.layout, chosen_results(request)
    write_text(layout.report, render(results))
    files = [layout.corpus.summary_file, layout.plan]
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


def track(request: Request) -> None:
    results = Results.open(request.layout.folder)
    runs = log_sweep(results, request.tracking_uri, variants_digest(request))
    write_record(request.layout.logged_runs, {"runs": runs})


def chosen_results(request: Request) -> Results:
    """Build the sweep's `Results` from its output files, before manifest.json has been written."""
    layout, config = request.layout, request.config
    rows = read_leaderboard(layout.leaderboard)
    prepared = read_record(layout.corpus_digests, Written).files
    manifest = Manifest(
        config=storable(config),
        seed=config.seed,
        versions=request.versions,
        inputs=read_record(layout.inputs, Written).files | request.baseline_files,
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
    """The names of all trained variants, including any that `vocab_sizes: auto` added."""
    layout = request.layout
    jobs = [layout.family(family.name) for family in families_of(read_record(layout.plan, Plan))]
    if request.config.sweep.vocab_sizes == "auto":
        jobs += map(layout.search, read_record(layout.contenders, Contenders).families)
    return [name for job in jobs for name in read_record(job, Variants).variants]


def _fingerprints_of(part: Part, request: Request) -> dict[str, str]:
    return {span.file: request.corpus_files[span.file] for span in part if span.file}


def _while_patterns_finish(work: Callable[[], T], request: Request) -> T:
    """Run `work` in a child process, which is killed if one of the user's regexes hangs."""
    try:
        return isolated(work)
    except CrashError as error:
        if error.signal_number == marking.OVERTIME:
            keys = marking.pattern_keys(request.config)
            raise InputError(f"{keys} {marking.BACKTRACKS}.") from None
        raise SweepError(f"reading the corpus failed: {error}") from None


def _remove_variants(request: Request) -> None:
    """Delete the trained variants and the records of their jobs, as the corpus splits changed.

    A variant's folder that the user has copied or renamed is kept. Such a folder is recognised
    because its name differs from the variant name in its metrics.json.
    """
    for result in request.layout.folder.glob("variants/*/metrics.json"):
        with suppress(InputError):
            if read_record(result).get("variant") == result.parent.name:
                shutil.rmtree(result.parent)
    for record in request.layout.job_records():
        record.unlink()


def _retire_results(request: Request) -> None:
    """Delete the manifest, leaderboard and report, so that a stopped run leaves no stale ones."""
    for file in (request.layout.manifest, request.layout.leaderboard, request.layout.report):
        file.unlink(missing_ok=True)


def do_step(rule: str, request: Request, *names: str) -> int:
    """Call the rule's function, print any error for the user, and return the exit status."""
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
