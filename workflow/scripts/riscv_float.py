from pathlib import Path

from gatewright.blocks.riscv.study import write_float_solution
from gatewright.flow.job import job

with job(snakemake):
    write_float_solution(snakemake.params.milliseconds, *map(Path, snakemake.output))
