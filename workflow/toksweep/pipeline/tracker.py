"""A process for MLflow's steps, which loads MLflow on a free core while Snakemake starts."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from toksweep.pipeline.request import Request
from toksweep.pipeline.steps import do_step
from toksweep.tracking.database import import_mlflow
from toksweep.training.isolation import Worker

_RULES = ("load_mlflow", "log_variants", "track")
_worker: Worker[str, int] | None = None


@contextmanager
def tracker_started(request: Request) -> Iterator[None]:
    global _worker

    def load() -> None:
        os.chdir(request.layout.folder)
        skip_pandas()
        with suppress(Exception):  # The logging tries again, and reports it then.
            import_mlflow(request.tracking_uri)

    with Worker[str, int](lambda rule: do_step(rule, request)) as worker:
        if request.config.tracking.enabled:
            worker.start(first=load)
            _worker = worker
        yield


def do_step_here_or_there(rule: str, request: Request, *names: str) -> int:
    """Plain `snakemake` has no tracker, and does every step in its own process."""
    return _worker.call(rule) if _worker and rule in _RULES else do_step(rule, request, *names)


def skip_pandas() -> None:
    """Snakemake and MLflow import pandas if they can, which is slow and of no use here."""
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
