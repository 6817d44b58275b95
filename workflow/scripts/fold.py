from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.engine.choice import write_plan
from gatewright.job import job

with job(snakemake):
    write_plan(
        Path(snakemake.wildcards.build),
        Settings(**snakemake.params.settings),
        snakemake.params.synthesise,
        snakemake.threads,
    )
