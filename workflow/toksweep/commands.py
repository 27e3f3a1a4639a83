"""One function for each command of the command line. Each returns the exit status."""

import json
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from toksweep.config.convert import plain
from toksweep.config.load import Settings, parse_settings
from toksweep.errors import InputError, SweepError, printable
from toksweep.pipeline.engine import Event, Options
from toksweep.pipeline.launch import launch
from toksweep.pipeline.progress import SweepProgress
from toksweep.pipeline.start import checked_request, locked, make_request
from toksweep.pipeline.steps import chosen_results
from toksweep.report import terminal
from toksweep.store.choice import CHOICE, REFIT
from toksweep.store.files import read_record
from toksweep.store.manifest import Results
from toksweep.store.verdict import Verdict
from toksweep.verdict.picking_again import picked_again, picked_by_name


def run(arguments: Namespace) -> int:
    files = [arguments.config] if arguments.config else []
    settings = parse_settings(arguments.set) | ({"sweep.quick": True} if arguments.quick else {})
    request = make_request(files, arguments.corpus, settings, arguments.out)
    options = Options(arguments.cores, arguments.snakemake, arguments.verbose)
    is_shown = False
    with SweepProgress(request, options) as progress:

        def follow(event: Event) -> None:
            nonlocal is_shown
            if (event.kind, event.rule) == ("started", "report"):  # best/ is complete by now.
                progress.announce()
                with progress.paused():
                    terminal.print_winner(chosen_results(request))
                is_shown = True
            progress.follow(event)

        ending = launch(request, options, follow)
        if ending.results:
            progress.announce()
    if not (results := ending.results):
        print(*(printable(line.expandtabs()) for line in ending.printed.split("\n")), sep="\n")
        return 0
    if ending.was_up_to_date:
        print("Nothing to do: the results are up to date.")
    if not is_shown:
        terminal.print_winner(results)
    terminal.print_places(results, request.tracking_uri if ending.is_logged else "")
    _print_warnings(ending.warnings)
    if ending.error:
        raise ending.error
    return 0 if results.manifest.winner else 1


def compare(arguments: Namespace) -> int:
    from toksweep.corpus.defaults import settled
    from toksweep.measuring.comparison import Comparison, named
    from toksweep.report.comparison import Commands, print_comparison, render_comparison
    from toksweep.store.files import write_text
    from toksweep.verdict.comparison import advise

    def tell(text: str, *, is_trouble: bool = False) -> None:
        if is_trouble or arguments.json:
            print(printable(text), file=sys.stderr)
        else:
            terminal.say_wrapped(text, hanging="  ")

    page = arguments.report
    if page and page.exists() and (page.is_dir() or page.suffix.lower() not in (".html", ".htm")):
        raise InputError(f"--report: {page} exists and is not an HTML file. Name an .html file.")
    config, notice = settled(corpus=arguments.corpus, settings=parse_settings(arguments.set))
    if not config.corpus.paths():
        raise InputError("compare needs text to measure on. Name it with --corpus PATH.")
    comparison, reading = Comparison.of_files(config)
    notes = [*filter(None, [notice]), *comparison.describe()]
    for note in [*reading.describe(), *notes]:
        tell(note)
    for warning in reading.warnings:
        tell(f"warning: {warning}", is_trouble=True)
    comparison.measure(named(arguments.tokenizers))
    if arguments.json:
        print(json.dumps(comparison.as_data(), indent=1))
    if comparison.compared:
        advice = advise(comparison)
        commands = Commands.of(comparison, advice, arguments.corpus, arguments.set)
        if page:
            notes = [*reading.describe(quoting=False), *notes]
            write_text(page, render_comparison(comparison, advice, commands, notes))
            tell(f"Wrote {page}.")
        if not arguments.json:
            print_comparison(comparison, advice, commands)
    sys.stdout.flush()
    for failed in comparison.failed:
        tell(f"error: {failed}", is_trouble=True)
    return InputError.exit_status if comparison.failed else 0


def prune(arguments: Namespace) -> int:
    from toksweep.pruning.from_files import prune_files
    from toksweep.pruning.summary import print_pruning

    settings, folder = parse_settings(arguments.set), arguments.write
    pruning = prune_files(arguments.base, arguments.corpus, settings, arguments.size, folder)
    print_pruning(pruning, folder)
    _print_warnings(pruning.warnings)
    return 0


