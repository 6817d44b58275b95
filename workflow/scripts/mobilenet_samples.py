from pathlib import Path

from gatewright.flow.job import job
from gatewright.papers.mobilenet.photos import load_task

with job(snakemake):
    folder = Path(snakemake.input[0]) if snakemake.input else None
    load_task(folder, int(snakemake.wildcards.size)).save(Path(snakemake.output[0]))
