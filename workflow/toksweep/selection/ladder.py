"""The vocabulary sizes that `vocab_sizes: auto` may try, and which of them are still needed."""

from collections.abc import Sequence

from toksweep.config import limits
from toksweep.config.schema import Config
from toksweep.selection.choose import choose, without_model
from toksweep.store.leaderboard import Row

_FEWEST_PIECES = 32
_UNITS_FOR_EACH_PIECE = 4


def ladder(smallest: int, training_units: int) -> list[int]:
    """List the vocabulary sizes that a search may try. A longer text allows larger sizes.

    `smallest` is the size with no merges. Most sizes are powers of two. Just above `smallest` the
    powers are too far apart, so sizes with about 32, 64, 128, ... merges are added:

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


def missing_sizes(rungs: Sequence[int], rows: Sequence[Row], config: Config) -> list[int]:
    """List the vocabulary sizes that one kind of tokenizer must still be trained at.

    `rungs` are the sizes that may be tried, and `rows` are the variants trained so far. Three of
    these variants matter: the best by the objective alone, the best once compute is counted too,
    and the winner once ties are broken. The search tries every size from the smallest of the three
    to the largest, and one more size at each end.
    """
    tried = {row.requested_size or 0 for row in rows}
    sizes = sorted({*rungs, *tried})
    wanted = [rungs[0]]  # The size with no merges shows how much merging units gains.
    if config.units.kind == "text":  # Prose and code need only the powers of two.
        sizes, wanted = [size for size in sizes if size.bit_count() == 1 or size in tried], []
    ranking = choose(rows, without_model(config.select))
    if rivals := ranking.qualified or ranking.candidates:
        best = min(rivals, key=lambda row: row.loss(ranking.select.objective))
        leaders = [best, rivals[0], ranking.winner or best]
        leaders.sort(key=lambda row: row.requested_size or 0)
        lowest, highest = (sizes.index(leaders[end].requested_size or 0) for end in (0, -1))
        wanted += sizes[max(lowest - 1, 0) : highest]
        if can_grow(leaders[-1]):
            wanted += sizes[highest + 1 : highest + 2]
    return [size for size in dict.fromkeys(wanted) if size not in tried]


def can_grow(row: Row) -> bool:
    """Whether asking the trainer for a larger size might give a larger vocabulary than this one.

    A trainer that stopped well short of the requested size has nothing left to learn.
    """
    return row["vocab_size"] > 0.9 * (row.requested_size or 0)


def untrained_sizes(
    rows: Sequence[Row], leader: Row, config: Config, training_units: int
) -> list[int]:
    """List the vocabulary sizes that a search under `config` would try, but the sweep has not.

    Only variants that differ from `leader` in nothing but size are considered.
    """
    family = [row for row in rows if row.family == leader.family]
    # A size that screening dropped was never trained, but it may still be the smallest on offer.
    sizes = [row.requested_size for row in family if row.requested_size and row.status != "skipped"]
    tried = [row for row in family if row.status != "dropped"]
    if not sizes:  # K-mers have no size to search.
        return []
    return missing_sizes(ladder(min(sizes), training_units), tried, config)
