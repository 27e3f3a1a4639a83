"""Choose how to express a sweep's results.

Prose and code are measured in bits per byte and bytes per token. Other corpora are measured in bits
per unit and tokens per unit.
"""

from dataclasses import dataclass

from toksweep.config.objectives import NGRAM_BITS_PER_BYTE
from toksweep.config.schema import Config
from toksweep.store.leaderboard import Row
from toksweep.store.upgrades import model_bits


@dataclass(frozen=True)
class Terms:
    """The leaderboard's columns for bits and for sequence length, and their names in words."""

    bits: str
    length: str = "fertility"
    bits_name: str = "bits per unit"
    length_name: str = "tokens per unit"
    unit: str = "unit"

    @classmethod
    def of(cls, config: Config, row: Row) -> "Terms":
        if config.units.kind != "text":
            return cls(model_bits(row))
        names = ("bits per byte", "bytes per token", "character")
        return cls(NGRAM_BITS_PER_BYTE, "bytes_per_token", *names)
