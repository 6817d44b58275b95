from pathlib import Path

from gatewright.flow.job import job
from gatewright.papers.grid.crops import cut_samples

with job(snakemake):
    photos = Path(snakemake.input[0]) if snakemake.input else None
    cut_samples(snakemake.params.data, snakemake.params.side, photos).save(Path(snakemake.output[0]))
