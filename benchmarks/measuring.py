"""What the benchmarks share: running a sweep, timing a command, and printing a table."""

import compileall
import json
import os
import platform
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import psutil

import toksweep

# Not part of the repository; docs/performance.md says where each corpus comes from.
SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # of the whole machine, so nothing else should be running
    peak_mb: float  # of all its processes together; 0 unless memory was capped


@dataclass(frozen=True)
class Race:
    first: Cost
    second: Cost
    ratio: str  # of their seconds, with its range over all rounds


def timed(command: Sequence[object], cap_mb: float | None = None) -> Cost:
    """With a cap, the command's processes are sampled, and killed if together they pass it."""
    cpu_before, started, peak = _busy_seconds(), time.perf_counter(), 0.0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while cap_mb and process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in tree) / 1e6)
        if peak > cap_mb:
            process.kill()
        time.sleep(0.1)
    if process.wait():
        raise SystemExit(f"failed, at a peak of {peak:.0f} MB: {command}")
    return Cost(time.perf_counter() - started, _busy_seconds() - cpu_before, peak)


def sweep_command(out: Path, settings: Mapping[str, object]) -> list[object]:
    flags = [
        word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value)}")
    ]
    return [sys.executable, "-m", "toksweep", "run", "--out", out, *flags]


def median_round(race: Callable[[int], tuple[Cost, Cost]], rounds: int) -> Race:
    """Run `race` with each round's number. It times two commands, one after the other."""
    pairs = sorted(map(race, range(rounds)), key=lambda pair: pair[0].seconds / pair[1].seconds)
    ratios = [first.seconds / second.seconds for first, second in pairs]
    middle = rounds // 2
    return Race(*pairs[middle], f"{ratios[middle]:.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")


def sampled(source: Path, target: Path, lines: int, *, header: bool = False) -> Path:
    kept = source.read_text(encoding="utf-8").splitlines()
    chosen = random.Random(0).sample(kept[header:], lines)
    target.write_text("\n".join([*kept[:header], *chosen]) + "\n", encoding="utf-8")
    return target


def start() -> None:
    """Say what is being measured, with bytecode compiled as an installed package's is."""
    compileall.compile_dir(Path(toksweep.__file__).parent, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in chain([headings, ["---"] * len(headings)], rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print(flush=True)


def _busy_seconds() -> float:
    """The CPU time of the whole machine. A sweep's jobs are not its command's own children."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
