"""Run a sweep, for the command and the Python API alike, and say how it ended."""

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
    printed: str  # by the jobs, or by Snakemake in answer to a flag such as --dag
    results: Results | None = None  # None if it was asked for something else, such as a dry run
    error: SweepError | None = None  # what is wrong with the results, or with MLflow
    was_up_to_date: bool = False
    is_logged: bool = True  # False if MLflow failed

    @property
    def warnings(self) -> list[str]:
        lines = self.printed.split("\n")
        return [line.removeprefix(_WARNING) for line in lines if line.startswith(_WARNING)]


def launch(
    request: Request, options: Options, on_event: Callable[[Event], None] = lambda event: None
) -> Ending:
    """A failure that leaves no results is raised."""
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
    folder = request.layout.folder
    # On a cluster, what a job prints is in one of its logs.
    logs = [folder / log for event in events for log in event.logs if (folder / log).is_file()]
    said = "\n".join([ended.printed, *(log.read_text("utf-8", "replace") for log in logs)])
    for line in said.split("\n"):
        for kind in (InputError, SweepError):
            if line.startswith(prefix := ERROR_PREFIXES[kind.exit_status]):
                return kind(line.removeprefix(prefix))
    if shutil.disk_usage(folder).free < _FULL_DISK_BYTES:
        return no_room(folder)
    if ended.status == 2 and not events:  # Its argument parser refused, and said why last.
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
