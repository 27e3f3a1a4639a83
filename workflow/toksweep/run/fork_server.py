"""Processes that import what jobs need once, and fork for each job of a local run.

Imports take longer than most jobs do. The slowest, for the last two steps, thus also overlap with
the training. A server changes no result: a job that finds none runs its step by itself.
"""

import gc
import importlib
import os
import socket
import socketserver
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from toksweep.run.job import ANY_STEP, SERVERS_VARIABLE
from toksweep.run.request import Request
from toksweep.run.steps import run_step
from toksweep.train.isolation import follow_parent
from toksweep.train.libraries import LIBRARIES

_PRELOADED = {
    ANY_STEP: ("toksweep.variant", "toksweep.report.page", *LIBRARIES.values()),
    "export": ("toksweep.export.folder",),
    "track": (
        "toksweep.tracking.runs",
        "mlflow.store.tracking.sqlalchemy_store",
        "mlflow.store.model_registry.sqlalchemy_store",
    ),
}
# Snakemake gives these to each job, but NumPy reads them when it is imported.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@contextmanager
def fork_servers(
    request: Request, environment: Mapping[str, str], cores: int
) -> Iterator[dict[str, str]]:
    """Yields the variables by which jobs find the servers."""
    due = [step for step in request.last_steps if not request.is_done(step)]
    # On one core there is no spare time in which to import ahead.
    ahead = [step for step in due if step in _PRELOADED and cores > 1]
    names = [ANY_STEP, *ahead] if due else []
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="toksweep-"))
        for name in names:
            server = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, folder, name],
                cwd=request.layout.folder,
                env={**environment, **_ONE_THREAD},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            stack.callback(server.wait)
            stack.callback(server.kill)
        yield {SERVERS_VARIABLE: folder}


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = request_queue_size = 4096  # Snakemake limits the jobs

    def __init__(self, address: str) -> None:
        super().__init__(address, socketserver.BaseRequestHandler)
        self._pid = os.getpid()

    def finish_request(self, request: Any, client_address: Any) -> None:
        """Runs in the fork, with the job's own standard output and error."""
        self.socket.close()
        follow_parent(self._pid)
        arguments, streams, _, _ = socket.recv_fds(request, 4096, 2)
        for number, stream in enumerate(streams, 1):
            os.dup2(stream, number)
            os.close(stream)
        request.sendall(bytes([run_step(*arguments.decode().split(" ", 1))]))


def _preload(name: str) -> None:
    gc.set_threshold(200_000)
    with suppress(Exception):  # the job will meet the same fault, and report it
        for module in _PRELOADED[name]:
            importlib.import_module(module)
        if name == "export":
            from toksweep.export.checks import auto_tokenizer

            auto_tokenizer()
    gc.freeze()  # or a fork would copy every page that its collector visits


def _serve(folder: str, name: str) -> None:
    follow_parent()
    server = _Server(f"{folder}/{name}")  # before the imports, so that early jobs wait for them
    _preload(name)
    server.serve_forever(poll_interval=0.05)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
