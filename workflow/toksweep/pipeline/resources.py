"""How long jobs should take, and what each asks of a cluster."""

import os

from toksweep.config.limits import MODEL_SAMPLE_MB
from toksweep.pipeline.request import Request
from toksweep.reading.parts import expected_text
from toksweep.training.names import Family
from toksweep.training.plan import training_cost

_FIXED_SECONDS = 5  # for the report and MLflow
_MEASURING_SECONDS = 1  # for each MB
_MOST_THREADS = 4  # About half of a job is Python, so more would mostly wait.

# Requests for each MB of text, with a wide margin over the slowest and largest trainer.
_TRAINING_MB, _TRAINING_MINUTES = 300, 5
_READING_MB, _READING_MINUTES, _HASHING_MINUTES = 40, 0.05, 0.0005


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def expected_seconds(name: str, request: Request) -> float:
    """For the job that trains this family."""
    corpus, family = request.layout.corpus, Family.named(name)
    size = corpus.raw_file("train").stat().st_size
    symbols = corpus.summary.model_units if family.strategy == "atomic" else size
    # Each distinct word is visited only once.
    share = 0.2 if family.strategy == "whitespace" and corpus.summary.has_spaces else 1
    work = (share * training_cost(family) * symbols + _MEASURING_SECONDS * size) / 1e6
    return min(1, request.config.training.sample_mb * 1e6 / size) * work


def seconds_after_training(request: Request) -> float:
    """The export measures the winner once more, on the test split."""
    megabytes = request.layout.corpus.raw_file("train").stat().st_size / 1e6
    return _FIXED_SECONDS + _MEASURING_SECONDS * min(megabytes, MODEL_SAMPLE_MB) / 2


def priority(family: str, request: Request) -> int:
    """Long jobs start first, so that the cores finish together."""
    return round(10 * expected_seconds(family, request))


def threads(request: Request, cores: int, jobs: int = 1) -> int:
    """Jobs that are too few to fill the cores share them, if there is enough text to gain by it."""
    return min(max(cores // jobs, 1), _MOST_THREADS) if _corpus_mb(request) >= 1 else 1


def reading_mb(request: Request) -> int:
    return int(2000 + _READING_MB * _drawn_mb(request))


def reading_minutes(request: Request) -> int:
    return int(10 + _READING_MINUTES * _drawn_mb(request))


def part_minutes(request: Request, part: str) -> int:
    """For a job that reads one part of a large corpus. The first of a file also hashes it all."""
    spans = request.listing.parts[int(part)]
    hashed = sum(span.whole_file().size for span in spans if not span.start)
    text = expected_text(spans, request.config.corpus)
    return int(10 + (_READING_MINUTES * text + _HASHING_MINUTES * hashed) / 1e6)


def training_mb(request: Request) -> int:
    limit = request.config.training.memory_limit_mb
    return int(1000 + (limit or _TRAINING_MB * _sample_mb(request)))


def training_minutes(request: Request) -> int:
    sizes, limit = request.config.sweep.vocab_sizes, request.config.training.time_limit_s
    each = (
        limit / 60 if limit else reading_minutes(request) + _TRAINING_MINUTES * _sample_mb(request)
    )
    return int(5 + each * (4 if isinstance(sizes, str) else len(sizes)))


def model_minutes(request: Request) -> int:
    confirm = request.config.confirm
    work = confirm.seeds * max(confirm.epochs, 16) * confirm.train_units * confirm.layers
    return reading_minutes(request) + int(work * (confirm.width / 64) ** 2 / 200_000)


def _corpus_mb(request: Request) -> float:
    return request.listing.expected_text / 1e6


def _drawn_mb(request: Request) -> float:
    training = request.config.training
    needed = max(training.sample_mb, MODEL_SAMPLE_MB) + 2 * training.measure_mb
    return min(_corpus_mb(request), 2 * needed)  # Small groups are drawn beyond their shares.


def _sample_mb(request: Request) -> float:
    return min(_corpus_mb(request), request.config.training.sample_mb)
