"""A file in, records out."""
