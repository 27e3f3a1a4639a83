"""Families and variants of tokenizers, and the names by which files and users refer to them."""

from dataclasses import dataclass, replace
from decimal import Decimal

from toksweep.config.schema import Config

KMER, EXTEND = "kmer", "extend"
_BALANCE = "balance"


@dataclass(frozen=True)
class Family:
    """One way to train a tokenizer: a strategy, an algorithm and a library, at any size.

    Example names are `atomic-bpe-tokenizers`, `atomic-bpe-tokenizers-balance0.5`, `kmer` and
    `extend`.
    """

    strategy: str
    algorithm: str = ""  # K-mers and extensions leave no choice of algorithm or library.
    library: str = ""
    balance: float | None = None

    @property
    def name(self) -> str:
        parts = [self.strategy, self.algorithm, self.library]
        if self.balance is not None:
            # Avoid notation such as 1e-05, because hyphens separate the parts of a name.
            parts.append(f"{_BALANCE}{abs(Decimal(str(self.balance))).normalize():f}")
        return "-".join(filter(None, parts))

    @classmethod
    def named(cls, name: str) -> "Family":
        trainer, _, balance = name.partition(f"-{_BALANCE}")
        strategy, algorithm, library = trainer.split("-") if "-" in trainer else (name, "", "")
        return cls(strategy, algorithm, library, float(balance) if balance else None)

    @property
    def has_sizes(self) -> bool:
        """Whether a variant's `size` is a vocabulary size. For k-mers it is k instead."""
        return self.strategy != KMER

    def variant(self, size: int) -> "Variant":
        return Variant(self, size)


@dataclass(frozen=True)
class Variant:
    """One tokenizer of a sweep: a family at one size, such as `atomic-bpe-tokenizers-512`."""

    family: Family
    size: int

    @property
    def name(self) -> str:
        return f"{self.family.name}-{self.size}"

    @classmethod
    def named(cls, name: str) -> "Variant":
        family, _, size = name.rpartition("-")
        return cls(Family.named(family), int(size))


def only(variant: Variant, config: Config) -> Config:
    """A copy of the config that trains only this variant, and gives an identical tokenizer."""
    family = variant.family
    if family.strategy == EXTEND:
        return replace(config, extend=replace(config.extend, add=[variant.size]))
    if family.has_sizes:
        grid = replace(
            config.sweep,
            strategies=[family.strategy],
            algorithms=[family.algorithm],
            libraries=[family.library],
            vocab_sizes=[variant.size],
            kmers=[],
        )
    else:
        grid = replace(config.sweep, strategies=[], kmers=[variant.size])
    balance = [] if family.balance is None else [family.balance]
    return replace(
        config, sweep=replace(grid, quick=False), corpus=replace(config.corpus, balance=balance)
    )
