"""The figures. To add one, define it in `definitions` and name it in config/objectives.py.

`counting` has the counts of each line that a definition can sum.
"""
