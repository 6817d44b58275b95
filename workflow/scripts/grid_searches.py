from pathlib import Path

from gatewright.flow.job import job
from gatewright.papers.grid.searches import write_searches
from gatewright.settings import Settings

with job(snakemake):
    network, hardware = Path(snakemake.input[0], "network.onnx"), Settings(**snakemake.params.hardware)
    write_searches(network, hardware, snakemake.params.search, Path(snakemake.output[0]))
