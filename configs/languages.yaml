# One tokenizer for three languages of unequal size. docs/splits.md explains these settings.
corpus:
  path: samples/languages.tsv   # made up from a few sentence patterns: 400, 120 and 60 lines
  column: text
  group: language           # every metric is also given for each language
  keep_together: sentence   # the translations of a sentence share a split
  balance: [1, 0.5, 0]      # compare natural shares, more equal shares and equal shares
units:
  kind: graphemes
preprocess: [nfc]
sweep:
  strategies: [atomic]
  libraries: [tokenizers]
  vocab_sizes: [448, 512]
