"""Run a sweep with Snakemake: launching it, the code of each rule, progress and reproducing."""
