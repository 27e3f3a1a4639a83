"""Snakemake's side: launch a sweep, do each rule's step, show progress, and reproduce."""
