"""Run the stages as Snakemake jobs: what is due, who may run it, and what if it dies."""
