"""Connect to an MLflow tracking store, or report within seconds why that failed."""

import io
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any
from urllib.parse import urlsplit

from mlflow import MlflowClient

from toksweep.config.uri import redacted
from toksweep.errors import NO_ROOM, SweepError, no_room
from toksweep.tracking.database import opened_store

_DATABASE_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}
# By default MLflow retries a dead server for minutes. Each pair overrides one setting: the first
# value is for the first request, and the second applies once the server has answered.
_PATIENCE = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": ("0", "1"),
    "MLFLOW_HTTP_REQUEST_TIMEOUT": ("8", "60"),
}


class TrackingError(SweepError):
    def __init__(self, uri: str, cause: str) -> None:
        super().__init__(
            f"could not log to MLflow at {redacted(uri)}: {cause}. "
            "The results are kept; the next run logs them."
        )
        self.cause = cause


@contextmanager
def connected(uri: str) -> Iterator[MlflowClient]:
    """Yield an MLflow client for the store. Any error in the block is raised as a SweepError."""
    try:
        with _redacted_output(uri), opened_store(uri) as usable, _client(usable) as client:
            yield client
    except SweepError:
        raise
    except Exception as error:  # Each MLflow back end has its own exception types.
        if getattr(error, "errno", None) in NO_ROOM or "disk is full" in str(error):
            raise no_room(redacted(uri)) from None
        raise TrackingError(uri, redacted(_root_cause(error), uri)[:300].rstrip(".")) from None


def all_pages(search: Callable[..., Any], *arguments: object) -> Iterator[Any]:
    """Yield every result of a paginated MLflow search."""
    page = search(*arguments)
    yield from page
    while page.token:
        page = search(*arguments, page_token=page.token)
        yield from page


def is_database(uri: str) -> bool:
    """Whether the URI names a database, which, unlike a tracking server, stores no artifacts."""
    return uri.partition(":")[0].partition("+")[0] in ("sqlite", *_DATABASE_PORTS)


@contextmanager
def _redacted_output(uri: str) -> Iterator[None]:
    """Send what MLflow prints to standard error, with any credentials in its links removed."""
    said = io.StringIO()
    try:
        with redirect_stdout(said), redirect_stderr(said):
            yield
    finally:
        for line in said.getvalue().splitlines():
            print(redacted(line, uri), file=sys.stderr)


@contextmanager
def _client(uri: str) -> Iterator[MlflowClient]:
    parts = urlsplit(uri)
    if (port := _DATABASE_PORTS.get(parts.scheme.partition("+")[0])) and parts.hostname:
        socket.create_connection((parts.hostname, parts.port or port), timeout=5).close()
    unset = {name: values for name, values in _PATIENCE.items() if name not in os.environ}
    try:
        os.environ.update({name: at_first for name, (at_first, _) in unset.items()})
        client = MlflowClient(uri, uri)
        client.search_experiments(max_results=1)
        os.environ.update({name: later for name, (_, later) in unset.items()})
        yield client
    finally:
        for name in unset:
            del os.environ[name]


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return " ".join(str(error).split()) or type(error).__name__
