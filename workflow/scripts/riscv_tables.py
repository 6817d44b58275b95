from pathlib import Path

from gatewright.papers.riscv.tables import write_riscv_tables
from gatewright.flow.job import job
from gatewright.report.metrics import write_metrics

with job(snakemake):
    output = Path(snakemake.output[0])
    write_metrics(write_riscv_tables(output.parent, list(map(Path, snakemake.input.riscv))), output)
