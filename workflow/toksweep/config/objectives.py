"""The figures that a winner can be chosen or constrained by. docs/metrics.md defines them."""

# A family that breaks a constraint on one of these is taken to break it at every size.
HOLD_AT_ANY_SIZE = frozenset({"known_split_rate", "roundtrip"})
LM_BITS = "lm_bits_per_unit"
NGRAM_BITS = "ngram_bits_per_unit"
NGRAM_BITS_PER_BYTE = "ngram_bits_per_byte"
# These objectives stand for a trained model's loss, so they are weighed against its compute.
MODEL_OBJECTIVES = (NGRAM_BITS, NGRAM_BITS_PER_BYTE)
PREDICTED_LOSS = "predicted_loss"
COMPUTE = "relative_compute"
EFFECTIVE_FERTILITY = "effective_fertility"
EXTENSION_METRICS = (EFFECTIVE_FERTILITY, "added", "rare_entries", "unreachable")
BOUNDARY_METRICS = ("boundary_precision", "boundary_recall", "boundary_f1")

# For each, whether lower is better.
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
