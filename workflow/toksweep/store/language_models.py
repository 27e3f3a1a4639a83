"""language_model.json: the results of the small models that were trained on one tokenizer."""

import statistics
from dataclasses import dataclass, field
from pathlib import Path

from toksweep.config.objectives import LM_BITS
from toksweep.store.files import read_record

LM_COLUMNS = (LM_BITS, f"{LM_BITS}_sd", "lm_parameters", "lm_seconds")


@dataclass(frozen=True)
class Run:
    """The results of one language model, trained with one random seed."""

    bits_per_unit: float
    best_epoch: int
    # Bits per unit after each epoch, on the `training` text and on the `stopping` text, which picks
    # the best epoch.
    curves: dict[str, list[float]]
    line_bits: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class LanguageModels:
    """The results of all the language models of one tokenizer, with a `Run` for each seed."""

    parameters: int
    seconds: float
    device: str
    training_units: int
    runs: list[Run]
    # The units in each distinct line that was scored, times how often the line occurs. The lines
    # are the same for all tokenizers, and are those of `Run.line_bits`.
    line_units: list[int] = field(default_factory=list)
    positions: int | None = None  # The number of token positions that each run trained on.
    train_tokens: int | None = None  # The setting model.train_tokens at the time.


def lm_figures(path: Path) -> dict[str, float]:
    """Read a language_model.json, and return its figures for the leaderboard's LM_COLUMNS."""
    models = read_record(path, LanguageModels)
    bits = [run.bits_per_unit for run in models.runs]
    values = (statistics.mean(bits), statistics.stdev(bits), models.parameters, models.seconds)
    return dict(zip(LM_COLUMNS, values, strict=True))


def curves(path: Path) -> dict[str, list[float]]:
    """The learning curves in a language_model.json, by their names in MLflow.

    The first value of a curve belongs to step 1.
    """
    return {
        f"lm/{text}_bits_per_unit/seed_{seed}": values
        for seed, run in enumerate(read_record(path, LanguageModels).runs)
        for text, values in run.curves.items()
    }
