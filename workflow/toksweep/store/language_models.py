"""language_model.json: the small models that were trained on one finalist."""

import statistics
from dataclasses import dataclass, field
from pathlib import Path

from toksweep.config.objectives import LM_BITS
from toksweep.store.files import read_record

LM_COLUMNS = (LM_BITS, f"{LM_BITS}_sd", "lm_parameters", "lm_seconds")


@dataclass(frozen=True)
class Run:
    """The model of one seed."""

    bits_per_unit: float
    best_epoch: int
    curves: dict[str, list[float]]  # Bits per unit on each kind of text, after each epoch.
    line_bits: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class LanguageModels:
    parameters: int
    seconds: float
    device: str
    training_units: int
    runs: list[Run]
    # Each distinct scored line, with its repeats added in. All finalists have the same lines.
    line_units: list[int] = field(default_factory=list)
    positions: int | None = None  # What each run trained for.
    train_tokens: int | None = None  # The setting model.train_tokens at the time.


def lm_figures(path: Path) -> dict[str, float]:
    """A finalist's figures for the leaderboard, under LM_COLUMNS."""
    models = read_record(path, LanguageModels)
    bits = [run.bits_per_unit for run in models.runs]
    values = (statistics.mean(bits), statistics.stdev(bits), models.parameters, models.seconds)
    return dict(zip(LM_COLUMNS, values, strict=True))


def curves(path: Path) -> dict[str, list[float]]:
    """Each learning curve under its name in MLflow. The first value belongs to step 1."""
    return {
        f"lm/{text}_bits_per_unit/seed_{seed}": values
        for seed, run in enumerate(read_record(path, LanguageModels).runs)
        for text, values in run.curves.items()
    }
