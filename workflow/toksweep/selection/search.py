"""The size search of `vocab_sizes: auto`: which families go on after the grid, and to where."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from toksweep.config import limits
from toksweep.config.objectives import HOLD_AT_ANY_SIZE
from toksweep.config.scale import Scale
from toksweep.config.schema import Config, Select
from toksweep.measuring.family import FamilyWork, blank_result, limited, record_each
from toksweep.selection.choose import choose, without_model
from toksweep.selection.leaderboard import gather, with_compute
from toksweep.store.jobs import Learned, Variants
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row
from toksweep.store.variant import VariantResult
from toksweep.training.names import Family, Variant

# A family that trails by more than this share seldom catches up at another size.
MARGIN = 0.10
_NARROW_MARGIN = 0.03  # For text, whose bits change little with the size.

_FEWEST_PIECES = 32
_UNITS_FOR_EACH_PIECE = 4


def ladder(smallest: int, training_units: int) -> list[int]:
    """The sizes that a search may try, from the one with no merges until the text runs out.

    They are the powers of two. Near the bottom those are too far apart, so steps lie between
    them in which the number of learned pieces doubles:

    >>> ladder(676, 20_000)
    [676, 720, 752, 816, 944, 1024, 1200, 2048, 4096]
    """
    largest = smallest + min(training_units // _UNITS_FOR_EACH_PIECE, limits.SEARCHED_PIECES)
    powers = [2**n for n in range(smallest.bit_length(), largest.bit_length())]
    doublings = (_FEWEST_PIECES << n for n in range(smallest.bit_length()))
    steps = [
        -(-(smallest + pieces) // 16) * 16
        for pieces in doublings
        if pieces < min(smallest, largest - smallest)
        and not any(0.8 < pieces / (power - smallest) < 1.25 for power in powers)
    ]
    return sorted({smallest, *steps, *powers})


def next_size(rungs: Sequence[int], rows: Sequence[Row], config: Config) -> int | None:
    """What one family should try next, given its rows so far.

    None once every size that ties has a neighbour on each side, so that `best` can break the tie
    for any model.
    """
    tried = {row.requested_size or 0 for row in rows}
    sizes = sorted({*rungs, *tried})
    wanted = [rungs[0]]  # The size with no merges shows what spanning units gains.
    if config.units.kind == "text":  # That is no question here, and sizes in between all tie.
        sizes, wanted = [size for size in sizes if size.bit_count() == 1 or size in tried], []
    ranking = choose(rows, without_model(config.select))
    leaders = ranking.tied or ranking.candidates[:1]
    for row in leaders:
        at = sizes.index(row.requested_size or 0)
        wanted += sizes[:at][-1:]
        # A trainer that stops well short of its size has nothing left to learn.
        if row["vocab_size"] > 0.9 * sizes[at]:
            wanted += sizes[at + 1 : at + 2]
    return next((size for size in wanted if size not in tried), None)


def contenders(rows: Sequence[Row], config: Config) -> list[Family]:
    """The families that might win at another size.

    Atomic BPE is always one. It is cheap, and its smallest size shows what merging gains.
    """
    select = config.select
    margin = _NARROW_MARGIN if config.units.kind == "text" else MARGIN
    ranking = choose(rows, at_any_size(select))
    leaders = ranking.qualified or ranking.candidates
    close = [row for row in leaders if is_within(margin, row, leaders[0], ranking.select.objective)]
    atomic = [row for row in ranking.candidates if row.strategy == "atomic"]
    atomic.sort(key=lambda row: row.algorithm != "bpe")
    families = (Variant.named(row.variant).family for row in (*close, *atomic[:1]))
    return [family for family in dict.fromkeys(families) if family.has_sizes]


def at_any_size(select: Select) -> Select:
    """The criteria, without the constraints that another size could meet."""
    select = without_model(select)
    lasting = select.require.keys() & HOLD_AT_ANY_SIZE
    return replace(select, require={metric: select.require[metric] for metric in sorted(lasting)})


def is_within(margin: float, row: Row, best: Row, objective: str) -> bool:
    return row.loss(objective) <= best.loss(objective) + margin * abs(best[objective])


def search_family(name: str, grid: Variants, config: Config, layout: Layout) -> Variants:
    """Go on from the family's grid to the sizes that might do better."""
    if not grid.learned:  # Every size of the grid failed.
        return Variants({})
    blanks = _further_sizes(config, layout, grid.variants, grid.learned)
    work = FamilyWork(Family.named(name), config, layout, grid.learned.pieces)
    with limited(work.fill, config) as worker:
        return replace(record_each(blanks, worker, layout), learned=None)


def _further_sizes(
    config: Config, layout: Layout, tried: list[str], learned: Learned
) -> Iterator[VariantResult]:
    """Each variant must be measured before the next is asked for."""
    family, summary = Variant.named(tried[0]).family, layout.corpus.summary
    rungs = ladder(learned.smallest, summary.model_units)
    scale = Scale.of(config.model, summary.training_units)
    rows = gather(layout, tried, config)
    while size := next_size(rungs, with_compute(rows, scale), config):
        yield blank_result(family.variant(size))
        rows += gather(layout, [family.variant(size).name], config)
