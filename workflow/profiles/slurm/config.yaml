# toksweep run -- --profile slurm
# Each rule asks for its own memory and runtime. Add your site's settings after the profile:
#   --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
executor: slurm
jobs: 100
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
