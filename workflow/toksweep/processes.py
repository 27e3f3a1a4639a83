"""Run work in a child process that may crash, and let no process outlive its parent."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Generic, Self, TypeVar, cast

from toksweep.errors import SweepError

A = TypeVar("A")
T = TypeVar("T")

_FORK = multiprocessing.get_context("fork")
_POLL_SECONDS = 0.05
_pool_work: Callable[[Any], object]  # Set in each child process of `in_parallel`.


class CrashError(Exception):
    """A child process died, raised an unexpected error, or exceeded its time or memory limit."""

    def __init__(self, message: str, signal_number: int | None = None) -> None:
        super().__init__(message)
        self.signal_number = signal_number


def exit_with_parent(wait_for_its_end: Callable[[], object] | None = None) -> None:
    """Start a thread that ends this process as soon as its parent is gone.

    A parent that is killed by SIGKILL has no chance to stop its children. If `multiprocessing` did
    not start this process, pass a function that blocks until the parent has ended.
    """
    parent = multiprocessing.parent_process()
    wait = wait_for_its_end or (parent and parent.join)

    def watch(wait: Callable[[], object]) -> None:
        wait()
        # A child that is busy in a trainer's native code cannot notice that its parent has gone.
        for child in multiprocessing.active_children():
            child.kill()
        os._exit(1)

    if wait:
        threading.Thread(target=watch, args=(wait,), daemon=True).start()


def use_threads(count: int) -> None:
    """Tell `tokenizers` and PyTorch how many threads they may use, before they start any."""
    os.environ["RAYON_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(count)
    if count == 1:
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
    # With this variable unset, `tokenizers` turns its threads off after a fork, where they would
    # hang.
    else:
        os.environ.pop("TOKENIZERS_PARALLELISM", None)


def allowed_threads() -> int:
    """The number of threads that was passed to `use_threads`, or 1 if it was never called."""
    return int(os.environ.get("RAYON_NUM_THREADS", 1))


def may_use_threads() -> bool:
    return os.environ.get("TOKENIZERS_PARALLELISM") != "false"


def peak_memory_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6, 1)


class Worker(Generic[A, T]):
    """A child process that runs `work` on request, and keeps its state between calls.

    The limits `seconds` and `megabytes` apply to each call separately. After a failure, the next
    call starts a new child.
    """

    def __init__(
        self,
        work: Callable[[A], T],
        *,
        seconds: float | None = None,
        megabytes: float | None = None,
    ) -> None:
        self._work, self._seconds, self._megabytes = work, seconds, megabytes
        self._child: tuple[BaseProcess, Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def call(self, argument: A) -> T:
        """Run `work(argument)` in the child, and return the result.

        A SweepError or an OSError in the child is raised again here. Any other failure is raised as
        a CrashError.
        """
        started = time.monotonic()
        process, pipe = self._child or self._start()
        try:
            pipe.send(argument)
            while not pipe.poll(_POLL_SECONDS):
                self._enforce_limits(started, _resident_mb(process.pid) if self._megabytes else 0)
            outcome, peak = pipe.recv()
            if isinstance(outcome, BaseException):
                raise outcome
            self._enforce_limits(started, peak)
        except (EOFError, ConnectionError):
            self._stop()
            raise _crash(process.exitcode or 0) from None
        except BaseException:
            self._stop()
            raise
        return cast(T, outcome)

    def _start(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = _FORK.Pipe()
        process = _FORK.Process(target=_serve, args=(self._work, theirs))
        process.start()
        theirs.close()
        self._child = process, ours
        return self._child

    def _stop(self) -> None:
        if self._child:
            process, pipe = self._child
            process.kill()
            process.join()
            pipe.close()
            self._child = None

    def _enforce_limits(self, started: float, used_mb: float) -> None:
        if self._seconds and time.monotonic() - started > self._seconds:
            raise CrashError(
                f"passed the time limit of {self._seconds:g} s; raise training.time_limit_s"
            )
        if self._megabytes and used_mb > self._megabytes:
            raise CrashError(
                f"passed the memory limit of {self._megabytes:g} MB; raise training.memory_limit_mb"
            )


def isolated(work: Callable[[], T]) -> T:
    """Run `work` once in a child process, and return its result."""
    with Worker[None, T](lambda _: work()) as worker:
        return worker.call(None)


def in_parallel(work: Callable[[A], T], arguments: Iterable[A], processes: int) -> list[T]:
    """Map `work` over the arguments in several single-threaded processes, keeping the order."""
    if processes == 1:
        return list(map(work, arguments))
    # The children inherit `work` when they are forked, so it need not be picklable.
    with ProcessPoolExecutor(processes, _FORK, _start_pool_process, (work,)) as pool:
        return cast(list[T], list(pool.map(_do_pool_work, arguments)))


def _start_pool_process(work: Callable[[Any], object]) -> None:
    global _pool_work
    _pool_work = work
    exit_with_parent()
    use_threads(1)


def _do_pool_work(argument: object) -> object:
    return _pool_work(argument)


def _serve(work: Callable[[object], object], pipe: Connection) -> None:
    # Ignore Ctrl-C, which would otherwise be recorded as a failure of the work. The parent gets the
    # signal too, and stops this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent()
    while True:
        argument = pipe.recv()
        try:
            outcome = work(argument)
        except (SweepError, OSError) as error:
            outcome = error
        except BaseException as error:  # A panic in Rust is not an Exception.
            traceback.print_exc()
            outcome = CrashError(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
        pipe.send((outcome, peak_memory_mb()))


def _resident_mb(pid: int | None) -> float:
    import psutil

    return psutil.Process(pid).memory_info().rss / 1e6


def _crash(exit_code: int) -> CrashError:
    if exit_code >= 0:
        return CrashError(f"ended early with status {exit_code}")
    name = signal.Signals(-exit_code).name
    hint = ", perhaps for lack of memory; lower training.sample_mb" if name == "SIGKILL" else ""
    return CrashError(f"killed by {name}{hint}", -exit_code)
