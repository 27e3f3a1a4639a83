"""What each command does. Each returns the exit status."""

import json
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from toksweep.config.checks import check_select
from toksweep.config.convert import plain
from toksweep.config.load import load_config, parse_settings, with_settings
from toksweep.config.objectives import LM_BITS
from toksweep.config.schema import Config
from toksweep.errors import InputError, SweepError, printable
from toksweep.report import terminal
from toksweep.run.launch import Ending, launch
from toksweep.run.progress import SweepProgress
from toksweep.run.request import Request
from toksweep.run.start import locked, started
from toksweep.selection.verdict import judge
from toksweep.store.manifest import Results
from toksweep.store.verdict import Verdict


def run(arguments: Namespace) -> int:
    files = [arguments.config] if arguments.config else []
    config = load_config(files, arguments.corpus, parse_settings(arguments.set))
    with started(config, arguments.out) as request:
        ending = _launch(request, arguments)
    if not ending.has_results or not request.layout.manifest.exists():
        if ending.error:
            raise ending.error
        # Snakemake was asked for something else, such as a dry run.
        print(*(printable(line.expandtabs()) for line in ending.printed.split("\n")), sep="\n")
        return 0
    results = Results.open(request.layout.folder)
    terminal.print_results(results, "" if ending.error else request.tracking_uri)
    if ending.error:
        raise ending.error
    if all(row.status == "failed" for row in results.rows if not row.is_baseline):
        raise SweepError(f"every variant failed. The reasons are in {request.layout.leaderboard}.")
    return 0


def best(arguments: Namespace) -> int:
    results = Results.open(arguments.sweep)
    settings = parse_settings(arguments.set)
    if arguments.objective:
        settings["select.objective"] = arguments.objective
    # `require.…` and `tolerance` can only mean the ones under `select`.
    settings = {
        f"select.{key}" if key.split(".")[0] in plain(results.config.select) else key: value
        for key, value in settings.items()
    }
    for key in settings:
        if key.split(".")[0] != "select":
            raise InputError(
                f"{key}: `best` trains nothing, so only select.* can be set. Use `toksweep run`."
            )
    config = with_settings(results.config, settings)
    check_select(config.select, confirmed=any(row.has(LM_BITS) for row in results.rows))
    verdict = judge(results.rows, config, results.layout)
    if arguments.json:
        figures = next(
            (row.figures for row in results.rows if row.variant == verdict.variant), None
        )
        print(json.dumps(plain(verdict) | {"validation": figures}, indent=1))
    else:
        terminal.print_choice(results.rows, config.select, verdict)
    if arguments.write or arguments.refit:
        _hand_over(arguments, results, config, verdict)
    return 0


def show(arguments: Namespace) -> int:
    from toksweep.config.decoding import is_unicode
    from toksweep.report.examples import side_by_side

    results = Results.open(arguments.sweep)
    results.require_files()
    if not is_unicode(arguments.text) or not results.config.language.mark(arguments.text).strip():
        raise InputError("TEXT is empty or not valid UTF-8. Give a line like those of the corpus.")
    terminal.print_example(side_by_side(results, [arguments.text])[0])
    return 0


def reproduce(arguments: Namespace) -> int:
    from toksweep.run.reproduce import config_to_repeat, differences, likely_causes

    stored = Results.open(arguments.sweep)
    with tempfile.TemporaryDirectory(prefix="toksweep-") as out:
        try:
            with started(config_to_repeat(stored, arguments.corpus), Path(out)) as request:
                if error := _launch(request, arguments).error:
                    raise error
        except InputError as error:
            raise InputError(f"{error} If the corpus moved, give --corpus PATH.") from None
        fresh = Results.open(request.layout.folder)
    if found := list(differences(stored, fresh)):
        terminal.print_differences(found, likely_causes(stored, fresh))
        return 1
    print(
        f"Reproduced: the same {len(fresh.manifest.tokenizers)} tokenizers, byte for byte, "
        f"the same metrics and the same winner ({fresh.manifest.winner or 'none'})."
    )
    return 0


def ui(arguments: Namespace) -> int:
    from toksweep.tracking.ui import run_ui

    return run_ui(arguments.folder, arguments.port)


def _launch(request: Request, arguments: Namespace) -> Ending:
    with SweepProgress(request, verbose=arguments.verbose) as progress:
        ending = launch(
            request,
            cores=arguments.cores,
            arguments=arguments.snakemake,
            on_log_line=progress.follow,
        )
        if ending.has_results and request.layout.manifest.exists():
            progress.announce()
    return ending


def _hand_over(arguments: Namespace, results: Results, config: Config, verdict: Verdict) -> None:
    from toksweep.export.folder import export_choice
    from toksweep.export.refit import refit
    from toksweep.store.choice import CHOICE, EXPORTED, REFIT

    results.require_files()
    if not verdict.variant:
        raise SweepError("there is no winner to write. Relax select.require.")
    layout = results.layout
    folder = arguments.write or layout.best
    if not (folder / CHOICE).exists() and any((folder / name).exists() for name in EXPORTED):
        raise InputError(
            f"{folder} holds a tokenizer or config that is not ours. Name a new folder."
        )
    said = sys.stderr if arguments.json else sys.stdout
    with locked(layout):
        if arguments.write:
            export_choice(verdict, config, layout, folder)
            print(printable(f"Wrote {verdict.variant} to {folder}"), file=said)
        if arguments.refit:
            note = refit(verdict.variant, config, layout, folder / REFIT)
            print(printable(f"Wrote {verdict.variant} to {folder / REFIT}. {note}"), file=said)
