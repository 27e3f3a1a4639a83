"""Estimate how much longer a sweep will take to train its tokenizers.

The estimate includes the extra vocabulary sizes that `vocab_sizes: auto` will try.
"""

import time

from toksweep.pipeline.engine import Event
from toksweep.pipeline.request import Request
from toksweep.pipeline.resources import expected_seconds, seconds_after_training
from toksweep.store.files import read_record
from toksweep.store.jobs import Contenders, Plan
from toksweep.training.plan import families_of

_Job = tuple[str, str]  # a rule and a family


class TimeLeft:
    """Estimates the remaining time from each job's expected time and the speed of finished jobs."""

    def __init__(self, request: Request, plan: Plan, cores: int) -> None:
        self._request, self._cores = request, cores
        self._grid = {f.name: expected_seconds(f.name, request) for f in families_of(plan)}
        self._expected = {("train", name): seconds for name, seconds in self._grid.items()}
        self._running: dict[int, tuple[_Job, float]] = {}  # each job, and when it started
        self._spent = self._foreseen = 0.0  # the actual and the expected seconds of finished jobs
        self._knows_contenders = False
        if request.config.sweep.vocab_sizes == "auto":
            # It is not yet known which families will get a size search, so assume a third of them.
            # A family's search takes about as long as training its planned sizes.
            self._expected["search", ""] = sum(self._grid.values()) / min(len(self._grid), 3)

    def follow(self, event: Event) -> None:
        if event.kind == "started" and event.rule in ("train", "search"):
            if event.rule == "search" and not self._knows_contenders:
                families = read_record(self._request.layout.contenders, Contenders).families
                self._expected = {("search", name): self._grid[name] for name in families}
                self._knows_contenders = True
            self._running[event.job] = (event.rule, event.name), time.monotonic()
        elif event.kind == "finished" and event.job in self._running:
            job, started = self._running.pop(event.job)
            self._spent += time.monotonic() - started
            self._foreseen += self._expected.pop(job, 0)

    @property
    def seconds(self) -> float:
        # The progress bar calls this from another thread, so work on copies.
        expected, running = [*self._expected.values()], [*self._running.values()]
        # Adding 10 seconds to both keeps one short job from swinging the estimate.
        pace = (self._spent + 10) / (self._foreseen + 10)
        work = pace * sum(expected) - sum(time.monotonic() - started for _, started in running)
        at_once = min(self._cores, len(expected)) or 1
        return max(work, 0) / at_once + pace * seconds_after_training(self._request)

    def __str__(self) -> str:
        seconds = self.seconds
        if seconds > 90:
            return f"about {seconds / 60:.0f} min left"
        return f"about {5 * max(round(seconds / 5), 1)} s left"
