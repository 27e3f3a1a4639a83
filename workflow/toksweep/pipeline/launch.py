"""Run a sweep and report how it ended. Both the command line and the Python API use this."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from toksweep.errors import InputError, SweepError, no_room
from toksweep.pipeline import engine
from toksweep.pipeline.engine import Event, Exit, Options
from toksweep.pipeline.request import Request
from toksweep.pipeline.start import started
from toksweep.pipeline.steps import ERROR_PREFIXES
from toksweep.store.manifest import Results

_WARNING = "warning: "
_FULL_DISK_BYTES = 100_000


@dataclass(frozen=True)
class Ending:
    """The outcome of running a sweep."""

    printed: str  # the output of the jobs, or Snakemake's answer to a flag such as --dag
    results: Results | None = None  # None if the user asked for something else, such as a dry run
    error: SweepError | None = None  # set if every variant failed, or logging to MLflow did
    was_up_to_date: bool = False
    is_logged: bool = True  # False if MLflow failed

    @property
    def warnings(self) -> list[str]:
        lines = self.printed.split("\n")
        return [line.removeprefix(_WARNING) for line in lines if line.startswith(_WARNING)]


def launch(
    request: Request, options: Options, on_event: Callable[[Event], None] = lambda event: None
) -> Ending:
    """Run the sweep and return its outcome.

    A failure that leaves no results is raised. Any other failure is returned in `Ending.error`.
    """
    layout, events = request.layout, []

    def follow(event: Event) -> None:
        events.append(event)
        on_event(event)

    with started(request):
        ended = engine.run_snakemake(request, options, follow)
        error = _explained(ended, events, request) if ended.status else None
        if error and _rules(events, "failed") != ["track"]:
            raise error
        ran = _rules(events, "started")
        is_answer = "tokenizer" in ran if ran else bool(ended.printed.strip())
        if is_answer or not layout.manifest.exists():
            return Ending(ended.printed)
        results = Results.open(layout.folder)
    return Ending(ended.printed, results, error or _all_failed(results), not ran, not error)


def _rules(events: Sequence[Event], kind: str) -> list[str]:
    return list(dict.fromkeys(event.rule for event in events if event.kind == kind))


def _all_failed(results: Results) -> SweepError | None:
    tried = [row for row in results.rows if not row.is_baseline and row.status != "dropped"]
    if any(row.status != "failed" for row in tried):
        return None
    return SweepError(f"every variant failed. The reasons are in {results.layout.leaderboard}.")


def _explained(ended: Exit, events: Sequence[Event], request: Request) -> SweepError:
    """Work out from Snakemake's output why it failed, as an error for the user."""
    folder = request.layout.folder
    # On a cluster, a job's output goes to its log files instead of to Snakemake's output.
    logs = [folder / log for event in events for log in event.logs if (folder / log).is_file()]
    said = "\n".join([ended.printed, *(log.read_text("utf-8", "replace") for log in logs)])
    for line in said.split("\n"):
        for kind in (InputError, SweepError):
            if line.startswith(prefix := ERROR_PREFIXES[kind.exit_status]):
                return kind(line.removeprefix(prefix))
    if shutil.disk_usage(folder).free < _FULL_DISK_BYTES:
        return no_room(folder)
    if ended.status == 2 and not events:
        # Snakemake rejected its arguments, and the last line of its log says why.
        cause = ended.log.strip().rpartition("\n")[2].partition("error: ")[2]
        return InputError(f"Snakemake says: {cause}. Check the arguments after --.")
    if Event("error", name="MissingRuleException") in events:
        return InputError(
            "no rule makes the file that is named after --. Ask for leaderboard.csv, report.html, "
            "variants/NAME/tokenizer.json, or best/choice.json for all of best/."
        )
    failed = _rules(events, "failed")
    what = (
        f"the {failed[0]} step failed" if failed else f"Snakemake ended with status {ended.status}"
    )
    return SweepError(
        f"{what}. See {folder / engine.LOG} and the logs beside it. Finished work is kept; "
        "run the same command to go on."
    )
