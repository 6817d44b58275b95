from pathlib import Path

from gatewright.data.own import read_samples
from gatewright.flow.job import job

with job(snakemake):
    options = {"fixed_order": snakemake.params.fixed_order, "threads": snakemake.threads}
    read_samples(**snakemake.params.reading, **options).save(Path(snakemake.output[0]))
