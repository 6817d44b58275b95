from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.dataflow.steps import write_rtl
from gatewright.job import job

with job(snakemake):
    write_rtl(Path(snakemake.wildcards.build), Settings(**snakemake.params.settings))
