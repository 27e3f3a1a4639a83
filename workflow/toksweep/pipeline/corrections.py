"""Results of format 1 that were wrong and have been corrected, so that `reproduce` can say so."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from toksweep.config.migrations import is_format_1
from toksweep.config.objectives import OBJECTIVES
from toksweep.config.schema import ReplaceStep
from toksweep.store.corpus import SPLITS, Line
from toksweep.store.manifest import Results
from toksweep.units.kinds import SPECIAL


@dataclass(frozen=True)
class Change:
    """One way in which a fresh run differs from the stored sweep."""

    variant: str  # empty for the sweep as a whole
    subject: str  # a metric, or `winner`, `tokenizer`, `status`, `vocab_size` or `presence`
    text: str


@dataclass(frozen=True)
class Correction:
    reason: str
    explains: Callable[[Change], bool]


def corrections(stored: Results, fresh: Results) -> Iterator[Correction]:
    """Those that apply to this sweep. None does if its input files have changed since."""
    was, now, config = stored.manifest, fresh.manifest, stored.config
    if not is_format_1(was.config) or not {*now.inputs.values()} <= {*was.inputs.values()}:
        return
    if config.corpus.path and was.splits != now.splits:
        yield Correction("the same files are now read exactly, as other text", lambda _: True)
    elif any(isinstance(step, ReplaceStep) for step in config.preprocess) and _had_breaks(fresh):
        yield Correction("`replace` steps now run once, on each whole record", lambda _: True)
    if "atomic" not in config.sweep.strategies and config.sweep.vocab_sizes == "grid":
        yield Correction(
            "`auto` sizes now follow the strategies that are swept",
            lambda change: change.subject in ("presence", "winner"),
        )
    if config.training.effort == "fast" and fresh.layout.corpus.summary.known_units > 10_000:
        yield Correction(
            "Unigram now starts from enough seed pieces when there are very many units",
            lambda change: "-unigram-" in change.variant or change.subject == "winner",
        )
    has_special_tokens = any(SPECIAL in line.marked for line in _lines(fresh))
    if has_special_tokens or (config.preprocess and not config.byte_fallback):
        yield Correction(
            "tokens beside a special token or lost text are now placed exactly",
            lambda change: change.subject in (*OBJECTIVES, "winner"),
        )
    if " " in config.language.delimiter:
        yield Correction(
            "inventory_coverage now allows for the spaces in a delimiter",
            lambda change: change.subject == "inventory_coverage",
        )
    winner = next((row for row in fresh.rows if row.variant == was.winner), None)
    if winner and winner.figures.get("training_split_rate", 0) > winner["known_split_rate"]:
        yield Correction(
            f"{was.winner} cuts known units that the held-out lines lacked",
            lambda change: change.subject == "winner",
        )


def _had_breaks(fresh: Results) -> bool:
    """Whether a record had a line break, or was cut into several lines."""
    was_cut = fresh.layout.corpus.summary.lines_cut > 0
    return was_cut or any("\n" in line.text for line in _lines(fresh))


def _lines(fresh: Results) -> Iterator[Line]:
    return chain.from_iterable(map(fresh.layout.corpus.lines, SPLITS))
