from pathlib import Path

from gatewright.flow.job import job
from gatewright.settings import Settings
from gatewright.stock.steps import build

with job(snakemake):
    build(
        Path(snakemake.wildcards.stock),
        Path(snakemake.input.model),
        Path(snakemake.input.inputs) if snakemake.input.inputs else None,
        Settings(**snakemake.params.settings),
        snakemake.params.synthesise,
        snakemake.threads,
        snakemake.params.must_fit,
    )
