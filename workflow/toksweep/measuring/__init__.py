"""Measure a saved tokenizer on held-out lines."""
