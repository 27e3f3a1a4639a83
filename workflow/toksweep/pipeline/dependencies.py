"""Digests of the settings and code that each rule depends on, to use as the rule's `params`.

Snakemake does not notice a change in imported code, or new content with an old time stamp. It does
rerun a job when one of its params changes.
"""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from toksweep.config.convert import plain
from toksweep.config.schema import Config
from toksweep.config.uri import destination
from toksweep.pipeline.request import Request
from toksweep.store.files import digest, file_digest

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Stage:
    """The settings, source code and libraries whose change makes a rule run again."""

    sections: tuple[str, ...]  # whole sections of the config
    code: tuple[str, ...]  # packages and modules
    libraries: tuple[str, ...] = ()


# `syntax` is the unit syntax: the settings that say how text is divided into units.
_READING = ("syntax", "seed", "corpus", "units", "training", "base")
# Training depends on the `units` settings only through the prepared corpus, except that the atomic
# strategy reads `min_count` directly.
_TRAINING = (
    *("syntax", "special_tokens", "min_count", "seed", "byte_fallback"),
    *("sweep", "training", "extend"),
)
_WHOLE_CONFIG = tuple(field.name for field in fields(Config))

_READ = ("units", "config", "store", "reading", "corpus", "wording.py", "pipeline/steps.py")
_TRAIN = (*_READ, "processes.py", "runtimes", "training", "measuring")
_SELECT = (*_TRAIN, "selection")
_TRAINERS = ("tokenizers", "sentencepiece")

STAGES = {
    "survey": Stage(("syntax", "seed", "corpus"), _READ, ("python",)),
    "allot": Stage(_READING, _READ),
    "draw": Stage(_READING, _READ, ("tokenizers", "python")),
    "prepare": Stage(_READING, _READ, ("tokenizers", "python")),
    "plan": Stage(_WHOLE_CONFIG, _SELECT, _TRAINERS),
    "train": Stage(_TRAINING, _TRAIN, _TRAINERS),
    "contenders": Stage(_WHOLE_CONFIG, _SELECT),
    "search": Stage((*_TRAINING, "select", "model"), _SELECT, _TRAINERS),
    "baseline": Stage(("syntax", "seed", "training", "baselines"), _TRAIN, _TRAINERS),
    "finalists": Stage(_WHOLE_CONFIG, (*_SELECT, "confirm")),
    "language_model": Stage((*_TRAINING, "confirm", "model"), (*_TRAIN, "confirm"), ("torch",)),
    "leaderboard": Stage(_WHOLE_CONFIG, _SELECT),
    "choose": Stage(_WHOLE_CONFIG, (*_SELECT, "verdict")),
    "export": Stage(_WHOLE_CONFIG, (*_SELECT, "verdict", "export"), _TRAINERS),
    "report": Stage(
        _WHOLE_CONFIG, (*_SELECT, "verdict", "report"), ("toksweep", "mlflow", "snakemake")
    ),
    "track": Stage(_WHOLE_CONFIG, (*_READ, "tracking")),
}


def settings_digest(request: Request, rule: str) -> str:
    """A digest of the config sections that a rule uses, and of its inputs outside the sweep."""
    outside = {
        **dict.fromkeys(("survey", "allot", "draw", "prepare"), request.corpus_files),
        "baseline": request.baseline_files,
        "track": destination(request.tracking_uri),
    }
    settings = _settings(request.config)
    sections = STAGES[rule].sections
    return digest([settings[section] for section in sections], outside.get(rule))


def code_digest(request: Request, rule: str) -> str:
    """A digest of the toksweep source files and the library versions that a rule uses."""
    return _code(request, STAGES[rule])


def variants_digest(request: Request) -> str:
    """A digest of everything that affects each trained tokenizer: corpus, settings and code.

    It leaves out which strategies and sizes are swept, so adding a variant does not change it.
    """
    grid = request.config.sweep
    settings = _settings(request.config) | {"sweep": [grid.max_token_units, grid.word_pattern]}
    # The base tokenizer itself is covered by the corpus's digests.
    settings["extend"] = request.config.extend.widen
    corpus = file_digest(request.layout.corpus_digests)
    return digest(
        [settings[section] for section in _TRAINING], corpus, _code(request, STAGES["train"])
    )


def _code(request: Request, stage: Stage) -> str:
    return digest([*map(_source_digest, stage.code), *map(request.versions.get, stage.libraries)])


def _settings(config: Config) -> dict[str, Any]:
    derived: dict[str, Any] = {
        "syntax": plain(config.syntax),
        "base": [config.extend.base, config.extend.keep],
    }
    derived["min_count"] = config.units.min_count
    # Leave out the tracking URI: it may hold a password, and only `track` depends on it.
    return plain(config) | derived | {"tracking": config.tracking.enabled}


@cache
def _source_digest(name: str) -> str:
    path = _PACKAGE / name
    files = [path] if path.is_file() else sorted(path.rglob("*.*"))
    return digest([file_digest(file) for file in files if "__pycache__" not in file.parts])
