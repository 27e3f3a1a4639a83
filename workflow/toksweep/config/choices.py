"""The names of the strategies, algorithms, libraries and formats that a config can choose."""

AUTO = "auto"  # as `units.kind`: guess the kind of unit from the corpus
STRATEGIES = ("whitespace", "delimiter", "atomic", "presplit", "bytelevel", "superword")
TEXT_STRATEGIES = ["bytelevel", "superword", "whitespace", "delimiter"]  # the default for `text`
ALGORITHMS = ("bpe", "unigram", "wordpiece")
LIBRARIES = ("tokenizers", "sentencepiece")
FASTEST = "fastest"  # in `sweep.libraries`: use the fastest library for each algorithm
_SUFFIXES = {
    "text": (".txt", ".text"),
    "table": (".csv", ".tsv", ".tab"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "parquet": (".parquet", ".parq", ".pq"),
    "fasta": (".fasta", ".fa", ".faa", ".fna", ".ffn", ".frn", ".fas", ".fsa", ".mfa", ".pep"),
    "fastq": (".fastq", ".fq"),
    "smi": (".smi", ".smiles"),
    "xlsx": (".xlsx", ".xlsm"),
    "conllu": (".conllu", ".conllup"),
}
FORMATS = tuple(_SUFFIXES)
FORMAT_OF_SUFFIX = {suffix: name for name, its in _SUFFIXES.items() for suffix in its}
# These include Parquet's codecs, because pandas' manual names such files like df.parquet.gzip.
COMPRESSION_SUFFIXES = (".gz", ".gzip", ".bgz", ".bz2", ".xz", ".zst", ".zstd", ".snappy", ".lz4")
