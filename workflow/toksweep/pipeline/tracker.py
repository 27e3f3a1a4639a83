"""A process for MLflow's steps, which loads MLflow on a free core while Snakemake starts."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from toksweep.pipeline.request import Request
from toksweep.pipeline.steps import do_step
from toksweep.processes import Worker
from toksweep.tracking.database import import_mlflow

_RULES = ("prepare_mlflow", "log_variants", "track")
# Snakemake and MLflow both import these. Doing so before the fork spares one of them the work.
_NEEDED_BY_BOTH = ("sqlalchemy.orm", "requests", "google.protobuf.descriptor_pb2", "psutil")
_MOST_WRITERS = 2  # SQLite is locked for about half of each one's time.
_worker: Worker[tuple[str, ...], int] | None = None


@contextmanager
def tracker_started(request: Request) -> Iterator[None]:
    global _worker

    def load() -> None:
        os.chdir(request.layout.folder)
        skip_pandas()
        with suppress(Exception):  # The logging tries again, and reports it then.
            import_mlflow(request.tracking_uri)

    with Worker[tuple[str, ...], int](lambda job: do_step(job[0], request, *job[1:])) as worker:
        if request.config.tracking.enabled:
            for module in _NEEDED_BY_BOTH:
                import_module(module)
            worker.start(first=load)
            _worker = worker
        yield


def do_step_here_or_there(rule: str, request: Request, *names: str) -> int:
    """Plain `snakemake` has no tracker, and does every step in its own process."""
    if _worker and rule in _RULES:
        return _worker.call((rule, *names))
    return do_step(rule, request, *names)


def writers(cores: int) -> int:
    """How many processes may fill MLflow. They are forks, so not among Snakemake's own threads."""
    return min(cores, _MOST_WRITERS) if _worker else 1


def skip_pandas() -> None:
    """Snakemake and MLflow import pandas if they can, which is slow and of no use here."""
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
