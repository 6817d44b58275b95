from pathlib import Path

from gatewright.compiler.choice import back_end
from gatewright.flow.job import job
from gatewright.settings import Settings

with job(snakemake):
    inputs = Path(snakemake.input.inputs) if snakemake.input.inputs else None
    folder = Path(snakemake.wildcards.build)
    back_end(folder).write_simulation(
        folder, inputs, Settings(**snakemake.params.settings), snakemake.threads
    )
