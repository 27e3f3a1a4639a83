"""Show the progress of a sweep, based on Snakemake's job events."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeElapsedColumn
from rich.text import Text

from toksweep.pipeline.bytes_read import BytesRead
from toksweep.pipeline.engine import Event, Options
from toksweep.pipeline.request import Request
from toksweep.pipeline.resources import available_cores
from toksweep.pipeline.time_left import TimeLeft
from toksweep.report.terminal import say_wrapped
from toksweep.selection.screening import could_be_quicker
from toksweep.store.files import read_record
from toksweep.store.jobs import Plan
from toksweep.training.plan import overview

# The label of each slow rule that runs after the corpus has been read.
_STAGES = {
    "plan": "Planning",
    "train": "Training",
    "search": "Searching sizes",
    "language_model": "Training models",
    "export": "Exporting",
    "report": "Writing the report",
    "track": "Logging to MLflow",
}
_LONG_SECONDS = 60
_SECONDS_BETWEEN_POLLS, _SECONDS_BETWEEN_LINES = 0.5, 5


class SweepProgress(AbstractContextManager["SweepProgress"]):
    """Shows a progress bar on a terminal. Otherwise it prints one line for each stage."""

    def __init__(self, request: Request, options: Options) -> None:
        self._request, self._cores = request, options.cores or available_cores()
        self._stage = ""
        self._time_left: TimeLeft | None = None  # set once the plan exists
        self._said: set[str] = set()
        console = Console(stderr=True)
        self._bar = Progress(
            *(TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()),
            _TimeLeftColumn(self),
            console=console,
            transient=True,
            disable=options.verbose or not console.is_terminal,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("Reading the corpus", total=None)
        self._bar.start()
        self._has_read = threading.Event()
        # Announce reading at once only if it is sure to take long. With extra Snakemake arguments,
        # this could be a dry run.
        is_sure_to_wait = request.listing.is_large and not options.arguments
        self._reader = threading.Thread(
            target=self._follow_reading, args=[is_sure_to_wait], daemon=True
        )
        self._reader.start()

    def __exit__(self, *_: object) -> None:
        self._end_reading()
        self._bar.live.stop()

    def follow(self, event: Event) -> None:
        if event.kind == "started":
            self._enter(_STAGES.get(event.rule, self._stage))
        elif event.kind == "progress" and self._stage:
            self._bar.update(self._task, completed=event.done, total=event.total)
        if self._time_left:
            self._time_left.follow(event)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Hide the progress bar during the block, so that the block can print."""
        self._bar.live.stop()
        yield
        sys.stdout.flush()
        self._bar.start()

    def announce(self) -> None:
        """Print the summary of the corpus and the plan, unless that has been done already."""
        if self._time_left is None:
            layout = self._request.layout
            plan = read_record(layout.plan, Plan)
            self._time_left = TimeLeft(self._request, plan, self._cores)
            self._say(*overview(plan, layout.corpus.summary, self._request.notice))

    def time_left(self) -> str:
        is_training = self._stage in (_STAGES["train"], _STAGES["search"])
        return str(self._time_left) if is_training else ""

    def _follow_reading(self, says_so_at_once: bool) -> None:
        """Show the progress of reading by polling byte counts, as Snakemake reports only jobs."""
        read = BytesRead(self._request)
        started, at_start = time.monotonic(), read.now()
        next_line = started if says_so_at_once else started + _SECONDS_BETWEEN_LINES / 2
        began_reading = started
        while True:
            done, now = read.now(), time.monotonic()
            said = read.describe(done)
            if done <= at_start:  # Leave Snakemake's start-up time out of the reading speed.
                began_reading = now
            elif done < read.total and now - began_reading > _SECONDS_BETWEEN_LINES:
                left = (now - began_reading) * (read.total - done) / (done - at_start)
                said += f", about {left / 60:.0f} min of reading left" if left > 90 else ""
            self._bar.update(self._task, description=said, completed=done, total=read.total)
            is_under_way = done < read.total and (done or says_so_at_once)
            if self._bar.disable and is_under_way and now >= next_line:
                print(said, file=sys.stderr, flush=True)
                next_line = now + max(_SECONDS_BETWEEN_LINES, (now - started) / 10)
            if self._has_read.wait(_SECONDS_BETWEEN_POLLS):
                return

    def _end_reading(self) -> None:
        self._has_read.set()
        self._reader.join()

    def _enter(self, stage: str) -> None:
        if stage == self._stage:
            return
        self._end_reading()
        if stage == _STAGES["plan"]:  # There is no plan yet.
            request = self._request
            self._say(*overview(Plan([], [], []), request.layout.corpus.summary, request.notice))
        else:
            self.announce()
        self._stage = stage
        self._bar.update(self._task, description=stage)
        is_long = self._time_left and self._time_left.seconds > _LONG_SECONDS
        if is_long and stage == _STAGES["train"] and could_be_quicker(self._request.config):
            self._say(
                f"This is a long sweep, with {self.time_left()}. "
                "To find the winner sooner, use --quick"
            )
        if self._bar.disable:
            print(f"{stage}... {self.time_left()}".rstrip(), file=sys.stderr, flush=True)

    def _say(self, *lines: str) -> None:
        with self.paused():
            for line in lines:
                if line not in self._said:
                    say_wrapped(line, hanging="  ")
        self._said.update(lines)


class _TimeLeftColumn(ProgressColumn):
    def __init__(self, progress: SweepProgress) -> None:
        super().__init__()
        self._progress = progress

    def render(self, task: Task) -> Text:
        return Text(self._progress.time_left())
