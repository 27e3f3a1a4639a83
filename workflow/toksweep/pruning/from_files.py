"""Prune a base for a corpus in files, write the result, and measure what it costs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, SpinnerColumn
from tokenizers import Tokenizer

from toksweep.config.load import Settings, load_config
from toksweep.errors import InputError
from toksweep.export.extension import write_like_base
from toksweep.export.new_folder import new_folder
from toksweep.pruning.counting import for_counting
from toksweep.pruning.held_out import HeldOutLines
from toksweep.pruning.pruner import Pruner
from toksweep.reading.log import ReadingLog
from toksweep.reading.paths import find_files
from toksweep.reading.sources import Record, main_records, read_files
from toksweep.runtimes import write_for_runtimes
from toksweep.store.summary import Reading
from toksweep.training.extension.base import Base

_MOST_BLANK_LINES = 100
_USED_SETTINGS = ("corpus", "training.measure_mb")


@dataclass(frozen=True)
class Cost:
    """The tokens for held-out text, with the base and after pruning."""

    lines: int
    before: int
    after: int
    is_users_own: bool  # whether the text is corpus.validation or corpus.test


@dataclass(frozen=True)
class Pruning:
    base: Base
    entries: int
    keeps_corpus_tokens: bool
    cost: Cost
    reading: Reading
    warnings: list[str]


def prune_files(
    source: str, paths: Sequence[str], settings: Settings, size: int | None, folder: Path
) -> Pruning:
    config = load_config(corpus=paths, settings=settings)
    if config.preprocess or config.corpus.balance:
        raise InputError(
            f"{'preprocess' if config.preprocess else 'corpus.balance'} cannot be used in pruning, "
            "which counts the tokens of the corpus as it is. Unset it."
        )
    with new_folder(folder) as draft:
        corpus, log = config.corpus, ReadingLog()
        records, own_files = main_records(config, log), find_files(corpus.validation + corpus.test)
        pruner = Pruner(source, size, to_export=True)
        base, most_bytes = pruner.base, config.training.measure_mb * 1e6
        lines, held_out = _with_blank_lines(_with_progress(records)), HeldOutLines(most_bytes)
        counts = Counter(pruner.count(lines if own_files else held_out.watch(lines)))
        saved = measured = pruner.saved_for(counts)
        if own_files:
            texts = list(_first(read_files(own_files, corpus, log), most_bytes))
        else:
            # The result must know all of the corpus. So the cost is that of a second pruning,
            # which has not seen the held-out lines.
            texts = list(held_out.copies)
            measured = pruner.saved_for(
                counts - pruner.counter.in_texts(held_out.copies.elements())
            )
        before, after = (_tokens(t, texts) for t in (base.tokenizer, Tokenizer.from_str(measured)))
        write_like_base(base, saved, draft)
        write_for_runtimes(draft)
    kept, reading = Tokenizer.from_str(saved).get_vocab(), log.reading()
    cost = Cost(len(texts), before, after, is_users_own=bool(own_files))
    unused = [key for key in settings if not key.startswith(_USED_SETTINGS)]
    warnings = [*reading.warnings, *pruner.warnings]
    warnings += [f"{key} has no effect on pruning." for key in unused]
    return Pruning(base, len(kept), counts.keys() <= kept.keys(), cost, reading, warnings)


def _with_progress(records: Iterable[Record]) -> Iterable[Record]:
    console = Console(stderr=True)
    columns = SpinnerColumn(), "Counting tokens: {task.completed:,} records"
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield from bar.track(records)


def _with_blank_lines(records: Iterable[Record]) -> Iterator[str]:
    """Reading passes over blank lines, and the numbers of the others tell where they were."""
    source, next_number = None, 0
    for record in records:
        if record.source == source and record.counted_in == "line":
            yield from [""] * min(record.number - next_number, _MOST_BLANK_LINES)
        yield record.text
        source, next_number = record.source, record.number + record.text.count("\n") + 1


def _first(records: Iterable[Record], most_bytes: float) -> Iterator[str]:
    for record in records:
        yield record.text
        if (most_bytes := most_bytes - len(record.text.encode())) <= 0:
            return


def _tokens(tokenizer: Tokenizer, texts: list[str]) -> int:
    return sum(map(len, for_counting(tokenizer).encode_batch_fast(texts, add_special_tokens=False)))
