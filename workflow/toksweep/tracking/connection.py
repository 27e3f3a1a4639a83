"""Reach a tracking store, or say within seconds why not."""

import io
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from urllib.parse import urlsplit

from mlflow import MlflowClient

from toksweep.config.uri import redacted, sqlite_file
from toksweep.errors import NO_ROOM, SweepError, no_room
from toksweep.tracking.store import opened_store

_DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


@contextmanager
def connected(uri: str) -> Iterator[MlflowClient]:
    file = sqlite_file(uri)
    try:
        with _redacted_output(uri), opened_store(file) if file else nullcontext(uri) as usable:
            yield _client(usable)
    except Exception as error:  # each of MLflow's back ends raises its own kinds
        if getattr(error, "errno", None) in NO_ROOM or "disk is full" in str(error):
            raise no_room(redacted(uri)) from None
        cause = redacted(_root_cause(error), uri)[:300]
        raise SweepError(
            f"could not log to MLflow at {redacted(uri)}: {cause}. "
            "The results are kept; the next run logs them."
        ) from None


@contextmanager
def _redacted_output(uri: str) -> Iterator[None]:
    """MLflow prints links and warnings that hold the whole URI. They go to the log without it."""
    said = io.StringIO()
    try:
        with redirect_stdout(said), redirect_stderr(said):
            yield
    finally:
        for line in said.getvalue().splitlines():
            print(redacted(line, uri), file=sys.stderr)


def _client(uri: str) -> MlflowClient:
    # By default MLflow retries a dead server for minutes.
    parts = urlsplit(uri)
    if (port := _DATABASE_PORTS.get(parts.scheme.partition("+")[0])) and parts.hostname:
        socket.create_connection((parts.hostname, parts.port or port), timeout=5).close()
    patience = {
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": ("0", "1"),
        "MLFLOW_HTTP_REQUEST_TIMEOUT": ("8", "60"),
    }
    unset = {name: values for name, values in patience.items() if name not in os.environ}
    os.environ.update({name: at_first for name, (at_first, _) in unset.items()})
    client = MlflowClient(uri, uri)
    client.search_experiments(max_results=1)
    os.environ.update({name: later for name, (_, later) in unset.items()})
    return client


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return " ".join(str(error).split()) or type(error).__name__
