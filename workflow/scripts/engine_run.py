from pathlib import Path

from gatewright.engine.steps import write_run
from gatewright.flow.job import job
from gatewright.settings import Settings

with job(snakemake):
    write_run(
        Path(snakemake.output[0]),
        Path(snakemake.input.network).parent,
        Path(snakemake.input.rtl).parent,
        Path(snakemake.input.inputs) if snakemake.input.inputs else None,
        Settings(**snakemake.params.settings),
        snakemake.threads,
    )
