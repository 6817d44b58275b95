from pathlib import Path

from gatewright.blocks.snn.chip import Chip
from gatewright.papers.snn.studies import Trained, record_traffic
from gatewright.flow.job import job

with job(snakemake):
    trained, chip = Trained.load(Path(snakemake.input.trained)), Chip(**snakemake.params.chip)
    record_traffic(trained, chip, snakemake.params.tiles, *map(Path, snakemake.output))
