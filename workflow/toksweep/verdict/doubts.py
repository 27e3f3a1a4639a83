"""The verdict's warnings, each of which gives a reason why the winner may not be the best."""

from collections.abc import Iterator, Sequence

from toksweep.config.objectives import MODEL_OBJECTIVES
from toksweep.config.schema import Config, Select
from toksweep.selection.choose import choose
from toksweep.selection.differences import Comparer
from toksweep.selection.ladder import can_grow, untrained_sizes
from toksweep.selection.prediction import scale_of
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.summary import Summary
from toksweep.store.verdict import Difference
from toksweep.training.names import KMER
from toksweep.training.sizes import is_size_free
from toksweep.wording import listed, percent, rough

_ENOUGH_LINES = 100
_MOST_UNKNOWN = 0.5
# With fewer training tokens than this for each entry, trainers run out of strings that repeat.
_TOKENS_TO_FILL_AN_ENTRY = 30


def about_corpus(summary: Summary | None) -> Iterator[str]:
    """Yield the warnings from reading the corpus, and warn if most held-out units are unknown.

    A unit is unknown if it occurs too seldom, or never, in the training split.
    """
    if not summary:
        return
    if summary.unknown_share > _MOST_UNKNOWN:
        yield (
            f"this pick means little: {percent(summary.unknown_share)} of held-out units are "
            "unknown, which means that training saw them too seldom or never. The figures mostly "
            "show how each variant spells such units."
        )
    yield from summary.warnings


def about_scale(winner: Row, config: Config, summary: Summary | None) -> Iterator[str]:
    """Warn if the corpus is too small to learn as large a vocabulary as the user's model needs."""
    if not summary or config.units.kind != "text" or not is_size_free(config):
        return
    scale = scale_of(config, summary)
    tokens = summary.training_units * winner["fertility"]
    needed = _TOKENS_TO_FILL_AN_ENTRY * scale.usual_entries
    # Vocabulary sizes are tried in doublings, so warn only if the text is under half of the need.
    if scale.trust < 1 and winner["vocab_size"] < scale.usual_entries and 0 < 2 * tokens < needed:
        megabytes = summary.units * winner["fertility"] * winner["bytes_per_token"] / 1e6
        yield (
            f"your model could use about {rough(scale.usual_entries)} entries, but this corpus is "
            "too small to fill so large a vocabulary. Sweep about "
            f"{float(f'{megabytes * needed / tokens:.2g}'):,g} MB of text or more."
        )


def about_lines(comparer: Comparer, runner_up: Difference | None, select: Select) -> Iterator[str]:
    """Warn if the validation split is too small to be sure of the winner.

    It is too small if it has under 100 distinct lines, or if the confidence interval is so wide
    that the runner-up could be clearly better.
    """
    if comparer.buckets is None:
        return
    # The winner of a tie may trail by the tolerance, so warn only about a gap twice as large.
    tolerated = 2 * max(select.tolerance, 0.01) * abs(comparer.winner[select.objective])
    undecided = runner_up and runner_up.is_real is False and (runner_up.low or 0) < -tolerated
    if (lines := len(comparer.buckets)) < _ENOUGH_LINES or undecided:
        noun = "line" if lines == 1 else "lines"
        yield (
            f"the validation split has only about {lines:,} distinct {noun}, so the winner is "
            "uncertain. Add text."
        )


def about_untrained_sizes(rows: Sequence[Row], config: Config, layout: Layout) -> Iterator[str]:
    """Warn if a sweep run with `config` would train vocabulary sizes that this sweep lacks.

    This happens when `toksweep best` is given another model or objective than the sweep had.
    """
    if config.sweep.vocab_sizes == "auto" and layout.corpus.summary_file.exists():
        leaders = {row.family: row for row in choose(rows, config.select).tied}.values()
        units = layout.corpus.summary.model_units
        missing = {size for row in leaders for size in untrained_sizes(rows, row, config, units)}
        if missing:
            yield (
                "sizes that were not trained may do better here, starting with "
                f"{listed([f'{size:,}' for size in sorted(missing)])} entries. To train them, run "
                "the sweep again with the options that you just gave."
            )


def about_new_criteria(rows: Sequence[Row]) -> Iterator[str]:
    """Warn that the sweep dropped some variants early, and that new settings might favour them."""
    if dropped := sum(row.status == "dropped" for row in rows):
        yield (
            f"the sweep dropped {dropped} of the variants as unlikely to win, but one of them "
            "might win with your new options. To be sure, run the sweep again with those options."
        )


def about_sizes(rows: Sequence[Row], winner: Row, config: Config) -> Iterator[str]:
    """Warn if the winner has the smallest or largest vocabulary size in a fixed list of sizes.

    `vocab_sizes: auto` needs no such warning, because it also tries the sizes next to the winner.
    """
    size, select = winner.requested_size, config.select
    is_fixed = config.sweep.vocab_sizes != "auto" and winner.strategy != KMER
    is_alone = len(rows) == 1  # An export's config.yaml lists one variant, so there is no choice.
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
    can_shrink = select.objective in MODEL_OBJECTIVES and winner.figures.get("training_span_rate")
    sides = ["smaller"] if size == min(sizes) and can_shrink else []
    if size == max(sizes) and can_grow(winner) and not is_capped:
        sides.append("larger")
    if sides:
        yield (
            f"a {' or '.join(sides)} size than any that was tried may do better than the winner. "
            "To search for the best size, run again with --set sweep.vocab_sizes=auto"
        )
