"""Check that the groups of a corpus can be measured, and say how large each is."""

from collections.abc import Mapping

from toksweep.config import limits
from toksweep.config.schema import Corpus
from toksweep.corpus.sampling import Extent
from toksweep.errors import InputError, excerpt
from toksweep.reading.sources import Record
from toksweep.store.summary import GroupSize
from toksweep.wording import counted, listed


class Groups:
    def __init__(self, corpus: Corpus) -> None:
        if corpus.balance and not corpus.group:
            raise InputError(
                "corpus.balance weights groups, and there are none. "
                "Name them with --set corpus.group=file or a column, or remove corpus.balance."
            )
        self._corpus = corpus
        self._seen: dict[str, None] = {}  # A dict keeps the order in which they were read.

    def add(self, record: Record) -> None:
        self._seen[record.group] = None
        if len(self._seen) > limits.GROUPS:
            raise InputError(
                f"{record.place}: corpus.group gives over {limits.GROUPS:,} groups, which is the "
                "limit. Choose a label with fewer values, such as a language. To keep related "
                "rows in one split, use corpus.keep_together, which has no limit."
            )

    def sizes(self, extents: Mapping[str, Mapping[str, Extent]]) -> dict[str, GroupSize]:
        """`extents` is by split, then by group. A group that cannot be measured is refused."""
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
            raise InputError(
                f"corpus.group: no held-out line to measure {listed(unmeasured)} on. {way_out}"
            )
        return sizes


def group_warnings(sizes: Mapping[str, GroupSize]) -> list[str]:
    untrained = [excerpt(group) for group, size in sizes.items() if not size.training_units]
    warnings = []
    if untrained:
        warnings.append(
            f"there is no training line of {listed(untrained)}, so no tokenizer learns from it."
        )
    if len(sizes) == 1:
        warnings.append("corpus.group gives only one group, so there is nothing to compare.")
    return warnings
