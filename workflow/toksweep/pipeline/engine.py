"""Run Snakemake in a child process, and report its job events to the caller."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import IO, Literal

from platformdirs import PlatformDirs

from toksweep.errors import printable
from toksweep.pipeline.request import Request

_PACKAGE = Path(__file__).parents[1]
# The Snakefile and rules are inside the package in a wheel, and at the root in a checkout.
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
LOG = Path("logs", "snakemake.log")

# Start with -c, not -m: multiprocessing would import a main module again in every job.
_MAIN = "from toksweep.pipeline.logger import main; main()"
_PROFILE_VARIABLE = "SNAKEMAKE_PROFILE"


@dataclass(frozen=True)
class Options:
    """How to run Snakemake."""

    cores: int | None = None  # None for all
    arguments: Sequence[str] = ()  # extra command-line arguments that the user gave for Snakemake
    verbose: bool = False  # whether to show Snakemake's log


@dataclass(frozen=True)
class Event:
    """An event that toksweep's Snakemake logger reports. Each kind sets only some fields."""

    kind: Literal["started", "finished", "failed", "progress", "error"]
    job: int = 0
    rule: str = ""
    name: str = ""  # the job's family, variant or baseline; for an error, its class
    logs: Sequence[str] = ()
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Exit:
    """How a Snakemake process ended: its exit status, standard output and log."""

    status: int
    printed: str  # the output of the jobs, or Snakemake's answer to a flag such as --dag
    log: str = ""


def run_snakemake(request: Request, options: Options, on_event: Callable[[Event], None]) -> Exit:
    """Run Snakemake to its end, calling `on_event` for each event that its logger reports."""
    log: list[str] = []
    reading, writing = os.pipe()
    words = [str(writing), *_arguments(request, options)]
    with os.fdopen(reading) as events, tempfile.TemporaryFile() as printed:
        with os.fdopen(writing, "w"):
            process = _start(words, _environment(request), printed)
        listener = Thread(target=_listen, args=(process.stderr, log, options.verbose), daemon=True)
        listener.start()
        try:
            for line in events:
                on_event(Event(**json.loads(line)))
            status = process.wait()
            listener.join()
        except BaseException:
            _stop(process, may_be_remote=bool(options.arguments))
            raise
        finally:
            process.stdin.close()  # type: ignore[union-attr]
            with suppress(OSError):
                (request.layout.folder / LOG).parent.mkdir(exist_ok=True)
                (request.layout.folder / LOG).write_text("".join(log), encoding="utf-8")
        printed.seek(0)
        return Exit(status, printed.read().decode(errors="replace"), "".join(log))


def _start(
    words: Sequence[str], environment: dict[str, str], printed: IO[bytes]
) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _MAIN, *words],
        env=environment,
        pass_fds=[int(words[0])],
        stdin=subprocess.PIPE,
        stdout=printed,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    )


def _arguments(request: Request, options: Options) -> list[str]:
    theirs = with_profiles_located(options.arguments, ROOT / "workflow" / "profiles")
    if "--logger" in theirs:
        # Only the last --logger option counts, so add toksweep's logger to the user's.
        theirs.insert(theirs.index("--logger") + 1, "toksweep")
    return [
        *("--snakefile", str(ROOT / "Snakefile"), "--logger", "toksweep"),
        *("--workflow-profile", str(ROOT / "profiles" / "default")),
        # End with an option that takes exactly one value, so that a file name among the user's
        # arguments is read as a target.
        *("--directory", str(request.layout.folder), "--cores", str(options.cores or "all")),
        *theirs,
    ]


def _environment(request: Request) -> dict[str, str]:
    environment = os.environ | request.environment
    environment.pop(_PROFILE_VARIABLE, None)  # `with_profiles_located` passes it as --profile.
    return environment


def _listen(stream: IO[str], log: list[str], verbose: bool) -> None:
    with stream:
        for line in stream:
            log.append(line)
            if verbose:
                print(printable(line.rstrip("\n").expandtabs()), file=sys.stderr)


def _stop(process: "subprocess.Popen[str]", *, may_be_remote: bool) -> None:
    """Interrupt Snakemake and then kill it, first giving it time to cancel any cluster jobs."""
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        process.wait(30 if may_be_remote else 0.5)
    process.send_signal(signal.SIGKILL)
    process.wait()


def with_profiles_located(arguments: Sequence[str], ours: Path) -> list[str]:
    """Snakemake's arguments, with the name of a bundled profile replaced by its path in `ours`."""
    words = [
        word
        for argument in arguments
        for word in (argument.split("=", 1) if argument.startswith("--profile=") else [argument])
    ]
    if "--profile" not in words and (profile := os.environ.get(_PROFILE_VARIABLE)):
        words = ["--profile", profile, *words]
    pairs = zip(["", *words], words, strict=False)
    located = [_located(word, ours) if before == "--profile" else word for before, word in pairs]
    if str(ours / "slurm") in located and _slurm_lacks_accounting():
        # The Slurm plugin would ask sacct for the status of jobs, and wait for ever.
        return ["--slurm-status-command", "squeue", *located]
    return located


def _located(profile: str, ours: Path) -> str:
    folders = PlatformDirs("snakemake", "snakemake")
    theirs = (Path.cwd(), folders.user_config_path, folders.site_config_path)
    is_theirs = any((folder / profile).exists() for folder in theirs)
    return str(ours / profile) if (ours / profile).is_dir() and not is_theirs else profile


def _slurm_lacks_accounting() -> bool:
    sacct = shutil.which("sacct")
    return bool(sacct and subprocess.run([sacct, "--jobs", "1"], capture_output=True).returncode)
