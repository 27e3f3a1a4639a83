"""What each column and strategy means, for the legends in the terminal and on the pages."""

from collections.abc import Iterable

_BITS = "how hard the tokens are to predict: the bits that {} needs for one {} of held-out text"
MEANINGS = {
    "vocab_size": "entries in the vocabulary",
    "tokens": "tokens needed for the whole text",
    "ngram_bits_per_unit": _BITS.format("an n-gram model", "unit"),
    "ngram_bits_per_byte": _BITS.format("an n-gram model", "byte"),
    "bits_per_unit": _BITS.format("a unigram model", "unit"),
    "bigram_bits_per_unit": _BITS.format("a bigram model", "unit"),
    "lm_bits_per_unit": _BITS.format("a small transformer", "unit"),
    "predicted_loss": "the loss that your model should reach, estimated from bits and compute, "
    "and compared with the winner's",
    "relative_compute": "what a text costs your model (parameters times tokens), as a multiple of "
    "the cheapest variant's cost",
    "bytes_per_token": "bytes in an average token; more means shorter sequences",
    "fertility": "tokens for each unit; fewer means shorter sequences",
    "tokens_per_word": "tokens for each word between spaces",
    "split_rate": "the share of units that are cut, because a token ends inside them",
    "known_split_rate": "the share of known units that are cut, because a token ends inside them. "
    "A unit is known if training saw it often enough",
    "training_split_rate": "the share of known units that are cut in the training text",
    "straddle_rate": "the share of tokens that hold part of one unit and some of another",
    "coverage": "the share of units that need no unknown token or byte fallback",
    "inventory_coverage": "the share of distinct known units that have an entry of their own",
    "worst_coverage": "the lowest coverage of any group",
    "roundtrip": "the share of lines that decode back to exactly the same text",
    "vocab_utilisation": "the share of the entries that the text uses",
    "renyi_efficiency": "how evenly the text uses the entries, from 0 to 1",
    "parity": "the tokens that the worst-served group needs, as a multiple of what the best-served "
    "group needs. 1 is fair",
    **{
        f"length_p{share}": f"the length in tokens that {share}% of the records fit in"
        for share in (50, 95, 99)
    },
    "overflow_rate": "the share of records that are longer than model.context",
    "embedding_share": "the share of the model's parameters that are embeddings",
    "boundary_precision": "the share of token boundaries that corpus.gold also has",
    "boundary_recall": "the share of the boundaries in corpus.gold that are token boundaries",
    "boundary_f1": "how well the token boundaries match the true ones in corpus.gold, from 0 to 1",
    "added": "entries added to the base tokenizer",
    "rare_entries": "added entries that your model would see too seldom to learn",
    "unreachable": "added entries that no text encodes to",
    "effective_fertility": "tokens for each unit, after splitting each rare entry in the output "
    "back into the base's tokens",
    "retention": "the share of the lines in extend.keep that get the same ids as with the base",
}
# In a table by group, this column compares one group with the best-served group.
GROUP_PARITY = "the tokens that this group needs, as a multiple of what the best-served group needs"

# Headings for the pages. Any other column is headed by its name in leaderboard.csv.
_LABELS = {
    "vocab_size": "entries",
    "ngram_bits_per_unit": "bits per unit",
    "ngram_bits_per_byte": "bits per byte",
    "bits_per_unit": "unigram bits per unit",
    "lm_bits_per_unit": "transformer bits per unit",
    "relative_compute": "compute",
    "relative_loss": "predicted loss",
    "fertility": "tokens per unit",
    "effective_fertility": "effective tokens per unit",
    "split_rate": "units cut",
    "known_split_rate": "known units cut",
    "added": "added entries",
    "boundary_f1": "boundary F1",
}

_STRATEGIES = {
    "atomic": "a strategy that builds tokens from whole units",
    "whitespace": "a strategy that splits only at spaces, so a token can hold a word with its "
    "punctuation",
    "delimiter": "a strategy that treats a space like any other character, so a token can end "
    "anywhere",
    "presplit": "a strategy that keeps tokens within units",
    "bytelevel": "a strategy that splits text into words, digits and punctuation, and merges "
    "their bytes, as GPT-2 does",
    "superword": "a strategy that works like bytelevel, and then joins common words into phrases",
    "kmer": "a strategy that puts a fixed number of units in each token",
    "extend": "the base tokenizer with up to this many new entries",
    "baseline": "an existing tokenizer, shown only for comparison",
}


def label(column: str) -> str:
    """A column's heading in words, such as `tokens per unit` for `fertility`."""
    return _LABELS.get(column, column.replace("_", " "))


def about_variants(strategies: Iterable[str]) -> dict[str, str]:
    """The legend for the names of variants: how a name is built, and each of these strategies."""
    present = {name: _STRATEGIES[name] for name in strategies if name in _STRATEGIES}
    named = present.keys() - {"extend", "baseline", "kmer"}
    form = ", named by its strategy, algorithm, library and requested size" if named else ""
    return {"variant": f"a tokenizer{form}", **present}
