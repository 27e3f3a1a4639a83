"""What each job asks of a cluster. The figures leave a wide margin."""

from pathlib import Path

from toksweep.run.request import Request

# For each MB of text. Unigram is the slowest and largest trainer.
_TRAINING_MB, _TRAINING_MINUTES = 300, 5
_READING_MINUTES = 0.05
_COMPRESSION = dict.fromkeys((".gz", ".bz2", ".xz", ".zst", ".parquet", ".xlsx"), 5)


def priority(family: str) -> int:
    """Long jobs start first, so that the cores finish together."""
    weights = {"unigram": 4, "delimiter": 2, "tokenizers": 1}
    return sum(weights.get(part, 0) for part in family.split("-"))


def reading_mb(request: Request) -> int:
    return int(2000 + _corpus_mb(request) / 2)


def reading_minutes(request: Request) -> int:
    return int(10 + _READING_MINUTES * _corpus_mb(request))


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
    work = confirm.seeds * confirm.epochs * confirm.train_units * confirm.layers
    return reading_minutes(request) + int(work * (confirm.width / 64) ** 2 / 200_000)


def _corpus_mb(request: Request) -> float:
    generator = request.config.corpus.generator
    generated = generator.lines * generator.units_per_line * 5 if generator else 0
    files = map(Path, request.corpus_files)
    return (generated + sum(f.stat().st_size * _COMPRESSION.get(f.suffix, 1) for f in files)) / 1e6


def _sample_mb(request: Request) -> float:
    return min(_corpus_mb(request), request.config.training.sample_mb)
