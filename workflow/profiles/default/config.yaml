# Snakemake finds this through the `profiles` link beside the Snakefile. Options on the command line win.
cores: all
resources:
  mem_mb: 8000
default-resources:
  mem_mb: 1000
  disk_mb: 1000
# An interrupted run goes on with the same command.
rerun-incomplete: true
# The default scheduler starts a solver for each choice of jobs.
scheduler: greedy
