from gatewright.flow.job import call

call(snakemake)
