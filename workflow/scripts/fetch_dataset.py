from pathlib import Path

from gatewright.data.fetch import fetch
from gatewright.data.listing import read_listing
from gatewright.flow.job import job

with job(snakemake):
    fetch(read_listing(Path(snakemake.input.listing)), Path(snakemake.output.folder))
