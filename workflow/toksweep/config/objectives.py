"""The figures that a winner can be chosen or constrained by. docs/metrics.md defines them."""

# If a variant breaks a constraint on one of these metrics, the same variant is assumed to break it
# at every other vocabulary size.
HOLD_AT_ANY_SIZE = frozenset({"known_split_rate", "roundtrip"})
LM_BITS = "lm_bits_per_unit"
NGRAM_BITS = "ngram_bits_per_unit"
NGRAM_BITS_PER_BYTE = "ngram_bits_per_byte"
# These objectives predict a trained model's loss, so the choice weighs them against the model's
# compute.
MODEL_OBJECTIVES = (NGRAM_BITS, NGRAM_BITS_PER_BYTE)
PREDICTED_LOSS = "predicted_loss"
COMPUTE = "relative_compute"
EFFECTIVE_FERTILITY = "effective_fertility"
EXTENSION_METRICS = (EFFECTIVE_FERTILITY, "added", "rare_entries", "unreachable")
BOUNDARY_METRICS = ("boundary_precision", "boundary_recall", "boundary_f1")

# Each metric that can be an objective, and whether a lower value is better.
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
    NGRAM_BITS: True,
    NGRAM_BITS_PER_BYTE: True,
    "training_split_rate": True,
    "length_p50": True,
    "length_p95": True,
    "length_p99": True,
    "overflow_rate": True,
    "embedding_share": True,
    COMPUTE: True,
    "parity": True,
    "worst_coverage": False,
    **dict.fromkeys(BOUNDARY_METRICS, False),
    **dict.fromkeys(EXTENSION_METRICS, True),
    "retention": False,
}
