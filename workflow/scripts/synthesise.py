from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.dataflow.steps import write_synthesis
from gatewright.job import job

with job(snakemake):
    write_synthesis(Path(snakemake.wildcards.build), Settings(**snakemake.params.settings), snakemake.threads)
