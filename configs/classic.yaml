# The classic case: 1,000 random instructions on one line, and a vocabulary of 1,000.
# Whitespace BPE stops short of the size and never spans instructions. Delimiter BPE spans them,
# but cuts most (with `tokenizers`; SentencePiece cuts fewer). Atomic spans them and cuts none.
corpus:
  generator: {kind: uniform, lines: 1, units_per_line: 1000}
units:
  inventory: samples/instructions.txt   # all 400, so that those unseen in training stay whole too
sweep:
  vocab_sizes: [1000]
