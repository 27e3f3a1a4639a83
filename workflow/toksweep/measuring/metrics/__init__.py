"""Compute the metrics.

To add a metric, define it in `definitions.py` and name it in `config/objectives.py`. A definition
can use the sums of the counts that `counting.py` takes for each line.
"""
