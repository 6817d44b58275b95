from pathlib import Path

from gatewright.papers.riscv.studies import write_float_solution
from gatewright.flow.job import job

with job(snakemake):
    write_float_solution(snakemake.params.milliseconds, *map(Path, snakemake.output))
