"""Prune a tokenizer for a corpus on disk, write the result, and measure the extra tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, SpinnerColumn
from tokenizers import Tokenizer

from toksweep.config.load import Settings, load_config, with_settings
from toksweep.config.schema import Config
from toksweep.errors import InputError
from toksweep.export.extension import write_like_base
from toksweep.export.new_folder import new_folder
from toksweep.pruning.counting import for_counting
from toksweep.pruning.held_out import HeldOutLines
from toksweep.pruning.pruner import Pruner
from toksweep.reading.log import ReadingLog
from toksweep.reading.sources import Record, main_records
from toksweep.runtimes import write_for_runtimes
from toksweep.store.corpus import HELD_OUT
from toksweep.store.summary import Reading
from toksweep.training.extension.base import Base

_MOST_BLANK_LINES = 100
_USED_SETTINGS = ("corpus", "training.measure_mb")


@dataclass(frozen=True)
class Cost:
    """The number of tokens that held-out text takes before and after pruning."""

    lines: int
    before: int
    after: int
    is_users_own: bool  # whether the text is corpus.validation or corpus.test


@dataclass(frozen=True)
class Pruning:
    """The outcome of pruning a tokenizer, for the summary that the command prints."""

    base: Base
    entries: int
    keeps_ids: bool  # whether the result has exactly the base's entries and ids
    keeps_corpus_tokens: bool
    cost: Cost
    reading: Reading
    warnings: list[str]


def prune_files(
    source: str, paths: Sequence[str], settings: Settings, size: int | None, folder: Path
) -> Pruning:
    """Prune the tokenizer `source` for the corpus at `paths`, and write it to `folder`."""
    config, log = _config_for(paths, settings), ReadingLog()
    with new_folder(folder) as draft:
        most_bytes = config.training.measure_mb * 1e6
        users_own = chain(*(main_records(config, split=split) for split in HELD_OUT))
        texts, held_out = list(_first(users_own, most_bytes)), HeldOutLines(most_bytes)
        pruner = Pruner(source, size, to_export=True)
        lines = _with_blank_lines(_with_progress(main_records(config, log)))
        counts = pruner.count(lines if texts else held_out.watch(lines))
        saved = pruner.saved_for(counts)
        if texts:
            cost = _cost(pruner.base, saved, texts, is_users_own=True)
        else:
            # The exported tokenizer is pruned on the whole corpus. To measure the cost on unseen
            # text, prune a second time without the held-out lines.
            trial = pruner.saved_for(counts - pruner.counter.in_texts(held_out.copies.elements()))
            cost = _cost(pruner.base, trial, list(held_out.copies), is_users_own=False)
        write_like_base(pruner.base, saved, draft)
        write_for_runtimes(draft)
    kept, reading = Tokenizer.from_str(saved).get_vocab(), log.reading()
    unused = [key for key in settings if not key.startswith(_USED_SETTINGS)]
    warnings = [*reading.warnings, *pruner.warnings]
    warnings += [f"{key} has no effect on pruning." for key in unused]
    return Pruning(
        base=pruner.base,
        entries=len(kept),
        keeps_ids=kept == pruner.base.ids,
        keeps_corpus_tokens=counts.keys() <= kept.keys(),
        cost=cost,
        reading=reading,
        warnings=warnings,
    )


def _config_for(paths: Sequence[str], settings: Settings) -> Config:
    """The config for reading the corpus. Raises an error for a setting that pruning cannot obey."""
    # Every setting must be valid by itself, but only those that pruning uses must fit together.
    given = with_settings(Config(), settings)
    used = {key: value for key, value in settings.items() if key.startswith(_USED_SETTINGS)}
    config = load_config(corpus=paths, settings=used)
    if not config.corpus.paths():
        raise InputError("prune needs the text to keep entries for. Name it with --corpus PATH.")
    if config.corpus.weights:
        raise InputError(
            "the weights of corpus.sources cannot be used in pruning, which counts the tokens of "
            "every source as it is. Remove them."
        )
    if given.preprocess or config.corpus.balance:
        raise InputError(
            f"{'preprocess' if given.preprocess else 'corpus.balance'} cannot be used in pruning, "
            "which counts the tokens of the corpus as it is. Unset it."
        )
    return config


def _with_progress(records: Iterable[Record]) -> Iterable[Record]:
    console = Console(stderr=True)
    columns = SpinnerColumn(), "Counting tokens: {task.completed:,} records"
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield from bar.track(records)


def _with_blank_lines(records: Iterable[Record]) -> Iterator[str]:
    """Yield the records' texts, restoring skipped blank lines from gaps in the line numbers."""
    source, next_number = None, 0
    for record in records:
        if record.source == source and record.counted_in == "line":
            yield from [""] * min(record.number - next_number, _MOST_BLANK_LINES)
        yield record.text
        source, next_number = record.source, record.number + record.text.count("\n") + 1


def _first(records: Iterable[Record], most_bytes: float) -> Iterator[str]:
    for record in records:
        yield record.text[: int(most_bytes)]
        if (most_bytes := most_bytes - len(record.text.encode())) <= 0:
            return


def _cost(base: Base, saved: str, texts: list[str], *, is_users_own: bool) -> Cost:
    before, after = (
        sum(map(len, for_counting(each).encode_batch_fast(texts, add_special_tokens=False)))
        for each in (base.tokenizer, Tokenizer.from_str(saved))
    )
    return Cost(len(texts), before, after, is_users_own)
