"""The k-mer strategy of genome models: each token is k consecutive units, with no training."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import product

from toksweep.config.schema import Config
from toksweep.store.corpus import Inventory
from toksweep.training.algorithms.unigram import ScoredPieces
from toksweep.training.strategies.atomic import Atomic
from toksweep.training.strategies.notation import split_runs
from toksweep.training.view import BARRIER
from toksweep.units.components import Component
from toksweep.units.one_offs import is_one_off

MOST_RUNS = 100_000
# A unit is common if its count is at least this fraction of the mean count of a unit. All 20 amino
# acids are common, but the rare N of a genome is not.
_COMMON = 0.1


class Kmer(Atomic):
    """Splits text into non-overlapping k-mers, and encodes each as one token.

    The saved model is Unigram, so a shorter remainder or a k-mer with no entry falls back to one
    token per unit.
    """

    def __init__(self, config: Config, inventory: Inventory, marked: Sequence[str], k: int) -> None:
        super().__init__(config, inventory, ScoredPieces, marked)
        self.k = k

    @property
    def pre_tokenizer(self) -> Component:
        return split_runs(self.writing.unit, self.k)

    def vocabulary(self) -> ScoredPieces | None:
        """The k-mer vocabulary, or None if it would have more than MOST_RUNS k-mers.

        It has every possible k-mer of the common units. It also has the other k-mers of the
        training text, except long ones that occur only once.
        """
        if len(self.inventory.known) > MOST_RUNS or len(self._common) ** self.k > MOST_RUNS:
            return None
        runs = set(map("".join, product(self._common, repeat=self.k)))
        find = re.compile(f"[^{self._separators}\n]{{{self.k}}}").findall
        # Distinct lines are counted, since corpus.balance makes copies of some.
        found = Counter(run for run in find("\n".join(set(self.view.lines))) if BARRIER not in run)
        units = dict(zip(self.stand_ins.values(), self.inventory.known, strict=False))
        spelling = str.maketrans(units)
        runs.update(run for run, n in found.items() if not is_one_off(run.translate(spelling), n))
        if len(runs) > MOST_RUNS:
            return None
        return ScoredPieces(dict.fromkeys(runs, -1.0)).spelled_out(self.atoms, parts=[])

    @property
    def _separators(self) -> str:
        return "".join(self.stand_ins[atom] for atom in self.separators)

    @cached_property
    def _common(self) -> list[str]:
        counts = Counter("".join(self.view.lines))
        for symbol in BARRIER + self._separators:
            del counts[symbol]
        least = _COMMON * counts.total() / max(len(counts), 1)
        return [unit for unit, count in counts.items() if count >= least]
