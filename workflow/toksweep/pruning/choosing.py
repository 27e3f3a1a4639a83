"""Choose which vocabulary entries to keep when pruning."""

import heapq
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import chain, islice

from toksweep.pruning.models import PrunableModel
from toksweep.training.extension.merges import parts_first


def entries_to_keep(
    model: PrunableModel, required: Collection[str], counts: Mapping[str, int], size: int | None
) -> set[str]:
    """The vocabulary entries to keep: the `required` ones, and those in the corpus's `counts`.

    If these are fewer than `size`, the original tokenizer's most common other entries are added. If
    they are more than `size`, the least useful are removed.
    """
    needed = list(parts_first(chain(required, counts), model.built_from))
    if size is None:
        return set(needed)
    if size >= len(needed):
        wanted = chain(needed, model.commonest_first())
        return set(islice(parts_first(wanted, model.built_from), size))
    return _without_least_useful(model, set(needed), required, Counter(counts), size)


def _without_least_useful(
    model: PrunableModel, kept: set[str], required: Collection[str], counts: Counter[str], size: int
) -> set[str]:
    """Shrink `kept` to `size`, each time removing the entry that saves the fewest tokens.

    An entry can be removed only when no other is built from it, so BPE is pruned from the leaves of
    its merge graph inwards (Purason et al., github.com/taidopurason/tokenizer-extension).
    """
    rank = {entry: n for n, entry in enumerate(model.commonest_first())}
    built_on = Counter(part for entry in kept for part in model.built_from(entry))
    candidates: list[tuple[int, int, str]] = []

    def cost(entry: str) -> int:
        return counts[entry] * (len(model.replacement(entry, kept)) - 1)

    def offer(entry: str) -> None:
        if entry not in required and not built_on[entry]:
            heapq.heappush(candidates, (cost(entry), -rank[entry], entry))

    for entry in kept:
        offer(entry)
    while len(kept) > size:
        offered_at, _, entry = heapq.heappop(candidates)
        if cost(entry) > offered_at:
            # The entry now also replaces removed entries, so queue it again at its higher cost.
            offer(entry)
            continue
        for token in model.replacement(entry, kept):
            counts[token] += counts[entry]
        kept.remove(entry)
        parts = model.built_from(entry)
        built_on.subtract(parts)
        for part in set(parts):
            offer(part)
    return kept
