from pathlib import Path

from gatewright.flow.job import job
from gatewright.papers.underwater.tiles import prepare

with job(snakemake):
    suim = Path(snakemake.input[0]) if snakemake.input else None
    outputs = {name: Path(path) for name, path in snakemake.output.items()}
    prepare(snakemake.params.data, snakemake.params.raster, suim, **outputs)
