from pathlib import Path

from gatewright.compiler.choice import write_plan
from gatewright.flow.job import job
from gatewright.settings import Settings

with job(snakemake):
    write_plan(
        Path(snakemake.wildcards.build),
        Settings(**snakemake.params.settings),
        snakemake.params.synthesise,
        snakemake.threads,
    )
