from pathlib import Path

from gatewright.grid.crops import cut_samples
from gatewright.job import job

with job(snakemake):
    photos = Path(snakemake.input[0]) if snakemake.input else None
    cut_samples(snakemake.params.data, snakemake.params.side, photos).save(Path(snakemake.output[0]))
