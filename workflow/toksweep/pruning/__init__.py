"""Remove the entries of a pretrained tokenizer that a corpus does not need.

`counting` finds how often the corpus uses each entry, `models` knows what each kind of model can do
without, `choosing` picks the entries that stay, and `renumbering` writes the smaller file. `pruner`
runs those steps in turn. For `toksweep prune`, `from_files` adds reading, measuring and the export,
and `summary` says what was saved.
"""
