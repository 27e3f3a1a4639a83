"""What the Snakefile needs to know: the sweep, its jobs, and what each job asks of a cluster."""

import os
import shlex
import sys
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toksweep.config.load import load_config
from toksweep.errors import SweepError, explained_os_errors
from toksweep.run.request import Request
from toksweep.run.session import SWEEP_VARIABLE, Session, begin
from toksweep.store.files import read_record
from toksweep.train.isolation import PARENT_VARIABLE, follow_parent

# Per MB of training text, with a wide margin over the slowest and largest trainer, Unigram.
_TRAINING_MB, _TRAINING_MINUTES = 300, 5
_READING_MINUTES = 0.05  # per MB of corpus


@dataclass(frozen=True)
class Wiring:
    request: Request
    session: Session | None  # kept, because it holds the lock; None if our caller does
    started_in: Path = field(default_factory=Path.cwd)

    @property
    def command(self) -> str:
        """`exec` leaves no shell between Snakemake and the job that watches it."""
        python = shlex.quote(sys.executable)
        return f"{PARENT_VARIABLE}=$PPID exec {python} -P -m toksweep.run.job"

    def receipt(self, step: str, name: str = "") -> str:
        return self.request.receipt(step, name)

    def planned(self, checkpoint: Any) -> list[str]:
        checkpoint.get()
        plan = read_record(self.request.layout.plan)
        return [
            self.receipt(step, name)
            for step in ("variant", "baseline")
            for name in plan[f"{step}s"]
        ]

    def confirmed(self, checkpoint: Any) -> list[str]:
        if not self.request.config.confirm.enabled:
            return []
        checkpoint.get()
        finalists = read_record(self.request.layout.finalists)["variants"]
        return [self.receipt("language_model", name) for name in finalists]

    def last(self) -> list[str]:
        return [self.receipt(step) for step in self.request.last_steps]

    def priority(self, wildcards: Any) -> int:
        """Long jobs first, so that the cores finish together."""
        weights = {"unigram": 4, "delimiter": 2, "tokenizers": 1}
        return sum(weights.get(part, 0) for part in wildcards.name.split("-"))

    def reading_mb(self, wildcards: Any) -> int:
        return int(2000 + self._corpus_mb() / 2)

    def reading_minutes(self, wildcards: Any) -> int:
        return int(10 + _READING_MINUTES * self._corpus_mb())

    def training_mb(self, wildcards: Any) -> int:
        limit = self.request.config.training.memory_limit_mb
        return int(1000 + (limit or _TRAINING_MB * self._training_mb()))

    def training_minutes(self, wildcards: Any) -> int:
        if limit := self.request.config.training.time_limit_s:
            return int(5 + limit / 60)
        return self.reading_minutes(wildcards) + int(_TRAINING_MINUTES * self._training_mb())

    def model_minutes(self, wildcards: Any) -> int:
        confirm = self.request.config.confirm
        work = confirm.seeds * confirm.epochs * confirm.train_units * confirm.layers
        return self.reading_minutes(wildcards) + int(work * (confirm.width / 64) ** 2 / 200_000)

    def announce(self) -> None:
        """Show the results at the end of a plain `snakemake`, as `toksweep run` does."""
        if self.session and self.request.is_done("report"):
            from toksweep.report.terminal import print_results
            from toksweep.store.manifest import Results

            with chdir(self.started_in):
                print_results(Results.open(self.request.layout.folder), self.session.uri)

    def _corpus_mb(self) -> float:
        generator = self.request.config.corpus.generator
        generated = generator.lines * generator.units_per_line * 5 if generator else 0
        files = map(Path, self.request.inputs)
        packed = {".gz": 5, ".parquet": 5}
        return (generated + sum(f.stat().st_size * packed.get(f.suffix, 1) for f in files)) / 1e6

    def _training_mb(self) -> float:
        return min(self._corpus_mb(), self.request.config.training.sample_mb)


def wire(workflow: Any) -> Wiring:
    """Open the sweep that this Snakemake process is for, and move into its folder.

    All paths in rules are then relative, so no character in a user's path can upset them.
    """
    follow_parent()
    try:
        with explained_os_errors():
            if folder := os.environ.get(SWEEP_VARIABLE):
                wiring = Wiring(Request.load(Path(folder)), None)
            else:
                session = _begin_from(workflow)
                os.environ.update(session.environment)
                wiring = Wiring(session.request, session)
    except SweepError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        os._exit(error.exit_status)  # Snakemake would add a traceback to any exception
    os.chdir(wiring.request.layout.folder)
    return wiring


def _begin_from(workflow: Any) -> Session:
    # The files are read again, by our rules: Snakemake's reader would turn `NO` into false.
    settings = dict(_dotted(workflow.config_settings.config))
    out = Path(str(settings.pop("out", "results")))
    corpus = [settings.pop("corpus")] if "corpus" in settings else []
    return begin(load_config([Path(f) for f in workflow.configfiles], corpus, settings), out)


def _dotted(data: Any, prefix: str = "") -> list[tuple[str, Any]]:
    return [
        pair
        for key, value in data.items()
        for pair in (
            _dotted(value, f"{prefix}{key}.")
            if value and isinstance(value, dict)
            else [(prefix + key, value)]
        )
    ]
