from pathlib import Path

from gatewright.dataflow.metrics import write_metrics
from gatewright.job import job

with job(snakemake):
    write_metrics(
        Path(snakemake.wildcards.build), bool(snakemake.input.synthesis), **snakemake.params.settings
    )
