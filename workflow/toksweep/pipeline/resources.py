"""Estimates of each job's time, memory and threads, for scheduling and for cluster requests."""

import os

from toksweep.config.limits import MODEL_SAMPLE_MB
from toksweep.pipeline.request import Request
from toksweep.reading.parts import expected_text
from toksweep.training.names import Family
from toksweep.training.plan import training_cost

_FIXED_SECONDS = 5  # for the report and MLflow
_MEASURING_SECONDS = 1  # for each MB of text
# About half of a job is single-threaded Python, so more threads would mostly be idle.
_MOST_THREADS = 4

# Memory (MB) and time (minutes) to request for each MB of text. They leave a wide margin above what
# the slowest and largest trainer needs.
_TRAINING_MB, _TRAINING_MINUTES = 300, 5
_READING_MB, _READING_MINUTES, _HASHING_MINUTES = 40, 0.05, 0.0005


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def expected_seconds(name: str, request: Request) -> float:
    """The estimated seconds to train and measure one kind of tokenizer at all planned sizes.

    `name` gives the strategy, algorithm and library, as in `atomic-bpe-tokenizers`.
    """
    corpus, family = request.layout.corpus, Family.named(name)
    size = corpus.raw_file("train").stat().st_size
    symbols = corpus.summary.model_units if family.strategy == "atomic" else size
    # Trainers process each distinct word only once, so splitting at spaces saves most of the work.
    share = 0.2 if family.strategy == "whitespace" and corpus.summary.has_spaces else 1
    work = (share * training_cost(family) * symbols + _MEASURING_SECONDS * size) / 1e6
    return min(1, request.config.training.sample_mb * 1e6 / size) * work


def seconds_after_training(request: Request) -> float:
    """The estimated seconds for the last steps: testing the winner, the report and MLflow."""
    megabytes = request.layout.corpus.raw_file("train").stat().st_size / 1e6
    return _FIXED_SECONDS + _MEASURING_SECONDS * min(megabytes, MODEL_SAMPLE_MB) / 2


def priority(family: str, request: Request) -> int:
    """The job's Snakemake priority. Long jobs start first, so that all cores finish together."""
    return round(10 * expected_seconds(family, request))


def threads(request: Request, cores: int, jobs: int = 1) -> int:
    """The number of threads for each of `jobs` parallel jobs. A corpus under 1 MB gets just one."""
    return min(max(cores // jobs, 1), _MOST_THREADS) if _corpus_mb(request) >= 1 else 1


def reading_mb(request: Request) -> int:
    """The memory to request, in MB, for a job that loads the corpus sample."""
    return int(2000 + _READING_MB * _drawn_mb(request))


def reading_minutes(request: Request) -> int:
    """The time to request for a job that loads the corpus sample."""
    return int(10 + _READING_MINUTES * _drawn_mb(request))


def part_minutes(request: Request, part: str) -> int:
    """The time to request for a job that reads one part of a large corpus.

    The job that reads the start of a file also hashes the whole file.
    """
    spans = request.listing.parts[int(part)]
    hashed = sum(span.whole_file().size for span in spans if not span.start)
    text = expected_text(spans, request.config.corpus)
    return int(10 + (_READING_MINUTES * text + _HASHING_MINUTES * hashed) / 1e6)


def training_mb(request: Request) -> int:
    """The memory to request, in MB, for a job that trains tokenizers."""
    limit = request.config.training.memory_limit_mb
    return int(1000 + (limit or _TRAINING_MB * _sample_mb(request)))


def training_minutes(request: Request) -> int:
    sizes, limit = request.config.sweep.vocab_sizes, request.config.training.time_limit_s
    each = (
        limit / 60 if limit else reading_minutes(request) + _TRAINING_MINUTES * _sample_mb(request)
    )
    return int(5 + each * (4 if isinstance(sizes, str) else len(sizes)))


def model_minutes(request: Request) -> int:
    """The time to request for a job that trains small language models to test one tokenizer."""
    confirm = request.config.confirm
    work = confirm.seeds * max(confirm.epochs, 16) * confirm.train_units * confirm.layers
    return reading_minutes(request) + int(work * (confirm.width / 64) ** 2 / 200_000)


def _corpus_mb(request: Request) -> float:
    return request.listing.expected_text / 1e6


def _drawn_mb(request: Request) -> float:
    training = request.config.training
    needed = max(training.sample_mb, MODEL_SAMPLE_MB) + 2 * training.measure_mb
    # Allow twice as much, because small groups are sampled beyond their share.
    return min(_corpus_mb(request), 2 * needed)


def _sample_mb(request: Request) -> float:
    return min(_corpus_mb(request), request.config.training.sample_mb)
