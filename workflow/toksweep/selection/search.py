"""The search for the best vocabulary size, which runs when `vocab_sizes` is `auto`.

It trains the most promising kinds of tokenizer at further sizes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from toksweep.config.objectives import HOLD_AT_ANY_SIZE
from toksweep.config.schema import Config, Select
from toksweep.measuring.family import FamilyWork, blank_result, limited, record_each
from toksweep.selection.choose import choose, is_within, without_model
from toksweep.selection.ladder import ladder, missing_sizes
from toksweep.selection.leaderboard import gather
from toksweep.selection.prediction import scale_of, with_predictions
from toksweep.store.jobs import Learned, Variants
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.variant import VariantResult
from toksweep.training.names import Family, Variant


def search_margin(config: Config) -> float:
    """How far a kind of tokenizer may trail the best score and still be tried at more sizes.

    A margin of 0.01 means 1%. It is small on prose and code, where the gap between two kinds of
    tokenizer is much the same at every vocabulary size.
    """
    return 0.01 if config.units.kind == "text" else 0.10


def contenders(rows: Sequence[Row], config: Config) -> list[Family]:
    """Return the kinds of tokenizer that might win at a vocabulary size that was not yet tried.

    BPE with the atomic strategy, which merges whole units, is always included. It trains quickly,
    and its smallest size has no merges, which shows how much the merges gain.
    """
    select, margin = config.select, search_margin(config)
    ranking = choose(rows, at_any_size(select))
    leaders = ranking.qualified or ranking.candidates
    close = [row for row in leaders if is_within(margin, row, leaders[0], ranking.select.objective)]
    atomic = [row for row in ranking.candidates if row.strategy == "atomic"]
    atomic.sort(key=lambda row: row.algorithm != "bpe")
    families = (Variant.named(row.variant).family for row in (*close, *atomic[:1]))
    return [family for family in dict.fromkeys(families) if family.has_sizes]


def at_any_size(select: Select) -> Select:
    """Return the selection criteria with only the constraints that do not depend on size.

    A variant that breaks any other constraint might still meet it at another vocabulary size.
    """
    select = without_model(select)
    lasting = select.require.keys() & HOLD_AT_ANY_SIZE
    return replace(select, require={metric: select.require[metric] for metric in sorted(lasting)})


def search_family(name: str, grid: Variants, config: Config, layout: Layout) -> Variants:
    """Train and measure one kind of tokenizer at further vocabulary sizes, to find its best.

    `grid` holds its results at the sizes that were planned in advance.
    """
    if not grid.learned:  # Training failed at every planned size.
        return Variants({})
    blanks = _further_sizes(config, layout, grid.variants, grid.learned)
    work = FamilyWork(Family.named(name), config, layout, grid.learned.pieces)
    with limited(work.fill, config) as worker:
        return replace(record_each(blanks, worker, layout), learned=None)


def _further_sizes(
    config: Config, layout: Layout, tried: list[str], learned: Learned
) -> Iterator[VariantResult]:
    """Yield an empty result for each further vocabulary size that the search wants to try.

    The caller must train and measure each variant before it asks for the next, because the next
    size depends on the measurements.
    """
    family, summary = Variant.named(tried[0]).family, layout.corpus.summary
    rungs = ladder(learned.smallest, summary.model_units)
    scale = scale_of(config, summary)
    rows = gather(layout, tried, config)
    while sizes := missing_sizes(rungs, with_predictions(rows, config, scale), config):
        variant = family.variant(sizes[0])
        yield blank_result(variant)
        rows += gather(layout, [variant.name], config)
