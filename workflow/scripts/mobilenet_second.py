from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.flow.job import job
from gatewright.papers.mobilenet.second import write_second

with job(snakemake):
    write_second(Samples.load(Path(snakemake.input[0])), Path(snakemake.output[0]).parent, **snakemake.params)
