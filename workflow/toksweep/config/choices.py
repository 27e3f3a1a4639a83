"""The names that a config can use. The packages that implement them look them up by name."""

AUTO = "auto"  # in place of a kind of unit: the corpus decides
STRATEGIES = ("whitespace", "delimiter", "atomic", "presplit", "bytelevel", "superword")
TEXT_STRATEGIES = ["bytelevel", "superword", "whitespace", "delimiter"]  # the default for `text`
ALGORITHMS = ("bpe", "unigram", "wordpiece")
LIBRARIES = ("tokenizers", "sentencepiece")
FASTEST = "fastest"  # in place of a library: for each algorithm, the one that trains it soonest
FORMATS = ("text", "table", "jsonl", "parquet", "fasta", "fastq", "smi", "xlsx", "conllu")
# Parquet compresses its own pages, and pandas' manual still names such a file df.parquet.gzip.
COMPRESSION_SUFFIXES = (".gz", ".gzip", ".bgz", ".bz2", ".xz", ".zst", ".zstd", ".snappy", ".lz4")
