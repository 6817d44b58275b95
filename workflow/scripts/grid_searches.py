from pathlib import Path

from gatewright.dataflow.settings import Settings
from gatewright.grid.searches import write_searches
from gatewright.job import job

with job(snakemake):
    network, hardware = Path(snakemake.input[0], "network.onnx"), Settings(**snakemake.params.hardware)
    write_searches(network, hardware, snakemake.params.search, Path(snakemake.output[0]))