def adapt(arguments: Namespace) -> int:
    from toksweep.adapting import require_extras

    require_extras()
    from toksweep.adapting.adapter import adapt_model
    from toksweep.adapting.summary import print_adapted

    adapted = adapt_model(arguments.model, arguments.tokenizer, arguments.write)
    print_adapted(adapted, arguments.write)
    _print_warnings(adapted.warnings)
    return 0


def best(arguments: Namespace) -> int:
    stored, settings = Results.open(arguments.sweep), parse_settings(arguments.set)
    if arguments.objective:
        settings["select.objective"] = arguments.objective
    results, verdict = picked_again(stored, settings)
    if arguments.shortest:
        if not verdict.shortest:
            raise SweepError(
                "--shortest: the verdict offers no variant with shorter sequences. To rank by "
                "length alone, whatever it costs the model, use --objective fertility."
            )
        results, verdict = picked_again(
            stored, {**settings, **_settings_in(verdict.shortest.options)}
        )
    elif arguments.variant:
        results, verdict = picked_by_name(results, arguments.variant)
    if arguments.json:
        figures = next((r.figures for r in results.rows if r.variant == verdict.variant), None)
        print(json.dumps(plain(verdict) | {"validation": figures}, indent=1))
    else:
        terminal.print_best(results, verdict, arguments.set)
    if arguments.write or arguments.refit:
        _hand_over(arguments, results, verdict)
    return 0


def show(arguments: Namespace) -> int:
    from toksweep.reading.decoding import is_unicode
    from toksweep.report.examples import side_by_side

    results = Results.open(arguments.sweep)
    results.require_files()
    if not is_unicode(arguments.text) or not results.config.syntax.mark(arguments.text).strip():
        raise InputError("TEXT is empty or not valid UTF-8. Give a line like those of the corpus.")
    terminal.print_example(side_by_side(results, [arguments.text])[0])
    terminal.print_dropped(results.rows)
    return 0


def reproduce(arguments: Namespace) -> int:
    from toksweep.pipeline import reproduce as again

    stored = Results.open(arguments.sweep)
    with tempfile.TemporaryDirectory(prefix="toksweep-") as out:
        try:
            request = checked_request(again.config_to_repeat(stored, arguments.corpus), Path(out))
        except InputError as error:
            raise InputError(f"{error} If the corpus moved, give --corpus PATH.") from None
        options = Options(arguments.cores, verbose=arguments.verbose)
        with SweepProgress(request, options) as progress:
            launch(request, options, progress.follow)
        fresh = Results.open(request.layout.folder)
        changes = list(again.differences(stored, fresh))
    if not changes:
        print(
            f"Reproduced: the same {len(fresh.manifest.tokenizers)} tokenizers, byte for byte, "
            f"the same metrics and the same winner ({fresh.manifest.winner or 'none'})."
        )
        return 0
    causes, way_out = again.likely_causes(stored, fresh), again.way_out(stored, fresh)
    terminal.print_differences(again.summarised(changes), causes, way_out)
    return 1


def ui(arguments: Namespace) -> int:
    from toksweep.tracking.ui import run_ui

    return run_ui(arguments.folder, arguments.port)


def _print_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)


def _settings_in(options: Sequence[str]) -> Settings:
    """Turn a list of `--objective METRIC` and `--set KEY=VALUE` options into settings."""
    pairs = zip(options[::2], options[1::2], strict=True)
    return parse_settings(
        [value if option == "--set" else f"select.objective={value}" for option, value in pairs]
    )


def _hand_over(arguments: Namespace, results: Results, verdict: Verdict) -> None:
    """Export the winner, as the --write and --refit options of `toksweep best` ask."""
    from toksweep.export.folder import export_choice, export_refit

    results.require_files()
    if not verdict.variant:
        raise SweepError("there is no winner to write. Relax select.require.")
    # Use absolute paths, because the working directory may be best/, which is about to be renamed.
    layout = replace(results.layout, folder=results.layout.folder.resolve())
    config = results.config
    named = arguments.write or results.layout.best
    folder = named.resolve()

    def say(done: str) -> None:
        print(printable(done), file=sys.stderr if arguments.json else sys.stdout)

    # Lock the sweep only to write inside it, so that a read-only sweep can be exported elsewhere.
    is_inside = folder.is_relative_to(layout.folder) or folder == layout.best.resolve()
    with locked(layout) if is_inside else nullcontext():
        if arguments.write:
            export_choice(verdict, config, layout, folder)
            say(f"Wrote {verdict.variant} to {named}")
        if arguments.refit:
            export_refit(verdict.variant, config, layout, folder)
            note = read_record(folder / REFIT / CHOICE)["why"]
            say(f"Wrote {verdict.variant} to {named / REFIT}. {note}")
