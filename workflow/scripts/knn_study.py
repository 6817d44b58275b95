from pathlib import Path

from gatewright.blocks.knn.studies import run_cases
from gatewright.flow.job import job
from gatewright.records import write_record

with job(snakemake):
    params = snakemake.params
    write_record(snakemake.output[0], {"rows": run_cases(params.cases, Path(params.designs), params.seed)})
