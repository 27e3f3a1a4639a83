"""Measure a saved tokenizer on held-out lines.

`held_out` does that for all three callers: a sweep (`family`, `variant`), `toksweep compare`
(`comparison`) and `toksweep.measure` (`in_memory`).
"""
