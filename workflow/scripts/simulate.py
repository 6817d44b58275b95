from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.dataflow.steps import write_simulation
from gatewright.job import job

with job(snakemake):
    inputs = Path(snakemake.input.inputs) if snakemake.input.inputs else None
    write_simulation(
        Path(snakemake.wildcards.build), inputs, Settings(**snakemake.params.settings), snakemake.threads
    )
