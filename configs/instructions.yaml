# The default sweep, with every common setting spelled out. `toksweep run` alone does the same.
name: instructions
seed: 0

corpus:
  # For your own data, replace the generator by `path: data.txt`, relative to this file.
  generator: {kind: motifs, lines: 4000, units_per_line: 32, motifs: 300}

units:
  kind: delimited   # the units are what stands between delimiters
  delimiter: null   # whitespace
  min_count: 1      # a unit seen this often in training is known, and atomic never cuts it

preprocess: []
special_tokens: [<pad>, <unk>, <s>, </s>]   # ids 0 to 3
byte_fallback: true

sweep:
  strategies: [whitespace, delimiter, atomic]
  algorithms: [bpe, unigram]
  libraries: [tokenizers, sentencepiece]
  vocab_sizes: auto   # or a list
  max_token_units: 8

select:
  objective: bits_per_unit
  tolerance: 0.01   # within 1% of the best is a tie, and the smallest vocabulary takes it
  require:
    known_split_rate: {max: 0}
    roundtrip: {min: 1}
