# gatewright run --workflow-profile slurm; see docs/clusters.md.
executor: slurm
jobs: 100
# It works without an accounting database; the executor turns to sacct if SLURM forgets jobs too soon.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
rerun-incomplete: true
scheduler: greedy
# A shared file system may be slow to show another node's files.
latency-wait: 60
# A job that runs out of memory or time is tried again, with twice and then three times as much.
retries: 2
default-resources:
  mem_mb: attempt * 2000
  runtime: attempt * 60
# `make results` writes the rest from measurements.
