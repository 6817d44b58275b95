from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.flow.job import job
from gatewright.papers.mobilenet.models import write_farm

with job(snakemake):
    write_farm(
        Samples.load(Path(snakemake.input.samples)),
        Path(snakemake.input.weights),
        Path(snakemake.output.whole[0]).parent,
        Path(snakemake.output.pruned[0]).parent,
        snakemake.params.settings,
    )
