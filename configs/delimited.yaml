# Chord progressions such as `C|G7|Am|F`. A unit is what stands between two delimiters.
corpus:
  path: samples/chords.jsonl   # made up from common progressions
  column: chords
units:
  delimiter: '|'   # this implies kind: delimited
sweep:
  vocab_sizes: [320, 512]
