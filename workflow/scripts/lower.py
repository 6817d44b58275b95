from pathlib import Path

from gatewright.dataflow.steps import write_network
from gatewright.flow.job import job
from gatewright.settings import Settings

with job(snakemake):
    inputs = Path(snakemake.input.inputs) if snakemake.input.inputs else None
    write_network(
        Path(snakemake.wildcards.build),
        Path(snakemake.input.model),
        inputs,
        Settings(**snakemake.params.settings),
    )
