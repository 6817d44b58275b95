from pathlib import Path

from gatewright.data.fetch import fetch
from gatewright.data.listing import read_listing

fetch(read_listing(Path(snakemake.input.listing)), Path(snakemake.output.folder))
