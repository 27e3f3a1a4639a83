"""The verdict's headline: the winner in ordinary words."""

from toksweep.selection.choose import is_unit_by_unit
from toksweep.store.leaderboard import Row
from toksweep.training.names import KMER, Variant

_ALGORITHMS = {"bpe": "BPE", "unigram": "Unigram", "wordpiece": "WordPiece"}
_METHODS = {
    "bytelevel": "byte-level {}",
    "superword": "superword {}",
    "whitespace": "{} within words",
    "delimiter": "{} across words",
    "atomic": "{} over whole units",
    "presplit": "{} within units",
}


def advice(winner: Row) -> str:
    return f"Use {described(winner)}."


def described(row: Row) -> str:
    """Such as `byte-level BPE with 16,384 entries`."""
    return f"{method(row)} with {row.vocab_size:,} entries"


def method(row: Row) -> str:
    if row.strategy == KMER:
        return f"k-mers of {Variant.named(row.variant).size} units"
    if row.strategy == "atomic" and is_unit_by_unit(row):
        return "one token for each unit,"
    algorithm = _ALGORITHMS.get(row.algorithm, row.algorithm)
    return _METHODS.get(row.strategy, row.strategy + " {}").format(algorithm)
