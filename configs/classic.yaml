# The classic case: 1,000 random instructions on one line, and a vocabulary of 1,000.
# With whitespace BPE, no token covers more than one instruction, so the vocabulary is not
# filled. With delimiter BPE, tokens cover several instructions, but many end in the middle of
# one. With atomic BPE, tokens cover several instructions and never cut one.
corpus:
  generator: {kind: uniform, lines: 1, units_per_line: 1000}
units:
  inventory: samples/instructions.txt   # all 400, so that even unseen ones stay whole
sweep:
  vocab_sizes: [1000]
