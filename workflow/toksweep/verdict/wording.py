"""Figures as they are said in a sentence, and the terms that they are said in."""

from dataclasses import dataclass

from toksweep.config.objectives import NGRAM_BITS_PER_BYTE
from toksweep.config.schema import Config
from toksweep.selection.choose import model_bits
from toksweep.store.leaderboard import Row


@dataclass(frozen=True)
class Terms:
    """The columns that a sweep is shown by, and their names. Text is counted in bytes."""

    bits: str
    length: str = "fertility"
    bits_name: str = "bits per unit"
    length_name: str = "tokens per unit"
    unit: str = "unit"

    @classmethod
    def of(cls, config: Config, row: Row) -> "Terms":
        if config.units.kind != "text":
            return cls(model_bits(row))
        names = ("bits a byte", "bytes a token", "grapheme")
        return cls(NGRAM_BITS_PER_BYTE, "bytes_per_token", *names)


def rough(count: float) -> str:
    """Two digits, as in `22,000`, `2.1M` or `54B`."""
    rounded = float(f"{count:.2g}")
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if rounded >= size:
            return f"{rounded / size:g}{letter}"
    return f"{rounded:,.0f}"


def percent(share: float) -> str:
    """Whole from 10% up, and with enough digits never to read as none or as all."""
    digits = 0 if share >= 0.0995 or not share else 1
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def more_or_fewer(value: float, base: float, things: str) -> str:
    """Such as `12% fewer bits` or `2.4 times the tokens`."""
    if abs(value - base) <= 0.0005 * base:
        return f"as many {things}"
    if not base:
        return f"more {things}"
    if value >= 2 * base:
        return f"{value / base:.1f} times the {things}"
    return f"{percent(abs(value / base - 1))} {'more' if value > base else 'fewer'} {things}"
