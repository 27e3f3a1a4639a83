"""A family is one way to train, and its variants differ only in size. Both parse from names."""

from dataclasses import dataclass, replace
from decimal import Decimal

from toksweep.config.schema import Config

KMER, EXTEND = "kmer", "extend"
_BALANCE = "balance"


@dataclass(frozen=True)
class Family:
    """Named as `atomic-bpe-tokenizers`, `atomic-bpe-tokenizers-balance0.5`, `kmer` or `extend`."""

    strategy: str
    algorithm: str = ""  # K-mers and extensions leave no choice of algorithm or library.
    library: str = ""
    balance: float | None = None

    @property
    def name(self) -> str:
        parts = [self.strategy, self.algorithm, self.library]
        if self.balance is not None:
            # Decimal writes no exponent, whose minus sign would split the name.
            parts.append(f"{_BALANCE}{abs(Decimal(str(self.balance))).normalize():f}")
        return "-".join(filter(None, parts))

    @classmethod
    def named(cls, name: str) -> "Family":
        trainer, _, balance = name.partition(f"-{_BALANCE}")
        strategy, algorithm, library = trainer.split("-") if "-" in trainer else (name, "", "")
        return cls(strategy, algorithm, library, float(balance) if balance else None)

    @property
    def has_sizes(self) -> bool:
        """False for k-mers, whose `size` is k and whose vocabulary follows from it."""
        return self.strategy != KMER

    def variant(self, size: int) -> "Variant":
        return Variant(self, size)


@dataclass(frozen=True)
class Variant:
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
    """A config that trains just this variant, to the same bytes."""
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
