from pathlib import Path

from gatewright.board.record import routed_metrics
from gatewright.dataflow.metrics import write_metrics
from gatewright.flow.job import job
from gatewright.records import read_record, write_record

with job(snakemake):
    folder = Path(snakemake.wildcards.build)
    write_metrics(folder, bool(snakemake.input.synthesis), **snakemake.params.settings)
    if snakemake.input.board:
        metrics = read_record(snakemake.output[0])
        write_record(snakemake.output[0], metrics | routed_metrics(folder, metrics["cycles_per_frame"]))
