__version__ = "0.4.0"

# The layout of a sweep folder and of what is logged to MLflow; see docs/results.md.
FORMAT_VERSION = 4
