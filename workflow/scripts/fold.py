from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.dataflow.steps import write_folding
from gatewright.job import job

with job(snakemake):
    write_folding(
        Path(snakemake.wildcards.build),
        Settings(**snakemake.params.settings),
        snakemake.params.synthesise,
        snakemake.threads,
    )
