"""Extend a pretrained tokenizer within a sweep, where each variant adds more new tokens."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from toksweep.config.schema import Config, Corpus
from toksweep.errors import InputError
from toksweep.reading.sources import read_files
from toksweep.store.corpus import Prepared
from toksweep.store.files import write_bytes, write_record
from toksweep.training.extension.base import Base, base_files
from toksweep.training.extension.learning import Extender
from toksweep.training.family import Built, DoesNotFitError, stopwatch

# `extend.add: auto` tries the largest six of these sizes that the text is long enough for.
_LADDER = (10, 25, 50, 100, 250, 500, 1000, 2000, 4000, 8000, 16_000, 32_000)
_RUNGS = 6
_FEW_LINES = 100
_BYTES_FOR_AN_ENTRY = 100  # With less text, most entries would be words that occur once.


def extension_sizes(config: Config, corpus: Prepared) -> list[int]:
    if not isinstance(config.extend.add, str):
        return sorted(set(config.extend.add))
    size = min(corpus.raw_file("train").stat().st_size, config.training.sample_mb * 1e6)
    fitting = sum(add * _BYTES_FOR_AN_ENTRY <= size for add in _LADDER)
    return list(_LADDER[: max(fitting, _RUNGS)][-_RUNGS:])


def lines_to_keep(config: Config) -> list[str]:
    """The lines of the file `extend.keep`, or an evenly spaced sample if it is large."""
    if not (keep := config.extend.keep):
        return []
    try:
        lines = [r.text for r in read_files([Path(keep)], Corpus()) if r.text.strip()]
    except InputError as error:
        cause = str(error).partition(". ")[0].removesuffix(".")  # Drop advice about the corpus.
        raise InputError(f"extend.keep: {cause}. Give UTF-8 text, a sequence a line.") from None
    if not lines:
        raise InputError(f"extend.keep: {keep} holds no text. Give a file with some lines.")
    return lines[:: int(sum(map(len, lines)) / (config.training.measure_mb * 1e6)) + 1]


def store_base(files: Mapping[str, str], keep: Sequence[str], corpus: Prepared) -> None:
    """Copy the pretrained tokenizer into the sweep's folder, so that later steps work offline."""
    shutil.rmtree(corpus.base_folder, ignore_errors=True)
    for name, path in files.items():
        write_bytes(corpus.base_folder / name, Path(path).read_bytes())
    if keep:
        write_record(corpus.keep_file, {"lines": list(keep)})


def require_something_to_learn(config: Config, corpus: Prepared) -> None:
    """Raise an InputError if the training text yields no new token for the pretrained tokenizer.

    The first few lines usually yield one, so the whole text is tried only if they do not.
    """
    base = stored_base(config, corpus).with_special_tokens(config.special_tokens)
    lines = list(map(config.syntax.unmark, corpus.training_lines()))
    try:
        Extender(base, lines[:_FEW_LINES], config).entries(1)
    except InputError:
        Extender(base, lines, config).entries(1)


def stored_base(config: Config, corpus: Prepared) -> Base:
    return Base.read(base_files(corpus.base_folder), str(config.extend.base))


@dataclass(frozen=True)
class Extension(Built):
    # The same extension trained with other pre-tokenizers, to show what splitting costs. Each
    # tokenizer.json text is keyed by the leaderboard column that reports its fertility.
    others: Mapping[str, str] = field(default_factory=dict)


class ExtensionTrainer:
    """Extends a pretrained tokenizer. Like `Trainer`, but `size` is the number of tokens to add."""

    smallest, learned = 1, ""  # Only the size search reads these, and extensions have none.

    def __init__(self, config: Config, corpus: Prepared, marked: Sequence[str]) -> None:
        self._config, self._sizes = config, extension_sizes(config, corpus)
        self._base = stored_base(config, corpus).with_special_tokens(config.special_tokens)
        self._lines = list(map(config.syntax.unmark, marked))

    def build(self, size: int) -> Extension:
        elapsed = stopwatch()
        extender = self._extender
        entries = extender.entries(size)
        if any(len(entries) <= smaller < size for smaller in self._sizes):
            reason = f"a smaller variant already has all {len(entries):,} entries that were found"
            raise DoesNotFitError(reason, 1)
        saved = extender.saved_with(entries)
        seconds, cpu_seconds = elapsed()
        others = {}
        if extender.focus.is_notation or extender.is_held_back:
            others["unlimited_fertility"] = _saved(self._unlimited, size)
        if extender.is_widened:
            others["unwidened_fertility"] = _saved(self._unwidened, size)
        return Extension(saved, seconds, cpu_seconds, others=others)

    @cached_property
    def _extender(self) -> Extender:
        return Extender(self._base, self._lines, self._config)

    @cached_property
    def _unlimited(self) -> Extender:
        return Extender(self._base, self._lines, self._config, unlimited=True)

    @cached_property
    def _unwidened(self) -> Extender:
        config = replace(self._config, extend=replace(self._config.extend, widen=False))
        return Extender(self._base, self._lines, config)


def _saved(extender: Extender, size: int) -> str:
    try:
        return extender.saved_with(extender.entries(size))
    except InputError:  # Under this pre-tokenizer, the text offers no entry.
        return extender.saved_with([])
