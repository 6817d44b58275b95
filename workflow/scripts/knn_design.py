from pathlib import Path

from gatewright.blocks.knn.design import write_design
from gatewright.blocks.knn.settings import named_shape
from gatewright.flow.job import job

with job(snakemake):
    write_design(Path(snakemake.output[0]), named_shape(snakemake.wildcards.design))
