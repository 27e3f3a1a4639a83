"""Show how far a sweep is, from the receipts that its jobs leave."""

import sys
from contextlib import suppress
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from toksweep.errors import InputError
from toksweep.run.request import Request
from toksweep.store.files import read_record
from toksweep.train.plan import Plan, overview

_LAST_STAGES = {"export": "Exporting", "report": "Writing the report", "track": "Logging to MLflow"}


class SweepProgress:
    """A bar on a terminal; elsewhere, a line for each stage."""

    def __init__(self, request: Request, *, bar: bool = True) -> None:
        self._request, self._stage = request, ""
        self._plan: Plan | None = None
        console = Console(stderr=True)
        self._live = bar and console.is_terminal
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn())
        self._bar = Progress(
            *columns,
            TimeElapsedColumn(),
            console=console,
            transient=True,
            disable=not self._live,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("Starting", total=None)

    def __enter__(self) -> "SweepProgress":
        self._bar.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._live:
            self._bar.stop()

    def tick(self) -> None:
        with suppress(InputError):  # a file is away while its job runs again
            self._update()

    def _update(self) -> None:
        request = self._request
        if not self._plan and request.is_done("prepare") and request.is_done("plan"):
            self._announce()
        stage, done, total = self._position()
        if self._plan and stage not in ("", self._stage) and not self._live:
            print(f"{stage}...", file=sys.stderr, flush=True)
        self._stage = stage
        self._bar.update(self._task, description=stage, completed=done, total=total)

    def _announce(self) -> None:
        layout = self._request.layout
        self._plan = Plan(**read_record(layout.plan))
        if self._live:
            self._bar.stop()
        print(*overview(self._plan, layout.corpus.summary), sep="\n", flush=True)
        self._bar.start()

    def _position(self) -> tuple[str, int, int]:
        request, plan = self._request, self._plan
        if not plan:
            return "Reading the corpus", 0, 1
        jobs = [("variant", name) for name in plan.variants]
        jobs += [("baseline", name) for name in plan.baselines]
        stage = f"Training {len(plan.variants)} variant{'s' * (len(plan.variants) != 1)}"
        if request.config.confirm.enabled and request.is_done("finalists"):
            finalists = read_record(request.layout.finalists)["variants"]
            jobs, stage = [("language_model", name) for name in finalists], "Training models"
        done = sum(request.is_done(*job) for job in jobs)
        if done == len(jobs):
            due = next((step for step in request.last_steps if not request.is_done(step)), "")
            stage = _LAST_STAGES.get(due, "")
        return stage, done, len(jobs)
