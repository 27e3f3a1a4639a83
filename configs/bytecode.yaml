# Real bytecode from the installed Python's standard library: a line for each function, and a
# unit for each instruction, such as `LOAD_FAST:0`.
corpus:
  generator: {kind: bytecode, lines: 1500}
units:
  min_count: 2   # the many operands that occur once get no entry of their own
sweep:
  algorithms: [bpe]   # add unigram if you have a few minutes
