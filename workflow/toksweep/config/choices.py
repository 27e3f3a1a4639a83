"""The names that a config can use. The packages that implement them look them up by name."""

STRATEGIES = ("whitespace", "delimiter", "atomic", "presplit", "bytelevel")
ALGORITHMS = ("bpe", "unigram", "wordpiece")
LIBRARIES = ("tokenizers", "sentencepiece")
FORMATS = ("text", "table", "jsonl", "parquet", "fasta", "fastq", "smi", "xlsx", "conllu")
