"""What the training text is made of."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from toksweep.units.kinds import SPECIAL


@dataclass(frozen=True)
class Inventory:
    known: Sequence[str]  # the most frequent first
    alphabet: str  # the characters of all training units, known or not

    @classmethod
    def of(
        cls, counts: Counter[str], declared: Iterable[str] = (), min_count: int = 1
    ) -> "Inventory":
        seen = [unit for unit in counts if not unit.startswith(SPECIAL)]
        known = {*declared, *(unit for unit in seen if counts[unit] >= min_count)}
        return cls(
            known=sorted(known, key=lambda unit: (-counts[unit], unit)),
            alphabet="".join(sorted(set("".join(seen)))),
        )
