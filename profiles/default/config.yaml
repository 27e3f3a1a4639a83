# Snakemake reads this profile by itself, because it lies beside the Snakefile.

# toksweep holds a lock that the system frees when a run is killed. Snakemake's own would stay.
nolock: true
rerun-incomplete: true
# The default scheduler solves an optimisation problem for each job, which is slower than many jobs.
scheduler: greedy
# Every rule starts its step's process itself. Without this, each would first start Snakemake again.
force-use-threads: true
