"""Start Snakemake on a sweep, keep its log out of sight, and turn its failure into one line."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from toksweep.errors import InputError, SweepError, no_room
from toksweep.pipeline.profiles import PROFILE_VARIABLE, with_profiles_located
from toksweep.pipeline.request import Request
from toksweep.pipeline.steps import ERROR_PREFIXES
from toksweep.training.isolation import PARENT_VARIABLE

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow within the package, and a checkout has it at its root.
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
LOG = Path("logs", "snakemake.log")


@dataclass(frozen=True)
class Ending:
    printed: str  # by the jobs, or by Snakemake in answer to a flag such as --dag
    log: str
    error: SweepError | None

    @property
    def warnings(self) -> list[str]:
        return re.findall(r"(?m)^warning: (.*)", self.printed)

    @property
    def has_results(self) -> bool:
        """False after a dry run, for example. A failure of MLflow leaves the results whole."""
        if self.error:
            return re.findall(r"Error in rule (\w+)", self.log)[:1] == ["track"]
        return "(100%) done" in self.log or self.was_up_to_date

    @property
    def was_up_to_date(self) -> bool:
        return "Nothing to be done" in self.log + self.printed


def launch(
    request: Request,
    *,
    cores: int | None = None,
    arguments: Sequence[str] = (),
    on_log_line: Callable[[str], None] = lambda line: None,
) -> Ending:
    folder = request.layout.folder
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    command += ["--workflow-profile", str(ROOT / "profiles" / "default")]
    # The last option takes one value, so that a file named in `arguments` is read as a target.
    command += ["--directory", str(folder), "--cores", str(cores or "all")]
    environment = os.environ | request.environment
    environment |= {PARENT_VARIABLE: str(os.getpid()), "PYTHONUTF8": "1"}
    environment["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads would spin, and slow the jobs.
    environment.pop(PROFILE_VARIABLE, None)  # It is now among the arguments.
    arguments = with_profiles_located(arguments, ROOT / "workflow" / "profiles")
    lines = []
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout:
        process = subprocess.Popen(
            [*command, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        try:
            for line in process.stderr or ():
                lines.append(line)
                on_log_line(line.rstrip("\n"))
            status = process.wait()
        except BaseException:
            _stop(process, may_be_remote=bool(arguments))
            raise
        finally:
            with suppress(OSError):
                (folder / LOG).parent.mkdir(exist_ok=True)
                (folder / LOG).write_text("".join(lines), encoding="utf-8")
        stdout.seek(0)
        printed, log = stdout.read(), "".join(lines)
    return Ending(printed, log, _explained(printed + log, folder, status) if status else None)


def _stop(process: "subprocess.Popen[str]", *, may_be_remote: bool) -> None:
    """Local jobs end with Snakemake. It must cancel those on a cluster, which takes time."""
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        process.communicate(timeout=30 if may_be_remote else 0.5)
    process.kill()
    process.wait()


def _explained(said: str, folder: Path, status: int) -> SweepError:
    # On a cluster, a job's output is in a log that Snakemake names.
    logs = filter(Path.is_file, map(Path, re.findall(r"/\S*slurm_logs/\S+\.log", said)))
    for line in "\n".join([said, *(log.read_text(errors="replace") for log in logs)]).split("\n"):
        for kind in (InputError, SweepError):
            if line.startswith(prefix := ERROR_PREFIXES[kind.exit_status]):
                return kind(line.removeprefix(prefix))
        if usage := re.match(r"\S+: error: (.*)", line):
            return InputError(f"Snakemake says: {usage[1]}. Check the arguments after --.")
    if unknown := re.search(r"No rule to produce (.*?) \(", said):
        return InputError(
            f"no rule names {unknown[1]}. Ask for leaderboard.csv, report.html, "
            "variants/NAME/tokenizer.json, or best/choice.json for all of best/."
        )
    if "No space left" in said or shutil.disk_usage(folder).free < 100_000:
        return no_room(folder)
    failed = re.search(r"Error in rule (\w+)", said)
    what = f"the {failed[1]} step failed" if failed else f"Snakemake ended with status {status}"
    return SweepError(
        f"{what}. See {folder / LOG} and the logs beside it. Finished work is kept; "
        "run the same command to go on."
    )
