"""The verdict's warnings: the reasons not to take the winner at its word."""

from collections.abc import Iterator, Sequence

from toksweep.config.scale import POSITIONS_PER_UNIT, TOKENS_TO_JUDGE_AN_ENTRY, Scale
from toksweep.config.schema import Config, Select
from toksweep.selection.choose import MODEL_OBJECTIVES
from toksweep.selection.differences import Comparer
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary
from toksweep.store.verdict import Difference
from toksweep.training.names import KMER
from toksweep.wording import percent, rough

_ENOUGH_LINES = 100
_MOST_UNKNOWN = 0.5


def about_corpus(summary: Summary | None) -> Iterator[str]:
    if not summary:
        return
    if summary.unknown_share > _MOST_UNKNOWN:
        yield (
            f"this pick means little: {percent(summary.unknown_share)} of held-out units are "
            "unknown, so the figures mostly show how a variant spells units that it never saw."
        )
    yield from summary.warnings


def about_scale(rows: Sequence[Row], config: Config, summary: Summary | None) -> Iterator[str]:
    """A corpus with too few tokens to learn and judge the sizes that the stated model would use."""
    if not summary or not (config.model.train_tokens or config.model.parameters):
        return
    scale = Scale.of(config.model, summary.training_units)
    shortest = min(rows, key=lambda row: row["fertility"])  # It is most like such a size.
    tokens = summary.training_units * shortest["fertility"]
    # A budget of a few passes over the corpus needs no other text.
    needed = TOKENS_TO_JUDGE_AN_ENTRY * scale.usual_entries
    if 0 < tokens < needed and scale.tokens > POSITIONS_PER_UNIT * summary.training_units:
        megabytes = summary.units * shortest["fertility"] * shortest["bytes_per_token"] / 1e6
        yield (
            f"this corpus is too small to say which size suits that model. It could use about "
            f"{rough(scale.usual_entries)} entries, and there is text to judge "
            f"{rough(tokens / TOKENS_TO_JUDGE_AN_ENTRY)}. "
            f"About {float(f'{megabytes * needed / tokens:.2g}'):,g} MB would do."
        )


def about_lines(comparer: Comparer, runner_up: Difference | None, select: Select) -> Iterator[str]:
    """Too few held-out lines, or too few to rule out that the runner-up is clearly better."""
    if comparer.buckets is None:
        return
    # The winner of a tie may already trail by the tolerance, so only twice that is news.
    tolerated = 2 * max(select.tolerance, 0.01) * abs(comparer.winner[select.objective])
    undecided = runner_up and runner_up.is_real is False and (runner_up.low or 0) < -tolerated
    if (lines := len(comparer.buckets)) < _ENOUGH_LINES or undecided:
        yield (
            f"the held-out split is too small to decide (about {lines:,} distinct "
            f"text{'s' * (lines != 1)}): others might give another winner. Add text."
        )


def about_new_criteria(rows: Sequence[Row]) -> Iterator[str]:
    if dropped := sum(row.status == "dropped" for row in rows):
        yield (
            f"--quick dropped {dropped} of the variants by the sweep's own criteria, and one of "
            "them might win by these. To be sure, give these settings to toksweep run."
        )


def about_sizes(rows: Sequence[Row], winner: Row, config: Config) -> Iterator[str]:
    """A fixed grid whose edge wins. The search of `auto` has already looked past the winner."""
    size, select = winner.requested_size, config.select
    is_fixed = config.sweep.vocab_sizes != "auto" and winner.strategy != KMER
    is_alone = len(rows) == 1  # as in the sweep of best/config.yaml, where nothing is chosen
    if is_alone or not is_fixed or not size or select.objective == "vocab_size":
        return
    sizes = [
        row.requested_size or 0
        for row in rows
        if row.status == "ok"
        and (row.strategy, row.algorithm) == (winner.strategy, winner.algorithm)
    ]
    cap = select.require.get("vocab_size")
    is_capped = cap and cap.max and cap.max <= size
    can_grow = winner["vocab_size"] > 0.9 * size and not is_capped
    can_shrink = select.objective in MODEL_OBJECTIVES and winner.figures.get("training_span_rate")
    sides = ["smaller"] * bool(size == min(sizes) and can_shrink)
    sides += ["larger"] * (size == max(sizes) and can_grow)
    if sides:
        yield (
            f"the winner is at the edge of the grid, and a {' or '.join(sides)} size may do "
            "better. To search for the best size: --set sweep.vocab_sizes=auto"
        )
