"""Check that each group (a language or source) can be measured, and work out its size."""

from collections.abc import Mapping, Sized

from toksweep.config import limits
from toksweep.config.schema import Corpus
from toksweep.corpus.sampling import Extent
from toksweep.errors import InputError, excerpt
from toksweep.reading.sources import Record
from toksweep.store.summary import GroupSize
from toksweep.wording import counted, listed


class Groups:
    """Collects the names of a corpus's languages or sources, and fails if there are too many."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._seen: dict[str, None] = {}  # A dict keeps the order in which they were read.

    def add(self, record: Record) -> None:
        self._seen[record.group] = None
        if len(self._seen) > limits.GROUPS:
            check_group_count(self._seen, record.place)

    def sizes(self, extents: Mapping[str, Mapping[str, Extent]]) -> dict[str, GroupSize]:
        """The size of each language or source. Fails if one of them has no validation lines.

        `extents[split][group]` is the amount of text that a language or source has in a split.
        """
        sizes = {
            group: GroupSize(
                lines={split: of.get(group, Extent()).lines for split, of in extents.items()},
                training_units=extents["train"].get(group, Extent()).units,
            )
            for group in self._seen
        }
        unmeasured = [
            f"{excerpt(group)} ({counted(sum(size.lines.values()), 'line')})"
            for group, size in sizes.items()
            if not size.lines["validation"]
        ]
        if unmeasured:
            way_out = (
                "Add some to corpus.validation, under the same label."
                if self._corpus.validation
                else "About one line in ten is held out: add text, merge small groups, or choose "
                "the lines yourself with corpus.validation."
            )
            key = "corpus.sources" if self._corpus.sources else "corpus.group"
            raise InputError(
                f"{key}: no held-out line to measure {listed(unmeasured)} on. {way_out}"
            )
        return sizes


def check_group_count(groups: Sized, place: str) -> None:
    if len(groups) > limits.GROUPS:
        raise InputError(
            f"{place}: corpus.group gives over {limits.GROUPS:,} groups, which is the limit. "
            "Choose a label with fewer values, such as a language, or gather shards in "
            "corpus.sources. To keep related rows in one split, use corpus.keep_together, which "
            "has no limit."
        )


def group_warnings(sizes: Mapping[str, GroupSize], corpus: Corpus) -> list[str]:
    untrained = [excerpt(group) for group, size in sizes.items() if not size.training_units]
    warnings = []
    if untrained:
        warnings.append(
            f"there is no training line of {listed(untrained)}, so no tokenizer learns from it."
        )
    if len(sizes) == 1 and corpus.group:
        warnings.append("corpus.group gives only one group, so there is nothing to compare.")
    return warnings
