# Snakemake reads this profile by itself, because it lies beside the Snakefile.

# toksweep holds a lock that the system frees when a run is killed. Snakemake's own would stay.
nolock: true
rerun-incomplete: true
# The default scheduler solves an optimisation problem for each job, which is slower than many jobs.
scheduler: greedy
# Rules with a `run:` block stay in Snakemake's process. Otherwise each would start Snakemake
# again, and those that use MLflow would each spend seconds on importing it.
force-use-threads: true
