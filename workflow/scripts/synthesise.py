from pathlib import Path

from gatewright.dataflow.steps import write_synthesis
from gatewright.flow.job import job
from gatewright.settings import Settings

with job(snakemake):
    write_synthesis(Path(snakemake.wildcards.build), Settings(**snakemake.params.settings), snakemake.threads)
