"""Remove the entries of a pretrained tokenizer (the *base*) that a corpus does not need.

`counting` finds how often the corpus uses each entry. `models` knows which entries BPE, Unigram and
WordPiece must keep. `choosing` picks the entries that stay, and `renumbering` writes the smaller
file. `pruner` runs those steps in turn. For the `toksweep prune` command, `from_files` adds
reading, measuring and exporting, and `summary` prints the result.
"""
