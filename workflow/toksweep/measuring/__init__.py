"""Measure a saved tokenizer on held-out lines.

`held_out.py` does the measuring. A sweep calls it through `family.py` and `variant.py`, and
`toksweep compare` calls it through `comparison.py`.
"""
