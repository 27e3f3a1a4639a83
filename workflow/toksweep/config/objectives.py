"""The figures that a winner can be chosen or constrained by. docs/metrics.md defines them."""

LM_BITS = "lm_bits_per_unit"

# Whether lower is better, in the order of the leaderboard's columns.
OBJECTIVES = {
    "fertility": True,
    "tokens_per_word": True,
    "bytes_per_token": False,
    "coverage": False,
    "inventory_coverage": False,
    "split_rate": True,
    "known_split_rate": True,
    "straddle_rate": True,
    "roundtrip": False,
    "vocab_utilisation": False,
    "renyi_efficiency": False,
    "bits_per_unit": True,
    "bigram_bits_per_unit": True,
    LM_BITS: True,
    "vocab_size": True,
}
