"""Sizes past which input is refused. docs/corpora.md lists them for users."""

LINE_CHARACTERS = 16_000_000
JSON_OBJECT_CHARACTERS = 100_000_000  # for a file that is one object, which is read into memory
UNIT_CHARACTERS = 10_000
DISTINCT_UNITS = 2_000_000
KNOWN_UNITS = 250_000  # with the atomic strategy
GROUPS = 250
VARIANTS = 2_000
VOCAB_SIZE = 4_000_000
SEARCHED_PIECES = 2**18  # The size search ends where the largest models' vocabularies do.
CONFIG_DEPTH = 20
CONFIG_VALUES = 300_000
PATTERN_CHARACTERS = 10_000
PATTERN_SECONDS = 5  # of CPU, for each started 100,000 characters
MODEL_SAMPLE_MB = 10  # A larger training split is not refused: models learn from a sample of it.
