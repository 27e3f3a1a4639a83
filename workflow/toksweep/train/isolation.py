"""Run work in a child process that may crash, and let no process outlive its parent."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar, cast

from toksweep.errors import SweepError

T = TypeVar("T")

PARENT_VARIABLE = "TOKSWEEP_PARENT"
_POLL_SECONDS = 0.05


class CrashError(Exception):
    def __init__(self, message: str, signal_number: int | None = None) -> None:
        super().__init__(message)
        self.signal_number = signal_number


def follow_parent(parent: int | None = None) -> None:
    """Exit as soon as the parent is gone: one that gets SIGKILL cannot stop its children."""
    parent = parent or int(os.environ.pop(PARENT_VARIABLE, 0))

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(2 * _POLL_SECONDS)
        for child in multiprocessing.active_children():
            child.kill()
        os._exit(1)

    if parent:
        threading.Thread(target=watch, daemon=True).start()


def peak_memory_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6, 1)


def isolated(
    work: Callable[[], T], *, seconds: float | None = None, megabytes: float | None = None
) -> T:
    """Our own errors and the system's pass through; any other end is a CrashError."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(work, writer, os.getpid()))
    started = time.monotonic()
    child.start()
    writer.close()
    try:
        while not reader.poll(_POLL_SECONDS):
            _enforce(
                time.monotonic() - started,
                seconds,
                megabytes and _resident_mb(child.pid),
                megabytes,
            )
        outcome, peak = reader.recv()
    except EOFError:
        child.join()
        raise _crash(child.exitcode or 0) from None
    finally:
        child.kill()
        child.join()
        reader.close()
    if isinstance(outcome, BaseException):
        raise outcome
    _enforce(time.monotonic() - started, seconds, peak, megabytes)
    return cast(T, outcome)


def _serve(work: Callable[[], object], writer: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us, and records no failure
    follow_parent(parent)
    try:
        outcome = work()
    except (SweepError, OSError) as error:
        outcome = error
    except BaseException as error:  # a Rust panic is not an Exception
        traceback.print_exc()
        outcome = CrashError(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
    writer.send((outcome, peak_memory_mb()))


def _enforce(
    elapsed: float, seconds: float | None, used: float | None, megabytes: float | None
) -> None:
    if seconds and elapsed > seconds:
        raise CrashError(f"passed the time limit of {seconds:g} s; raise training.time_limit_s")
    if megabytes and used and used > megabytes:
        raise CrashError(
            f"passed the memory limit of {megabytes:g} MB; raise training.memory_limit_mb"
        )


def _resident_mb(pid: int | None) -> float:
    import psutil

    return psutil.Process(pid).memory_info().rss / 1e6


def _crash(exit_code: int) -> CrashError:
    if exit_code >= 0:
        return CrashError(f"ended early with status {exit_code}")
    name = signal.Signals(-exit_code).name
    hint = ", perhaps for lack of memory; lower training.sample_mb" if name == "SIGKILL" else ""
    return CrashError(f"killed by {name}{hint}", -exit_code)
