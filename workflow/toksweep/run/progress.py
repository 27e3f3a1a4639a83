"""Show how far a sweep is, by following Snakemake's log."""

import re
import sys
from contextlib import AbstractContextManager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from toksweep.errors import printable
from toksweep.run.request import Request
from toksweep.store.files import read_record
from toksweep.train.plan import Plan, overview

# The rules that come after the plan, and that take long enough to be named.
_STAGES = {
    "train": "Training",
    "language_model": "Training models",
    "export": "Exporting",
    "report": "Writing the report",
    "track": "Logging to MLflow",
}


class SweepProgress(AbstractContextManager["SweepProgress"]):
    """A bar on a terminal, and elsewhere a line for each stage. `verbose` shows the log instead."""

    def __init__(self, request: Request, *, verbose: bool = False) -> None:
        self._layout, self._verbose = request.layout, verbose
        self._stage, self._has_announced = "", False
        console = Console(stderr=True)
        self._bar = Progress(
            *(TextColumn("{task.description}"), BarColumn()),
            *(MofNCompleteColumn(), TimeElapsedColumn()),
            console=console,
            transient=True,
            disable=verbose or not console.is_terminal,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("Reading the corpus", total=None)
        self._bar.start()

    def __exit__(self, *_: object) -> None:
        self._bar.live.stop()

    def follow(self, line: str) -> None:
        if self._verbose:
            print(printable(line.expandtabs()), file=sys.stderr)
        if steps := re.match(r"(\d+) of (\d+) steps", line):
            self._bar.update(self._task, completed=int(steps[1]), total=int(steps[2]))
        started = re.fullmatch(r"(?:local)?rule (\w+):", line)
        if started and (stage := _STAGES.get(started[1], self._stage)) != self._stage:
            self.announce()
            self._stage = stage
            self._bar.update(self._task, description=stage)
            if self._bar.disable:
                print(f"{stage}...", file=sys.stderr, flush=True)

    def announce(self) -> None:
        """Say once what was read and what is planned."""
        if not self._has_announced:
            self._has_announced = True
            self._bar.live.stop()
            plan = read_record(self._layout.plan, Plan)
            print(*overview(plan, self._layout.corpus.summary), sep="\n", flush=True)
            self._bar.start()
