"""Sizes past which input is refused. docs/corpora.md lists them for users."""

LINE_CHARACTERS = 16_000_000
JSON_OBJECT_CHARACTERS = 100_000_000  # for a file that is one object, which is read into memory
UNIT_CHARACTERS = 10_000
DISTINCT_UNITS = 2_000_000
KNOWN_UNITS = 250_000  # with the atomic strategy
GROUPS = 250
VARIANTS = 2_000
VOCAB_SIZE = 4_000_000
# The size search stops here, at the size of the largest models' vocabularies.
SEARCHED_PIECES = 2**18
CONFIG_DEPTH = 20
CONFIG_VALUES = 300_000
PATTERN_CHARACTERS = 10_000
PATTERN_SECONDS = 5  # of CPU time for a user's pattern, for each 100,000 characters or fewer
# The n-gram and the language models learn from a sample of this size if the training split is
# larger.
MODEL_SAMPLE_MB = 10
