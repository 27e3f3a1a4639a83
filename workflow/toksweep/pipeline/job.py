"""Run the code of one Snakemake rule in a new process, locally or on a cluster.

Messages for the user go to standard output. Standard error goes to the rule's log file.
"""

import multiprocessing
import os
import sys
import tempfile
import threading
from collections.abc import Sequence
from multiprocessing.connection import wait
from pathlib import Path

from toksweep.pipeline.request import Request
from toksweep.processes import exit_with_parent, use_threads

# The fork server listens on a socket in the temporary folder, and a socket's path must be short.
_LONGEST_TEMPORARY_PATH = 70
# Snakemake calls `run_job` from several threads. Starting a process also collects the exit statuses
# of finished processes, and a status is lost if two threads collect it at once.
_EXIT_STATUSES = threading.Lock()


def run_job(rule: str, names: Sequence[str], log: Path, threads: int) -> int:
    """Run the rule's function in a new process, and return the process's exit status.

    The status is -N if signal N killed the process. Python's fork server imports toksweep only
    once, which saves each job half a second.
    """
    multiprocessing.set_forkserver_preload([__name__, "toksweep.pipeline.steps"])
    if len(tempfile.gettempdir()) <= _LONGEST_TEMPORARY_PATH:
        new_process = multiprocessing.get_context("forkserver").Process
    else:
        new_process = multiprocessing.get_context("spawn").Process  # type: ignore[assignment]
    process = new_process(target=_job, args=(rule, names, log, threads))
    with _EXIT_STATUSES:
        process.start()
    wait([process.sentinel])
    with _EXIT_STATUSES:
        process.join()
        return process.exitcode or 0


def _job(rule: str, names: Sequence[str], log: Path, threads: int) -> None:
    from toksweep.pipeline.steps import do_step  # Snakemake's own process has no use for it.

    exit_with_parent()
    use_threads(threads)
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    sys.exit(do_step(rule, Request.load(), *names))
