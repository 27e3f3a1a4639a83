"""Prepare a corpus: sample it, find its units, and divide it into training and held-out splits."""
