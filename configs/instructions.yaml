# The default sweep, with every common setting spelled out. `toksweep run` alone does the same.
name: instructions
seed: 0

corpus:
  # For your own data, replace the generator by `path: data.txt`, relative to this file.
  generator: {kind: motifs, lines: 4000, units_per_line: 32, motifs: 300}

units:
  kind: auto        # the corpus decides; here it is delimited
  delimiter: null   # null means whitespace
  min_count: 1      # a unit seen this often in training is known, and atomic never cuts it

preprocess: []
special_tokens: [<pad>, <unk>, <s>, </s>]   # ids 0 to 3
byte_fallback: true

sweep:
  strategies: null    # by the kind of unit; here whitespace, delimiter and atomic
  algorithms: [bpe, unigram]
  libraries: null     # by the kind of unit; here tokenizers and sentencepiece
  vocab_sizes: auto   # search for the best size; or give a list
  max_token_units: null   # by the kind of unit; here 8

model:                # the model that you will train
  train_tokens: null  # tokens in all of training; null guesses from the corpus
  parameters: null    # decides the vocabulary size; null is one for every 20 training tokens
  context: null       # in tokens
  task: null          # causal, masked or seq2seq

select:
  objective: null      # by the kind of unit; here ngram_bits_per_unit
  follow_model: true   # with confirm, a finalist whose trained model is clearly better wins
  tolerance: 0.005     # sizes within 0.5% of the best tie, and the one with the least compute wins
  # require:           # the default here; for prose and code it is roundtrip alone
  #   known_split_rate: {max: 0}
  #   roundtrip: {min: 1}
