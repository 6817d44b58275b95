from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.dataflow.steps import write_network
from gatewright.job import job

with job(snakemake):
    inputs = Path(snakemake.input.inputs) if snakemake.input.inputs else None
    write_network(
        Path(snakemake.wildcards.build),
        Path(snakemake.input.model),
        inputs,
        Settings(**snakemake.params.settings),
    )
