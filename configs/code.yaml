# Source code, here a part of toksweep's own. Each file is a record, and keeps its whitespace.
# Prose is swept in the same way: name a text file.
corpus:
  path: ../workflow/toksweep/training
units:
  kind: text   # auto would also choose this
sweep:
  strategies: [bytelevel, superword]   # the default also has whitespace and delimiter
  vocab_sizes: [1024, 2048]
