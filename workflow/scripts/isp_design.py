from pathlib import Path

from gatewright.blocks.isp.hardware import write_design
from gatewright.flow.job import job

with job(snakemake):
    write_design(Path(snakemake.output[0]))
