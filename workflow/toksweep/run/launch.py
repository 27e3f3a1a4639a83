"""Start Snakemake on a sweep, keep its log out of sight, and turn its end into ours."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from toksweep.errors import InputError, SweepError, no_room, printable
from toksweep.run.fork_server import fork_servers
from toksweep.run.session import Session
from toksweep.run.steps import ERROR_PREFIXES
from toksweep.train.isolation import PARENT_VARIABLE

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow within the package; a checkout has it at its root.
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
_SNAKEMAKE = "toksweep.run.quick_snakemake"
LOG = Path("logs", "snakemake.log")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def launch(
    session: Session,
    *,
    cores: int | None = None,
    arguments: Sequence[str] = (),
    verbose: bool = False,
    on_tick: Callable[[], None] = lambda: None,
) -> list[str]:
    """Returns what Snakemake printed."""
    folder, cores = session.request.layout.folder, cores or available_cores()
    command = [sys.executable, "-P", "-m", _SNAKEMAKE, "--snakefile", str(ROOT / "Snakefile")]
    command += ["--directory", str(folder), "--cores", str(cores)]
    command += ["--scheduler", "greedy", "--workflow-profile", "none"]
    environment = os.environ | session.environment
    environment |= {PARENT_VARIABLE: str(os.getpid()), "PYTHONUTF8": "1"}
    servers = ExitStack()
    if not arguments:  # they may send the jobs elsewhere
        environment |= servers.enter_context(fork_servers(session.request, environment, cores))
    process = subprocess.Popen(
        [*command, *_with_our_profiles(arguments)],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        pass_fds=[session.lock.fileno()],
    )
    output: list[str] = []

    def collect() -> None:
        for line in process.stdout or ():
            output.append(line.rstrip("\n"))
            if verbose:
                print(printable(output[-1].expandtabs()), file=sys.stderr)

    # The pipe ends when Snakemake and its last job have.
    reader = threading.Thread(target=collect, daemon=True)
    reader.start()
    try:
        while reader.is_alive():
            reader.join(0.1)
            on_tick()
    except BaseException:
        _stop(process, on_cluster=bool(arguments))
        raise
    finally:
        servers.close()
        reader.join(5)
        with suppress(OSError):
            (folder / LOG).parent.mkdir(exist_ok=True)
            (folder / LOG).write_text("\n".join(output) + "\n", encoding="utf-8")
    if process.wait():
        raise _explained(output, folder, process.returncode)
    return output


def _with_our_profiles(arguments: Sequence[str]) -> list[str]:
    """`--profile slurm` means the one that we ship, unless there is such a folder here."""
    profiles = {path.name: str(path) for path in (ROOT / "workflow" / "profiles").iterdir()}
    return [
        profiles.get(argument, argument)
        if before == "--profile" and not Path(argument).exists()
        else argument
        for before, argument in zip(["", *arguments], arguments, strict=False)
    ]


def _stop(process: "subprocess.Popen[str]", *, on_cluster: bool) -> None:
    """Local jobs end with Snakemake; a cluster's must be cancelled by it, which takes time."""
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        process.wait(30 if on_cluster else 0.5)
    process.kill()
    process.wait()


def _explained(output: list[str], folder: Path, status: int) -> SweepError:
    # On a cluster, a job's output is in a log that Snakemake names.
    named = [Path(path) for line in output for path in re.findall(r"/\S*slurm_logs/\S+\.log", line)]
    remote = [
        line
        for log in named
        if log.is_file()
        for line in log.read_text(errors="replace").split("\n")
    ]
    for line in (*output, *remote):
        for kind in (InputError, SweepError):
            if line.startswith(prefix := ERROR_PREFIXES[kind.exit_status]):
                return kind(line.removeprefix(prefix))
        if usage := re.match(r"\S+: error: (.*)", line):
            return InputError(f"Snakemake says: {usage[1]}. Check the arguments after --.")
    if any("No space left" in line for line in output) or shutil.disk_usage(folder).free < 100_000:
        return no_room(folder)
    failed = re.search(r"Error in rule (\w+)", "\n".join(output))
    what = f"the {failed[1]} step failed" if failed else f"Snakemake ended with status {status}"
    return SweepError(
        f"{what}. See {folder / LOG} and the logs beside it. Finished work is kept; "
        "run the same command to go on."
    )
