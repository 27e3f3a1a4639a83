"""The verdict's headline, which names the winning tokenizer in ordinary words."""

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
# These strategies are named before the algorithm, so "with 500 entries" can follow directly.
_BEFORE_THE_ALGORITHM = ("bytelevel", "superword")


def advice(winner: Row) -> str:
    comma = "" if winner.strategy in _BEFORE_THE_ALGORITHM else ","
    return f"Use {method(winner)}{comma} with {winner.vocab_size:,} entries."


def described(row: Row) -> str:
    """Name a variant and its size in words, such as `byte-level BPE with 16,384 entries`."""
    if row.strategy in _BEFORE_THE_ALGORITHM:
        return f"{method(row)} with {row.vocab_size:,} entries"
    return f"{method(row)} ({row.vocab_size:,} entries)"


def method(row: Row) -> str:
    """Name a variant's strategy and algorithm in words, such as `BPE within words`."""
    if row.strategy == KMER:
        return f"k-mers of {Variant.named(row.variant).size} units"
    if row.strategy == "atomic" and is_unit_by_unit(row):
        return "one token for each unit"
    algorithm = _ALGORITHMS.get(row.algorithm, row.algorithm)
    return _METHODS.get(row.strategy, row.strategy + " {}").format(algorithm)
