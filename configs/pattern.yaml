# DNA, in codons. A unit is a match of your pattern; any other character is a unit by itself.
corpus:
  path: samples/codons.txt   # made up from recurring runs of codons
units:
  kind: pattern
  pattern: '[ACGT]{3}'
byte_fallback: false   # four letters need no 256 byte entries
sweep:
  strategies: [whitespace, atomic]
  vocab_sizes: [128, 256]
