"""Whether the trained language models agree with the pick of the cheap metrics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

from toksweep.config.objectives import LM_BITS
from toksweep.config.schema import Config, Select
from toksweep.selection.choose import choose, figure, without_model
from toksweep.store.layout import Layout
from toksweep.store.leaderboard import Row


@dataclass(frozen=True)
class Opinion:
    sentence: str
    preferred: str | None = None  # A qualifying finalist that is clearly better than the pick.


@overload
def model_opinion(rows: Sequence[Row], config: Config, layout: Layout) -> Opinion | None: ...
@overload
def model_opinion(rows: Sequence[Row], config: Select, layout: int) -> str | None: ...
def model_opinion(rows: Sequence[Row], config: Any, layout: Any) -> Opinion | str | None:
    """The second form stays only until the verdict calls the first."""
    if isinstance(config, Select):
        return _sentence(rows, config, layout)
    sentence = _sentence(rows, config.select, config.confirm.seeds)
    return Opinion(sentence) if sentence else None


def _sentence(rows: Sequence[Row], select: Select, seeds: int) -> str | None:
    cheap = choose(rows, without_model(select))
    pick = cheap.winner
    if not pick or not pick.has(LM_BITS):
        return None
    rivals = sorted((r for r in rows if r.has(LM_BITS) and r != pick), key=lambda r: r[LM_BITS])
    about = f"the pick by {cheap.select.objective}, {pick.variant} ({_bits(pick)})"
    if not rivals:
        return f"The language model cannot tell: it has no other finalist to compare with {about}."

    from scipy.special import stdtrit

    def noise(rival: Row) -> float:
        spread = math.hypot(pick[f"{LM_BITS}_sd"], rival[f"{LM_BITS}_sd"]) / math.sqrt(seeds)
        return float(stdtrit(2 * seeds - 2, 0.975)) * spread

    tolerated = select.tolerance * pick[LM_BITS]
    better = [r for r in rivals if pick[LM_BITS] - r[LM_BITS] > max(noise(r), tolerated)]
    if better:
        rival = next((r for r in better if r in cheap.qualified), better[0])
        but = "" if rival in cheap.qualified else ", though the constraints rule it out"
        return (
            f"The language model disagrees with {about}: "
            f"{rival.variant} is better ({_bits(rival)}){but}."
        )
    unsure = [r for r in rivals if pick[LM_BITS] - r[LM_BITS] + noise(r) > tolerated]
    if unsure:
        return (
            f"The language model cannot tell {about}, from {unsure[0].variant} "
            f"({_bits(unsure[0])}). More confirm.seeds would narrow it."
        )
    margin = f"{figure(100 * select.tolerance)}%"
    return f"The language model agrees with {about}: no finalist is more than {margin} better."


def _bits(row: Row) -> str:
    return f"{figure(row[LM_BITS])} ± {row[f'{LM_BITS}_sd']:.2g} bits"
