from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.engine.choice import back_end
from gatewright.job import job

with job(snakemake):
    inputs = Path(snakemake.input.inputs) if snakemake.input.inputs else None
    folder = Path(snakemake.wildcards.build)
    back_end(folder).write_simulation(
        folder, inputs, Settings(**snakemake.params.settings), snakemake.threads
    )
